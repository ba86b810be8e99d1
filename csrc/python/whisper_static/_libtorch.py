"""Loads the LibTorch of this Python's torch, since a process can hold only one and torch may be imported later."""

import ctypes

from ._torch_package import find_torch

if (_torch := find_torch()) and (_library := _torch / "lib" / "libtorch_cpu.so").exists():
    ctypes.CDLL(str(_library.resolve()))
