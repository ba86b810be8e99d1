"""What the wav2vec2 peers share: from samples to a model's input, and from its logits to text."""

import itertools
import json
from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np

from peers.job import Job
from peers.runtime import Samples


def normalized(clip: Samples) -> Samples:
    """As [1, samples]."""
    scaled: Samples = (clip - clip.mean()) / np.sqrt(clip.var() + np.float32(1e-7))
    return scaled[None]


class CtcPeer(ABC):
    """Takes one clip at a time: padding would change this checkpoint's transcripts, and would be computed too."""

    def __init__(self, job: Job) -> None:
        if job.settings.batch > 1:
            raise SystemExit("the wav2vec2 peers take one clip a call")
        ids = json.loads((Path(job.model) / "vocab.json").read_bytes())
        self.letters = {index: {"<pad>": "", "|": " "}.get(token, token) for token, index in ids.items()}

    @abstractmethod
    def logits(self, samples: Samples) -> Samples:
        """[1, frames, vocabulary]."""

    def transcribe(self, clips: list[Samples]) -> list[str]:
        paths = (self.logits(normalized(clip))[0].argmax(-1).tolist() for clip in clips)
        return ["".join(self.letters[token] for token, _ in itertools.groupby(path)).strip() for path in paths]
