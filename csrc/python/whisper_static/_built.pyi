# The build writes this module.
LIBTORCH_VERSION: str
TORCH_IS_PYTHONS: bool  # the LibTorch is that inside a torch package, and not an environment's
