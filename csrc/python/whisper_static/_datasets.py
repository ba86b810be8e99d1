"""The data sets of whisper_static_eval."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from . import _core
from ._audio import File, StrPath


@dataclass(frozen=True)
class Clip:
    audio_filepath: str
    text: str
    language: str  # a code if Whisper knows it; empty if the data set does not say
    audio: File | bytes


class Dataset:
    """Whatever --dataset takes. Without `references`, an audio file or a folder of them will do as well."""

    def __init__(
        self,
        name: StrPath = "demo",
        *,
        data_dir: StrPath | None = None,
        split: str | None = None,
        max_samples: int | None = None,
        references: bool = True,
    ) -> None:
        self._open = functools.partial(_core.DatasetReader, name, data_dir, split, max_samples, references)
        self._unread = [reader := self._open()]
        self._size = reader.size
        self.notes = reader.notes
        self.max_length = reader.max_length  # for Model.submit_evaluation()

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Clip]:
        reader = self._unread.pop() if self._unread else self._open()
        while row := reader.next():
            path, text, language, offset, duration, data = row
            yield Clip(str(path), text, language, File(path, offset, duration) if data is None else data)
