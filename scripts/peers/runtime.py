"""What a peer with a Python interface supplies to peers.worker."""

from typing import Protocol

import numpy as np
import numpy.typing as npt

Samples = npt.NDArray[np.float32]


class Runtime(Protocol):
    version: str

    def transcribe(self, clips: list[Samples]) -> list[str]:
        """Is called from as many threads as the job has streams."""


def as_samples(sound: bytes) -> Samples:
    return np.frombuffer(sound, "<i2").astype(np.float32) / np.float32(32768)
