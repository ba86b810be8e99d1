"""Keeps each finished run as a file, and gathers a folder of them into comparisons."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

from peers.job import Failed, Json
from peers.lines import LINES, Figure
from peers.scoring import Scorer, loops
from peers.sides import OURS, PEERS


@dataclass(frozen=True, order=True)
class Work:
    """Runs are comparable if they agree in this."""

    line: str
    avx2: bool
    clips: int
    beam_size: int

    @property
    def name(self) -> str:
        return f"{self.line}-{self.clips}-beam{self.beam_size}{'-avx2' if self.avx2 else ''}"

    @property
    def title(self) -> str:
        parts = [LINES[self.line].title]
        parts += [f"beam {self.beam_size}"] if self.beam_size > 1 else []
        parts += ["AVX2 only"] if self.avx2 else []
        noun = "file" if LINES[self.line].whole_process else "clip"
        return f"{', '.join(parts)} ({self.clips} {noun}{'s' if self.clips > 1 else ''})"


@dataclass
class Comparison:
    work: Work
    machine: str
    audio_seconds: float
    sides: dict[str, Json]  # ours first

    def best_peer(self, figure: Figure) -> str | None:
        best = max if figure == "samples_per_second" else min
        return best((side for side in self.sides if side != OURS), key=lambda s: self.sides[s][figure], default=None)

    def advantage(self, figure: Figure) -> float | None:
        """How many times better than the best peer we are."""
        peer = self.best_peer(figure)
        if peer is None or OURS not in self.sides:
            return None
        ratio = float(self.sides[OURS][figure] / self.sides[peer][figure])
        return ratio if figure == "samples_per_second" else 1 / ratio


def write_atomically(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f"{file.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(file)


def save_run(folder: Path, work: Work, side: str, run: Json) -> None:
    text = json.dumps({"work": asdict(work), "side": side} | run, ensure_ascii=False, indent=1)
    write_atomically(folder / "runs" / f"{work.name}-{side}.json", text)


def compare(work: Work, runs: dict[str, Json], scorer: Scorer) -> Comparison:
    first = next(iter(runs.values()))
    for key in ("machine", "references"):
        if any(run[key] != first[key] for run in runs.values()):
            raise Failed(f"the runs of {work.name} differ in their {key}: repeat them, or give another --output")
    references, language = first["references"], LINES[work.line].language
    # Rounding decides which clips fall into a loop, and each one that does moves the WER by points.
    calm = [clip for clip in range(work.clips) if not any(loops(run["texts"][clip]) for run in runs.values())]
    sides = {}
    for side in (side for side in (OURS, *PEERS) if side in runs):
        run, texts = runs[side], runs[side]["texts"]
        kept = ("version", "settings", "instruction_sets", "seconds", "latency_ms", "peak_mb")
        sides[side] = {key: run[key] for key in kept} | {
            "samples_per_second": work.clips / run["seconds"],
            "wer": scorer(references, texts, language),
            "loops": sum(map(loops, texts)),
            "wer_without_loops": (
                scorer([references[clip] for clip in calm], [texts[clip] for clip in calm], language) if calm else None
            ),
        }
    return Comparison(work, first["machine"], first["audio_seconds"], sides)


def gather(folder: Path, scorer: Scorer) -> list[Comparison]:
    runs: dict[Work, dict[str, Json]] = defaultdict(dict)
    for file in (folder / "runs").glob("*.json"):
        try:
            run = json.loads(file.read_bytes())
            runs[Work(**run["work"])][run["side"]] = run
        except (ValueError, KeyError, TypeError) as error:
            raise Failed(f"{file} is damaged: delete it and repeat that run") from error
    if not runs:
        raise Failed(f"{folder} has no finished run")
    order = sorted(runs, key=lambda work: (work.avx2, list(LINES).index(work.line), -work.clips, work))
    return [compare(work, runs[work], scorer) for work in order]
