"""A data set cut into shards, in the same way on every pass, and which of them are still to be decoded."""

import hashlib
import json
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from .._audio import File
from .._datasets import Clip, Dataset
from ._work import Work

_USUAL_CLIPS = 1000  # in a shard
_FEWEST_SHARDS = 256  # so that a small data set still spreads over many actors
_MOST_SHARDS = 50_000  # Ray Data keeps a few kB in the driver for each
_MOST_BYTES = 64_000_000  # a shard ends early where its table holds the audio
_CLIP_BYTES = 300  # about what a clip weighs without that


@dataclass(frozen=True)
class Shard:
    index: int
    clips: dict[int, Clip]  # by their place in the data set

    def digest(self) -> bytes:
        digest = hashlib.sha256()
        for clip in self.clips.values():
            audio = clip.audio
            part = [audio.offset, audio.duration] if isinstance(audio, File) else hashlib.sha256(audio).hexdigest()
            digest.update(json.dumps([clip.audio_filepath, clip.text, clip.language, part]).encode())
        return digest.digest()


def default_shard_size(samples: int) -> int:
    return math.ceil(max(min(samples / _FEWEST_SHARDS, _USUAL_CLIPS), samples / _MOST_SHARDS))


def _bytes_of(clip: Clip) -> int:
    return _CLIP_BYTES + (len(clip.audio) if isinstance(clip.audio, bytes) else 0)


def _cut(dataset: Dataset, size: int) -> Iterator[Shard]:
    shard, weight = Shard(0, {}), 0
    for place, clip in enumerate(dataset):
        if isinstance(clip.audio, File) and not os.path.isabs(clip.audio_filepath):
            path = os.path.join(os.getcwd(), clip.audio_filepath)  # workers have another working directory
            clip = replace(clip, audio_filepath=path, audio=replace(clip.audio, path=path))
        shard.clips[place] = clip
        weight += _bytes_of(clip)
        if len(shard.clips) == size or weight >= _MOST_BYTES:
            yield shard
            shard, weight = Shard(shard.index + 1, {}), 0
    if shard.clips:
        yield shard


class Plan:
    """What one pass over the data set found. It keeps a digest of each shard, and no clip."""

    def __init__(self, work: Work) -> None:
        dataset = Dataset(**work.dataset)
        self._dataset = work.dataset
        self._directory = os.getcwd()
        self.notes = dataset.notes
        self.samples = len(dataset)
        self.max_length = dataset.max_length
        self.shard_size = work.shard_size or default_shard_size(self.samples)
        self.languages: set[str] = set()
        self.shard_bytes = 0  # of the largest
        self._digests: list[bytes] = []
        for shard in _cut(dataset, self.shard_size):
            self._digests.append(shard.digest())
            self.languages.update(clip.language for clip in shard.clips.values())
            self.shard_bytes = max(self.shard_bytes, sum(map(_bytes_of, shard.clips.values())))
        self.shards = self.unfinished = len(self._digests)
        self._finished = bytearray(self.shards)
        self._failed: dict[int, list[int]] = {}

    def settings(self) -> dict[str, Any]:
        clips = hashlib.sha256(b"".join(self._digests)).hexdigest()
        return {
            "shard_size": self.shard_size,
            "dataset": f"{self.samples} clips with the SHA-256 {clips}",
            "dataset_max_length": self.max_length,
        }

    def mark_stored(self, index: int, failed: list[int]) -> None:
        if failed:
            self._failed[index] = failed
        else:
            self._finished[index] = True
            self.unfinished -= 1

    def read_unfinished(self) -> Iterator[Shard]:
        """Gives the same shards each time, which Ray relies on if it has to start the reader again."""
        os.chdir(self._directory)
        for shard in _cut(Dataset(**self._dataset), self.shard_size):
            if shard.index >= self.shards or shard.digest() != self._digests[shard.index]:
                raise RuntimeError(f"{self._dataset['name']} has changed during the run, in shard {shard.index}")
            if not self._finished[shard.index]:
                wanted = self._failed.get(shard.index, shard.clips)
                yield Shard(shard.index, {place: shard.clips[place] for place in wanted})
