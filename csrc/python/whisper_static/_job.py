"""Submitted work, and what comes of it."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NotRequired, TypedDict, TypeVar, cast

from . import _core

T = TypeVar("T")
_SIGNAL_DELAY = 0.05  # seconds; Python handles Ctrl-C between two waits


class Word(TypedDict):
    word: str
    start: float
    end: float
    probability: float


class Segment(TypedDict):
    id: int
    seek: int
    start: float
    end: float
    text: str
    tokens: list[int]
    temperature: float
    avg_logprob: float
    compression_ratio: float
    no_speech_prob: float
    words: NotRequired[list[Word]]


class Transcript(TypedDict):
    text: str
    segments: list[Segment]
    language: str


class BatchError(RuntimeError):
    """Some items of a list failed. `results` has, for each item, its result or its exception."""

    results: list[Any]


class Job:
    """One item in a model's queue. Iterating gives its segments as they are ready."""

    def __init__(self, job: _core.Job, model: object) -> None:
        self._job = job
        self._model = model  # which would cancel the job by going away

    def done(self) -> bool:
        return self._job.wait(0.0)

    def cancel(self) -> None:
        self._job.cancel()

    def result(self, timeout: float | None = None) -> Transcript:
        """Waits for openai-whisper's dictionary. The job goes on after a TimeoutError or Ctrl-C."""
        fields = self.details(timeout)
        return {"text": fields["text"], "segments": fields["segments"], "language": fields["language"]}

    def details(self, timeout: float | None = None) -> dict[str, Any]:
        """As result(), with "duration", "language_probability" and "hypotheses" as well."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while not self._job.wait(min(_SIGNAL_DELAY, max(deadline - time.monotonic(), 0.0))):
            if time.monotonic() >= deadline:
                raise TimeoutError(f"the job was not done after {timeout} s")
        return self._job.transcript()

    def __iter__(self) -> Iterator[Segment]:
        given, done = 0, False
        while not done:
            done = self._job.wait(_SIGNAL_DELAY)
            segments = cast(list[Segment], self._job.segments_from(given))
            given += len(segments)
            yield from segments
        self.details()  # raises what ended it early


def finish(job: Job, outcome: Callable[[Job], T]) -> T:
    try:
        return outcome(job)
    finally:
        job.cancel()


def finish_all(submitting: Iterable[Job], outcome: Callable[[Job], T]) -> list[T]:
    """An item that fails does not stop the others. Whatever ends the wait itself, such as Ctrl-C, cancels them."""
    jobs: list[Job] = []
    results: list[Any] = []
    try:
        jobs.extend(submitting)
        for job in jobs:
            try:
                results.append(outcome(job))
            except (RuntimeError, ValueError) as error:
                results.append(error)
    finally:
        for job in jobs[len(results) :]:
            job.cancel()
    failed = [index for index, result in enumerate(results) if isinstance(result, Exception)]
    if not failed:
        return results
    failure = BatchError(f"{len(failed)} of {len(results)} items failed; item {failed[0]}: {results[failed[0]]}")
    failure.results = results
    raise failure from results[failed[0]]
