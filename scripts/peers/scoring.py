"""One normaliser and one scorer, for the transcripts of every side."""

import functools
import json
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

Scorer = Callable[[Sequence[str], Sequence[str], str], float]

LOOP_COMPRESSION = 2.4  # openai-whisper's threshold


def loops(text: str) -> bool:
    encoded = text.encode()
    return len(encoded) > LOOP_COMPRESSION * len(zlib.compress(encoded))


def keep_marks(text: str) -> str:
    """Lower case without punctuation or symbols. Combining marks stay, so Hindi words stay whole."""
    letters = unicodedata.normalize("NFKC", text).lower()
    return " ".join("".join(" " if unicodedata.category(one)[0] in "PS" else one for one in letters).split())


@functools.cache
def normalizer(language: str) -> Callable[[str], str]:
    if language != "en":
        return keep_marks
    from huggingface_hub import hf_hub_download
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    spellings = json.loads(Path(hf_hub_download("openai/whisper-small", "normalizer.json")).read_bytes())
    english: Callable[[str], str] = EnglishTextNormalizer(spellings)
    return english


def word_error_rate(references: Sequence[str], texts: Sequence[str], language: str) -> float:
    """In per cent, pooled over the clips."""
    import jiwer

    normalize = normalizer(language)
    return 100 * float(jiwer.wer([*map(normalize, references)], [*map(normalize, texts)]))
