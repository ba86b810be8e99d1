"""transformers' batches: split into items on the way in, and padded into arrays on the way out."""

import itertools
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._audio import Audio, is_tensor, to_numpy
from ._options import GenerateOptions, check_name, fill, plain

_LISTS = {"decoder_input_ids", "prompt_ids", "allowed_languages"}
_WINDOW_FRAMES = 3000


@dataclass(frozen=True)
class Generation:
    """A row for each returned sequence, an item's best first. The arrays are tensors if the input was."""

    sequences: Any  # [rows, tokens], with the prompt, padded with the end token
    sequences_scores: Any  # [rows]; NaN for audio over 30 s
    text: list[str]
    language: list[str]
    logits: tuple[Any, ...] | None  # for each step [rows, vocabulary]; NaN once a row has ended

    def __getitem__(self, field: str) -> Any:
        return vars(self)[field]


def is_batch(given: Any) -> bool:
    return isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 3


def split_batch(batch: Any, attention_mask: Any) -> list[Audio]:
    if not is_batch(batch):
        batch = [batch]
    elif not isinstance(batch, list | tuple):
        batch = to_numpy(batch)
    if attention_mask is None:
        return list(batch)
    if any(getattr(item, "ndim", 0) != 2 or 1 in item.shape for item in batch):
        raise ValueError("attention_mask is only for features")
    lengths = np.atleast_2d(to_numpy(attention_mask)).sum(1, dtype=int)
    # Whisper expects the padding of its one window, so only what lengthens the audio beyond that is cut.
    return [item[..., : max(length, _WINDOW_FRAMES)] for item, length in zip(batch, lengths, strict=True)]


def split_options(options: GenerateOptions, items: int) -> Iterator[_core.GenerateOptions]:
    if options.get("do_sample") or options.get("temperature"):
        raise ValueError("generate() does not sample; transcribe() does, with a temperature")
    given = {name: value for name, value in options.items() if name not in ("do_sample", "temperature", "use_cache")}
    for name in given:
        check_name(_core.GenerateOptions, name)
    columns = {name: _column(name, plain(value), items) for name, value in given.items()}
    for index in range(items):
        row = {name: column[index] for name, column in columns.items()}
        if isinstance(row.get("language"), str):
            row["language"] = row["language"].removeprefix("<|").removesuffix("|>")
        yield fill(_core.GenerateOptions(), row)


def _column(name: str, value: Any, items: int) -> Sequence[Any]:
    is_per_item = isinstance(value, list) and (name not in _LISTS or any(isinstance(entry, list) for entry in value))
    if not is_per_item:
        return [value] * items
    if len(value) not in (1, items):
        raise ValueError(f"{name} has {len(value)} entries for a batch of {items}")
    return list(value) * (items if len(value) == 1 else 1)


def drop_prompt_ids(transcript: dict[str, Any], options: _core.GenerateOptions) -> None:
    """They are text, which decoding would keep."""
    for row in transcript["hypotheses"]:
        del row["tokens"][: len(options.prompt_ids)]


def join_batch(transcripts: list[dict[str, Any]], end_token: int, has_logits: bool, like: Any) -> Generation:
    def output(array: Any) -> Any:
        return sys.modules["torch"].from_numpy(array).to(like.device) if is_tensor(like) else array

    rows = [
        {**row, "language": item["language"]}
        for item in transcripts
        for row in item["hypotheses"] or [_whole(item, end_token)]
    ]
    logits = _padded([row["logits"] for row in rows], np.nan, np.float32).swapaxes(0, 1) if has_logits else None
    return Generation(
        sequences=output(_padded([row["tokens"] for row in rows], end_token, np.int64)),
        sequences_scores=output(np.array([row["score"] for row in rows], np.float32)),
        text=[row["text"] for row in rows],
        language=[row["language"] for row in rows],
        logits=None if logits is None else tuple(output(logits)),
    )


def _whole(transcript: dict[str, Any], end_token: int) -> dict[str, Any]:
    """Timestamps count from their piece's start. transformers' tokenizer takes a doubled one for the next start."""
    tokens: list[int] = []
    piece: list[int] = []
    start = 0
    for seek, group in itertools.groupby(transcript["segments"], lambda segment: segment["seek"]):
        segments = list(group)
        if (first := segments[0]["tokens"][0]) > end_token and seek > start:
            cut = first + round((seek - start) / 2 - (segments[0]["start"] - seek / 100) * 50)
            piece = [min(token, cut) for token in piece] + [cut, cut]
        tokens += piece
        piece, start = [token for segment in segments for token in segment["tokens"]], seek
    tokens += piece
    return {"text": transcript["text"], "tokens": tokens, "score": np.nan}


def _padded(rows: list[Any], padding: float, dtype: type) -> Any:
    longest: Any = max(rows, key=len, default=[])
    padded: Any = np.full((len(rows), *np.shape(longest)), padding, dtype)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded
