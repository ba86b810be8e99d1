"""One loaded model, which decodes shards for several threads at once."""

import fcntl
import functools
import os
import socket
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .._audio import Audio, File
from .._datasets import Clip
from .._job import Job
from .._model import Model, Scorer, load_model
from ._folder import Result, counts_of, to_line
from ._shards import Shard
from ._work import Work

_SILENCE = np.zeros(1600, np.float32)


def _load(work: Work) -> Model:
    beams = max(work.decoding.get(name) or 1 for name in ("beam_size", "best_of"))
    needs = {"max_beams": beams, "word_timestamps": work.decoding.get("word_timestamps", False)}
    # A machine's engines load in turn, so only the first downloads and probes; the others find its cache.
    with Path(tempfile.gettempdir(), f"whisper-static-ray-{os.getuid()}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return load_model(**work.loading | needs)


class Engine:
    def __init__(self, work: Work, max_length: int | None) -> None:
        """`max_length` is the data set's."""
        self.model = _load(work)
        self._options = dict(work.decoding)
        self._scorer = None
        if work.normalizer is not None:
            self._scorer = Scorer(self.model, work.normalizer, work.decoding.get("task", "transcribe"))
            if self.model.languages:  # wav2vec2 has no length to limit
                self._options.setdefault("max_length", max_length)
        self._code_of = functools.cache(self._find_code)

    def check(self, languages: Iterable[str]) -> None:
        """Raises what every clip in one of these languages would fail with."""
        for language in sorted({self._language_for(language) for language in languages}):
            self._submit(_SILENCE, language).cancel()

    def decode(self, shard: Shard) -> Result:
        started = time.time()
        jobs = {
            place: self._submit(clip.audio, self._language_for(clip.language)) for place, clip in shard.clips.items()
        }
        lines = [to_line({"index": place, **self._row(clip, jobs.pop(place))}) for place, clip in shard.clips.items()]
        origin = {"host": socket.gethostname(), "pid": os.getpid(), "engine": self.model.description}
        return Result(shard.index, lines, origin | {"started": started, "finished": time.time()})

    def _language_for(self, locale: str) -> str:
        language: str = self._options.get("language") or locale
        return "" if language == "auto" else language

    def _submit(self, audio: Audio, language: str) -> Job:
        submit = self.model.submit if self._scorer is None else self.model.submit_evaluation
        return submit(audio, **self._options | {"language": language})

    def _find_code(self, language: str) -> str:
        """The option may be an English name, and a clip that failed does not report its code."""
        return language and self._submit(_SILENCE, language).result()["language"]

    def _row(self, clip: Clip, job: Job) -> dict[str, Any]:
        row: dict[str, Any] = {"audio_filepath": clip.audio_filepath}
        if isinstance(clip.audio, File) and (clip.audio.offset or clip.audio.duration is not None):
            row["offset"] = clip.audio.offset
        try:
            found = job.details()
        except (RuntimeError, ValueError) as error:
            if self.model.has_failed:  # the clip is not at fault, so nothing may be stored for it
                raise RuntimeError(f"the device on {socket.gethostname()} has failed: {error}") from None
            language = self._code_of(self._language_for(clip.language)) if self._scorer else ""
            found = {"duration": 0.0, "language": language, "text": "", "segments": []}
            row["error"] = str(error)
        row |= {"duration": found["duration"], "language": found["language"], "pred_text": found["text"]}
        if self._scorer is None:
            return row | {"segments": found["segments"]}
        return row | {"text": clip.text} | counts_of(self._scorer.score(clip.text, found["text"], found["language"]))
