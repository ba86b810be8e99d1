"""What one side is asked to do, and what it gives back."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

PROMPT_TOKENS = 4  # start, language, task, no timestamps


@dataclass(frozen=True)
class Settings:
    precision: str
    batch: int = 1
    streams: int = 1  # calls in flight, which share out the threads
    flash_attention: bool = True


@dataclass(frozen=True)
class Job:
    model: str  # a hub name for us, a converted folder for a peer
    files: list[str]  # 16 kHz mono WAV
    language: str
    threads: int
    settings: Settings
    max_length: int  # with the prompt
    # False: greedy and without timestamps or fallback, timed after a warm-up clip.
    # True: as the runtime's users transcribe a file, with timestamps, timed from the start of the process to its end.
    whole_process: bool
    beam_size: int = 1
    chunked: bool = False
    is_ctc: bool = False  # wav2vec2, which has no length limit or beams


@dataclass
class Outcome:
    texts: list[str]
    seconds: float
    version: str
    latency_ms: float | None = None  # the median
    peak_mb: float = 0
    instruction_sets: str = ""  # in the runtime's own words


class Failed(Exception):
    """An error whose message is all that the user needs."""
