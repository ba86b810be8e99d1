"""The output folder, which only the driver writes. docs/ray.md has its format."""

import fcntl
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from .._core import Score

FORMAT_VERSION = 1
_COUNTS = ("word_errors", "reference_words", "character_errors", "reference_characters")
_SHARDS_IN_A_FOLDER = 1000
_PARTIAL = ".partial"


@dataclass(frozen=True)
class Result:
    """A decoded shard, or its clips that had failed before."""

    index: int
    lines: list[bytes]
    origin: dict[str, Any]  # who decoded it, and when


def counts_of(score: Score) -> dict[str, int]:
    return {name: getattr(score, name) for name in _COUNTS}


def to_line(fields: dict[str, Any]) -> bytes:
    try:
        text = json.dumps(fields, ensure_ascii=False, allow_nan=False)
    except ValueError:  # JSON has only finite numbers
        return to_line(json.loads(json.dumps(fields), parse_constant=lambda _: None))
    return text.encode(errors="backslashreplace") + b"\n"  # a file's name need not be UTF-8


def _score_in(fields: dict[str, Any]) -> Score:
    return Score(*(fields.get(name, 0) for name in _COUNTS))


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _make(folder: Path) -> None:
    if not folder.exists():
        _make(folder.parent)
        folder.mkdir()
        _sync(folder.parent)


def _write(path: Path, data: bytes) -> None:
    """Whole or not at all, even if the power fails."""
    _make(path.parent)
    partial = path.with_name(_PARTIAL)
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    _sync(path.parent)


class Folder:
    """Entering it locks it, and refuses it unless it is empty or holds a run with these settings."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self._path = path
        self._settings = settings
        self._is_scored = settings["command"] == "evaluate"

    def __enter__(self) -> Self:
        _make(self._path)
        if not {entry.name for entry in self._path.iterdir()} <= {".lock", _PARTIAL}:
            self._check()  # before the lock's file is left in a stranger's folder
        self._lock = (self._path / ".lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RuntimeError(f"another run is writing to {self._path}") from None
        if (self._path / "run.json").exists():
            self._check()
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.close()

    def begin(self) -> None:
        """Binds the folder to the settings, once they are known to work."""
        _write(self._path / "run.json", to_line({"format_version": FORMAT_VERSION, "settings": self._settings}))
        (self._path / "summary.json").unlink(missing_ok=True)

    def stored(self, shards: int) -> Iterator[tuple[int, list[int]]]:
        """Each stored shard, with the places of its failed clips."""
        for index in range(shards):
            if receipt := self._receipt(index):
                yield index, receipt["failed"]

    def store(self, result: Result) -> list[str]:
        """Returns the errors of the clips that failed."""
        file = self._file(result.index)
        earlier = file.read_bytes().splitlines(keepends=True) if self._receipt(result.index) else []
        rows = {(row := json.loads(line))["index"]: (row, line) for line in earlier + result.lines}
        data = b"".join(line for _, line in rows.values())
        errors = {place: row["error"] for place, (row, _) in rows.items() if "error" in row}
        receipt = {
            "bytes": len(data),
            "samples": len(rows),
            "failed": list(errors),
            "audio_seconds": sum(row["duration"] for row, _ in rows.values()),
            **(counts_of(sum((_score_in(row) for row, _ in rows.values()), Score())) if self._is_scored else {}),
            **result.origin,
        }
        _write(file, data)
        _write(file.with_suffix(".json"), to_line(receipt))
        return list(errors.values())

    def summarise(self, shards: int) -> dict[str, Any]:
        summary: dict[str, Any] = {"samples": 0, "failed_samples": 0, "audio_seconds": 0.0}
        score = Score()
        for index in range(shards):
            if not (receipt := self._receipt(index)):
                raise RuntimeError(f"{self._file(index)} is missing or damaged: run the command again")
            summary["samples"] += receipt["samples"]
            summary["failed_samples"] += len(receipt["failed"])
            summary["audio_seconds"] += receipt["audio_seconds"]
            score += _score_in(receipt)
        if self._is_scored:
            summary |= {"wer": score.wer, "cer": score.cer, **counts_of(score)}
        _write(self._path / "summary.json", to_line(summary))
        return summary

    def _file(self, index: int) -> Path:
        return self._path / "shards" / f"{index // _SHARDS_IN_A_FOLDER:06}" / f"{index:09}.jsonl"

    def _receipt(self, index: int) -> dict[str, Any] | None:
        """It is written after its shard, and spares a rerun from reading that. None if either is missing or cut."""
        file = self._file(index)
        try:
            receipt: dict[str, Any] = json.loads(file.with_suffix(".json").read_bytes())
            return receipt if receipt["bytes"] == file.stat().st_size else None
        except (FileNotFoundError, KeyError, TypeError, ValueError):
            return None

    def _check(self) -> None:
        file = self._path / "run.json"
        if not file.exists():
            raise RuntimeError(f"{self._path} is not empty and has no run.json: name another --output")
        try:
            run = json.loads(file.read_bytes())
            if (version := run["format_version"]) > FORMAT_VERSION:
                raise RuntimeError(f"{file} has format version {version}, which needs a newer whisper-static")
            before = dict(run["settings"])
        except (KeyError, TypeError, ValueError):
            raise RuntimeError(f"{file} is damaged") from None
        for name in self._settings | before:
            was, now = (
                json.dumps(side[name], ensure_ascii=False) if name in side else "not given"
                for side in (before, self._settings)
            )
            if was != now:
                raise RuntimeError(f"{self._path} holds another run: {name} was {was} and is now {now}")
