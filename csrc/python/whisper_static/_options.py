"""The keywords of each call, and how they fill the library's structs. include/whisper_static/options.h has defaults."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar

from ._audio import StrPath

Task = Literal["transcribe", "translate"]
Script = Literal["none", "simplified", "traditional"]
T = TypeVar("T")
_INSTEAD = {
    "forced_decoder_ids": "language and task, or decoder_input_ids",
    "prefix": "generate() with decoder_input_ids",
    "prompt": "initial_prompt",
}


class ModelOptions(TypedDict, total=False):
    precision: Literal["auto", "fp32", "fp16", "bf16", "int8", "fp8"]
    padding: Literal["auto", "full"]
    plan: StrPath
    calibrate: StrPath
    threads: int
    batch_size: int
    encoder_batch_size: int
    max_beams: int
    word_timestamps: bool


class TranscribeOptions(TypedDict, total=False):
    language: str | None
    task: Task
    temperature: float | Sequence[float]
    beam_size: int | None
    patience: float | None
    best_of: int | None
    length_penalty: float | None
    sample_len: int | None
    suppress_tokens: str | Sequence[int] | None
    suppress_blank: bool
    without_timestamps: bool
    max_initial_timestamp: float | None
    compression_ratio_threshold: float | None
    logprob_threshold: float | None
    no_speech_threshold: float | None
    condition_on_previous_text: bool
    initial_prompt: str | None
    carry_initial_prompt: bool
    word_timestamps: bool
    prepend_punctuations: str
    append_punctuations: str
    hallucination_silence_threshold: float | None
    clip_timestamps: str | Sequence[float]
    fp16: bool
    allowed_languages: Sequence[str]
    script: Script
    hotwords: str | None
    repetition_penalty: float
    seed: int
    chunked: bool


class GenerateOptions(TypedDict, total=False):
    """Each may also be a list with an entry for each item."""

    language: str | None | Sequence[str | None]
    task: Task | None | Sequence[Task]
    decoder_input_ids: Any
    prompt_ids: Any
    max_length: int | None | Sequence[int | None]
    max_new_tokens: int | None | Sequence[int | None]
    min_length: int | Sequence[int]
    num_beams: int | Sequence[int]
    num_return_sequences: int | Sequence[int]
    length_penalty: float | Sequence[float]
    repetition_penalty: float | Sequence[float]
    return_timestamps: bool | None | Sequence[bool]
    output_logits: bool
    do_sample: Literal[False]
    temperature: float  # only 0
    use_cache: bool
    allowed_languages: Sequence[str] | Sequence[Sequence[str]]
    script: Script | Sequence[Script]


class EvaluateOptions(TypedDict, total=False):
    language: str | None
    task: Task
    max_length: int | None
    beam_size: int


def plain(value: Any) -> Any:
    """Arrays, tensors and their scalars as lists and numbers, and paths as text."""
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value) if isinstance(value, os.PathLike) else value


def check_name(struct: type, name: str) -> None:
    if not isinstance(getattr(struct, name, None), property):
        raise TypeError(f"there is no option '{name}'" + (f": use {_INSTEAD[name]}" if name in _INSTEAD else ""))


def fill(struct: T, keywords: Mapping[str, Any]) -> T:
    """None unsets a field that can be unset, and leaves any other at its default."""
    for name, value in keywords.items():
        check_name(type(struct), name)
        try:
            setattr(struct, name, plain(value))
        except TypeError:
            if value is not None:
                raise TypeError(f"{name} cannot be {value!r:.60}") from None
    return struct


def from_openai(options: TranscribeOptions) -> dict[str, Any]:
    """openai-whisper's other spellings of its lists. The precision is chosen on loading, so fp16 says nothing."""
    keywords = {name: plain(value) for name, value in options.items() if name != "fp16"}
    for name, number in [("temperature", float), ("suppress_tokens", int), ("clip_timestamps", float)]:
        value = keywords.get(name)
        if isinstance(value, str):
            try:
                keywords[name] = [number(part) for part in value.split(",") if part.strip()]
            except ValueError:
                raise ValueError(f"{name} must be numbers with commas between them, not {value!r:.60}") from None
        elif isinstance(value, int | float):
            keywords[name] = [value]
    if keywords.get("suppress_tokens", ()) is None:
        keywords["suppress_tokens"] = []
    return keywords
