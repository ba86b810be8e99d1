"""A small data set on disk, the command as a process, and a way to stop a run at a chosen clip."""

import fcntl
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import whisper_static

CLIPS = 12
COUNTS = ["word_errors", "reference_words", "character_errors", "reference_characters"]
PATIENCE = 300  # seconds, after which a test that hangs fails


def wait_until(condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.02)
    return value


class Gate:
    """A lease on a file: whoever opens the file waits until the gate is opened."""

    def __init__(self, path: Path) -> None:
        signal.signal(signal.SIGIO, lambda *_: None)  # the kernel tells the holder with it
        self._file = path.open("rb")
        fcntl.fcntl(self._file, fcntl.F_SETLEASE, fcntl.F_WRLCK)

    def wait_for_reader(self, run: subprocess.Popen[str]) -> int:
        """The id of the process that waits."""

        def waiting() -> re.Match[str] | None:
            if run.poll() is not None:
                raise AssertionError(f"the run ended before the gate: {run.communicate()}")
            ours = rf"LEASE +BREAKING +\w+ +{os.getpid()} .*\n.*BREAKER +\w+ +(\d+)"
            return re.search(ours, Path("/proc/locks").read_text())

        return int(wait_until(waiting)[1])

    def open(self) -> None:
        self._file.close()


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.output = self.folder / "out"
        (self.folder / "audio").mkdir()
        self.files, self.entries = [], []
        for index, clip in enumerate(whisper_static.Dataset("demo", max_samples=CLIPS)):
            self.files.append(self.folder / "audio" / f"{index:02}.opus")
            self.files[-1].write_bytes(clip.audio)
            self.entries.append({"audio": f"audio/{index:02}.opus", "text": clip.text, "language": "en"})
        self.write_manifest(self.entries)

    def write_manifest(self, entries: list[dict[str, Any]]) -> None:
        (self.folder / "set.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))

    def gate(self, clip: int) -> Gate:
        gate = Gate(self.files[clip])
        self.addCleanup(gate.open)
        return gate

    def start(self, *options: str, command: str = "evaluate", dataset: str = "set.jsonl") -> subprocess.Popen[str]:
        """Six shards, of which an engine holds two at a time. Later options override these."""
        usual = ["-o", "out", "--model", "tiny", "--device", "cpu", "--threads", "1", "--actors", "1"]
        usual += ["--shard-size", "2", "--batch-size", "1"]
        run = subprocess.Popen(
            [sys.executable, "-m", "whisper_static.ray", command, dataset, *usual, *options],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.enterContext(run)
        self.addCleanup(run.kill)
        return run

    def finish(self, run: subprocess.Popen[str], status: int = 0) -> str:
        """Returns the standard error."""
        _, errors = run.communicate(timeout=PATIENCE)
        self.assertEqual(run.returncode, status, errors)
        return errors

    def assert_refused(self, run: subprocess.Popen[str], cause: str) -> None:
        errors = self.finish(run, 2)
        self.assertRegex(errors.splitlines()[-1], "^error: .*" + cause)
        self.assertNotIn("Traceback", errors)

    def rows(self) -> list[dict[str, Any]]:
        files = sorted(self.output.glob("shards/*/*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]

    def receipts(self) -> dict[str, dict[str, Any]]:
        return {file.name: json.loads(file.read_bytes()) for file in sorted(self.output.glob("shards/*/*.json"))}

    def assert_equals_harness(self, model: str = "tiny", **options: Any) -> None:
        """Every clip is there once, with the counts that a single process gives it."""
        try:
            report = whisper_static.evaluate(
                model, self.folder / "set.jsonl", baseline=False, loss=False, device="cpu", threads=1, **options
            )
        except whisper_static.EvaluationError as error:
            report = error.report
        rows = self.rows()
        self.assertEqual([row["audio_filepath"] for row in rows], [str(file.resolve()) for file in self.files])
        self.assertEqual([row["index"] for row in rows], list(range(CLIPS)))
        for row, clip in zip(rows, report["clips"], strict=True):
            self.assertEqual([row[name] for name in COUNTS], [clip[name] for name in COUNTS], row)
        summary = json.loads((self.output / "summary.json").read_bytes())
        self.assertGreater(summary["word_errors"], 0)
        for name in ["wer", "cer", "samples", "failed_samples", *COUNTS]:
            self.assertEqual(summary[name], report["static"][name], name)
