"""From what users call audio to what the library takes."""

import os
import sys
from dataclasses import dataclass
from typing import Any, BinaryIO, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Input

StrPath = str | os.PathLike[str]
_SAMPLE_RATE = 16000
_LOUDEST = 100  # far beyond any clipping


class Array(Protocol):
    """A NumPy array or a torch tensor."""

    def __array__(self) -> NDArray[Any]: ...


@dataclass(frozen=True)
class File:
    """A part of a file, in seconds, or one of its channels. Times then count from the part's start."""

    path: StrPath
    offset: float = 0
    duration: float | None = None
    channel: int | None = None


Audio = StrPath | File | bytes | bytearray | memoryview | BinaryIO | Array


def load_audio(file: StrPath, sr: int = _SAMPLE_RATE) -> NDArray[np.float32]:
    """A file's audio as 16 kHz mono floats."""
    if sr != _SAMPLE_RATE:
        raise ValueError(f"the models take {_SAMPLE_RATE} samples a second, not {sr}")
    return _core.load_audio(file)


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def to_numpy(array: Any) -> NDArray[Any]:
    if is_tensor(array):
        array = (array.float() if array.is_floating_point() else array).numpy(force=True)
    return np.asarray(array)


def to_input(audio: Audio, mel_bins: int = 0) -> Input:
    """With `mel_bins`, an array of that many rows is taken for features."""
    if isinstance(audio, str | os.PathLike):
        audio = File(audio)
    if isinstance(audio, File):
        return Input.of_file(audio.path, audio.channel, audio.offset, audio.duration)
    if isinstance(audio, bytes | bytearray | memoryview):
        return Input.of_bytes(bytes(audio), None)
    if hasattr(audio, "read"):
        data, name = audio.read(), getattr(audio, "name", None)
        if isinstance(data, str):
            raise TypeError("an audio file must be opened in binary mode, 'rb'")
        return Input.of_bytes(data, name if isinstance(name, str) else None)
    if hasattr(audio, "__array__"):
        return Input.of_array(_floats(to_numpy(audio), mel_bins))
    raise TypeError(f"audio must be a path, bytes, a file object, an array or a tensor, not {type(audio).__name__}")


def _floats(array: NDArray[Any], mel_bins: int) -> NDArray[np.float32]:
    if array.dtype == np.int16:
        array = array / np.float32(32768)
    if array.dtype.kind != "f":
        raise TypeError(f"samples must be floats from -1 to 1, or int16, not {array.dtype}")
    if array.ndim == 2 and mel_bins > 0 and len(array) == mel_bins:
        return np.ascontiguousarray(array, np.float32)
    if array.ndim == 1 or (array.ndim == 2 and 1 in array.shape):
        if (peak := max(array.max(initial=0), -array.min(initial=0))) > _LOUDEST:
            raise ValueError(f"samples must be from -1 to 1, but these reach {peak:g}: scale them, or pass int16")
        return np.ascontiguousarray(array.reshape(-1), np.float32)
    if mel_bins > 0:
        raise ValueError(f"this model takes features of the shape ({mel_bins}, frames), not {array.shape}")
    raise ValueError(
        f"samples must be one channel at 16 kHz, not of the shape {array.shape}: mix the channels, or pass a list"
    )
