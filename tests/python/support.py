import functools
import json
from pathlib import Path

import numpy as np
import whisper_static

ROOT = Path(__file__).resolve().parents[2]
DEMO = sorted((ROOT / "csrc/datasets/demo").glob("*.opus"))


@functools.cache
def tiny():
    return whisper_static.load_model("tiny", device="cpu", precision="fp32", threads=1, batch_size=4)


def joined(first, last):
    return np.concatenate([whisper_static.load_audio(path) for path in DEMO[first - 1 : last]])


def oracle_cases(key):
    """What openai-whisper ("transcript") or transformers ("hypotheses") made of the demo's clips."""
    lines = (ROOT / "tests/transcribe/oracle_cases.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if key in case]
    assert len(cases) >= 4
    return cases
