"""Writes oracle_cases.jsonl: random transcripts, and what openai-whisper's writers make of them.

An argument sets the number of cases, for a longer trial than the committed one.
"""

import io
import itertools
import json
import random
import sys
from pathlib import Path
from typing import Any

from whisper.utils import get_writer

WORDS = [
    " a",
    " tide",
    " harbour,",
    " it's",
    "-ish",
    ' "so"',
    " नदी",
    "语",
    "言。",
    " 😀",
    "\u3000間",
    " a\\b",
    " end. ",
]
LIMITS = list(itertools.product([None, 12], [None, 1, 2], [None, 2]))


def transcript(rng: random.Random, with_words: bool) -> dict[str, Any]:
    time = rng.choice([0.0, 0.0025, 3595.0, 360000.0])
    segments: list[dict[str, Any]] = []
    for index in range(rng.choice([0, 2, 3, 3, 3, 3])):
        start, words = time, []
        for _ in range(rng.randint(0 if index else 1, 5)):
            time = round(time + rng.choice([0, 0, 0, 0.02, 2.7, 3.1]), 4)
            end = round(time + rng.choice([0, 0.3, 0.46]), 4)
            words.append({"word": rng.choice(WORDS), "start": time, "end": end, "probability": rng.randint(0, 8) / 8})
            time = end
        segment = {
            "id": index,
            "seek": int(start) * 100,
            "start": start,
            "end": time,
            "text": "".join(str(word["word"]) for word in words),
            "tokens": [rng.randrange(51865) for _ in words[:2]],
            "temperature": rng.choice([0.0, 0.2 * 3]),
            "avg_logprob": -rng.random(),
            "compression_ratio": 1.5,
            "no_speech_prob": rng.choice([1e-4, 1e-5, 3.25e-12]),
        }
        segments.append(segment | {"words": words} if with_words or not words else segment)
        time += rng.choice([0, 0, 0.5])
    return {"text": "".join(segment["text"] for segment in segments), "segments": segments, "language": "hi"}


def case(index: int) -> dict[str, Any]:
    rng = random.Random(index)
    with_words = index % 15 < len(LIMITS)
    width, count, words = LIMITS[index % 15] if with_words else (None, None, None)
    options = {
        "highlight_words": with_words and rng.random() < 0.3,
        "max_line_width": width,
        "max_line_count": count,
        "max_words_per_line": words,
    }
    result = transcript(rng, with_words)
    files = {}
    for extension in ["txt", "vtt", "srt", "tsv", "json"]:
        file = io.StringIO()
        get_writer(extension, ".").write_result(result, file, **options)
        files[extension] = file.getvalue()
    return {"words": with_words} | {name: value for name, value in options.items() if value} | files


if __name__ == "__main__":
    cases = [case(index) for index in range(int(sys.argv[1]) if len(sys.argv) > 1 else 30)]
    lines = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in cases)
    Path(__file__).with_name("oracle_cases.jsonl").write_text(lines, encoding="utf-8")
