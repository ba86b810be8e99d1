"""Runs the sides in turn on one line after another."""

import re
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from peers import audio
from peers.job import Failed, Job, Json, Outcome
from peers.lines import LINES, Line
from peers.results import Work, save_run
from peers.settings import best_settings
from peers.sides import AVX2_CAP, OURS, Side, can_run, check_cap, converted
from peers.speech import write_clips
from peers.table import amount, describe

WARM_UP_BYTES = 2 * audio.BYTES_PER_SECOND


def machine(threads: int) -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return f"{threads} core{'s' if threads > 1 else ''} of {model[1] if model else 'an unknown processor'}"


@dataclass
class Runner:
    sides: Mapping[str, Side]
    speech: Path
    cache: Path
    output: Path
    threads: int
    avx2: bool = False
    overrides: Json = field(default_factory=dict)  # of the peers' settings
    failures: list[str] = field(default_factory=list)
    warm: set[tuple[object, ...]] = field(default_factory=set)

    def model(self, side: str, line: Line) -> str:
        return line.checkpoint if side == OURS else str(converted(side, line.checkpoint, self.cache))

    def run_line(self, name: str, line: Line, timed: bool = True) -> None:
        work = Work(name, self.avx2, line.clips, line.beam_size)
        with tempfile.TemporaryDirectory() as folder:
            print(work.title, flush=True)
            try:
                references = write_clips(line, self.speech, Path(folder))
            except (Failed, OSError) as error:
                self.fail(f"the clips of {name}", error)
                return
            for side in (side for side in self.sides if can_run(side, line)):
                try:
                    job = self.job(side, line, list(references))
                    self.warm_up(side, job)
                    if timed:
                        self.measure(work, side, job, list(references.values()))
                except (Failed, OSError) as error:
                    self.fail(f"{side} on {name}", error)

    def fail(self, what: str, error: Exception) -> None:
        print(f"  {what} failed: {error}", file=sys.stderr, flush=True)
        self.failures.append(what)

    def job(self, side: str, line: Line, files: list[str]) -> Job:
        settings = best_settings(side, line, self.threads, self.avx2)
        if side != OURS:
            settings = replace(settings, **self.overrides)
        if settings.streams > self.threads:
            raise Failed(f"{settings.streams} streams need as many cores")
        decoding = (line.max_length, line.whole_process, line.beam_size, line.chunked, line.is_ctc)
        return Job(self.model(side, line), files, line.language, self.threads, settings, *decoding)

    def run(self, side: str, job: Job) -> Outcome:
        with tempfile.TemporaryDirectory() as scratch:
            return self.sides[side].run(job, AVX2_CAP if self.avx2 else {}, Path(scratch))

    def warm_up(self, side: str, job: Job) -> None:
        """Fills the caches of files, bytecode, compiled models and our plan, in a process that is not measured."""
        key = (side, job.model, job.settings.streams, job.whole_process)
        if key in self.warm:
            return
        with tempfile.TemporaryDirectory() as folder:
            clip = Path(folder) / "short.wav"
            audio.write_wav(clip, audio.read_wav(job.files[0])[:WARM_UP_BYTES])
            self.run(side, replace(job, files=[str(clip)], max_length=16, beam_size=1))
        self.warm.add(key)

    def measure(self, work: Work, side: str, job: Job, references: list[str]) -> None:
        outcome = self.run(side, job)
        if len(outcome.texts) != len(references):
            raise Failed(f"it gave {len(outcome.texts)} transcripts for {len(references)} clips")
        if self.avx2:
            check_cap(outcome.instruction_sets)
        run = asdict(outcome) | {
            "settings": asdict(job.settings),
            "machine": machine(self.threads),
            "references": references,
            "audio_seconds": sum(len(audio.read_wav(file)) for file in job.files) / audio.BYTES_PER_SECOND,
        }
        save_run(self.output, work, side, run)
        speed = amount(run | {"samples_per_second": work.clips / outcome.seconds}, LINES[work.line].figures[0])
        print(f"  {side:<15} {speed:>16} {amount(run, 'peak_mb'):>9}  {describe(side, run)}", flush=True)
