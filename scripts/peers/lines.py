"""The lines of the comparison."""

from dataclasses import dataclass, replace
from typing import Literal

Figure = Literal["samples_per_second", "latency_ms", "seconds", "peak_mb"]
Speech = Literal["hindi", "english", "librispeech", "windows", "chapters"]


@dataclass(frozen=True)
class Line:
    title: str
    speech: Speech
    clips: int
    figures: tuple[Figure, ...] = ("samples_per_second",)
    model: str = "small"
    batch: int = 32  # ours, and the most clips that a peer may work on at once
    whole_process: bool = False
    beam_size: int = 1
    chunked: bool = False

    @property
    def is_ctc(self) -> bool:
        return self.model.startswith("wav2vec2")

    @property
    def checkpoint(self) -> str:
        return f"facebook/{self.model}" if self.is_ctc else f"openai/whisper-{self.model}"

    @property
    def language(self) -> str:
        return "hi" if self.speech == "hindi" else "en"

    @property
    def max_length(self) -> int:
        return 225 if self.speech in ("hindi", "english") else 448


def command(title: str, speech: Speech, clips: int, beam_size: int = 5) -> Line:
    return Line(title, speech, clips, ("seconds",), whole_process=True, beam_size=beam_size)


LINES = {
    "hindi": Line("Common Voice Hindi, batch 32", "hindi", 100, ("samples_per_second", "peak_mb")),
    "librispeech": Line("LibriSpeech utterances, batch 32", "librispeech", 64),
    "windows": Line("Full 30 s windows, batch 16", "windows", 32, batch=16),
    "single": Line("Common Voice Hindi, one clip at a time", "hindi", 16, ("latency_ms", "peak_mb"), batch=1),
    "tiny": Line("tiny, Common Voice English", "english", 100, model="tiny"),
    "base": Line("base, Common Voice English", "english", 100, model="base"),
    "turbo": Line("large-v3-turbo, Common Voice English", "english", 16, model="large-v3-turbo"),
    "wav2vec2": Line("wav2vec2-base-960h, LibriSpeech utterances", "librispeech", 64, model="wav2vec2-base-960h"),
    "start": command("Process start to first transcript", "english", 1, beam_size=1),
    "folder": command("A folder of short files", "librispeech", 32),
    "long-files": command("Several long files", "chapters", 4),
    "chunked": replace(command("One long file in chunks", "chapters", 1), chunked=True),
    "sequential": command("One long file in sequence", "chapters", 1),
}
