"""Loads the LibTorch of this Python's torch, since a process can hold only one and torch may be imported later."""

import ctypes
import importlib.metadata
import importlib.util
from pathlib import Path

from ._built import LIBTORCH_VERSION


def _load() -> None:
    torch = importlib.util.find_spec("torch")
    if torch is None or torch.origin is None:
        return
    version = importlib.metadata.version("torch")
    if not version.startswith(LIBTORCH_VERSION + "."):
        raise ImportError(
            f"whisper_static was built for torch {LIBTORCH_VERSION}, but this Python has torch {version}: "
            f"build and install whisper_static again, or install torch=={LIBTORCH_VERSION}.*"
        )
    library = Path(torch.origin).parent / "lib" / "libtorch_cpu.so"
    if library.exists():
        ctypes.CDLL(str(library))


_load()
