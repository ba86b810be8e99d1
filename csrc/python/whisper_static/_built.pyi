# The build writes this module.
LIBTORCH_VERSION: str
