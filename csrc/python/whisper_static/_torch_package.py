"""This Python's torch, whose LibTorch must be the version that we were built for."""

import importlib.metadata
import importlib.util
from pathlib import Path

from ._built import LIBTORCH_VERSION, TORCH_IS_PYTHONS


def find_torch() -> Path | None:
    """Its folder, or None if there is none and we have a LibTorch without it."""
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        if not TORCH_IS_PYTHONS:
            return None
        found = "no torch"
    elif (version := importlib.metadata.version("torch")).startswith(LIBTORCH_VERSION + "."):
        return Path(spec.origin).parent
    else:
        found = f"torch {version}"
    raise ImportError(
        f"whisper_static was built for torch {LIBTORCH_VERSION}, but this Python has {found}: "
        f"build and install whisper_static again, or install torch=={LIBTORCH_VERSION}.*"
    )
