"""Stores what transformers makes of wav2vec2: python tests/ctc/make_oracle_cases.py, with scripts/ on PYTHONPATH.

oracle_cases.jsonl has tokenizers' files, with the text and the word offsets of random paths. oracle_clips.jsonl has
the same for wav2vec2-base-960h on built-in clips, with the loss of their references.
"""

import json
import random
import re
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from peers.audio import SAMPLE_RATE, decode
from peers.runtime import as_samples

HERE = Path(__file__).parent
DEMO = HERE.parents[1] / "csrc" / "datasets" / "demo"
MODEL = "facebook/wav2vec2-base-960h"
TOKENIZERS: list[tuple[list[str], dict[str, Any]]] = [
    (["<pad>", "<s>", "</s>", "<unk>", "|", "E", "T", "'"], {}),
    (["ä", "ß", "ch", "|", "[UNK]", "[PAD]"], {"unk_token": "[UNK]", "pad_token": "[PAD]"}),
    (["<s>", "<pad>", "<unk>", "_", "Ж", "É", "|"], {"word_delimiter_token": "_", "do_lower_case": True}),
    (["<pad>", "<unk>", " ", "न", "ि"], {}),
]


def decoded(tokenizer: Any, path: list[int]) -> dict[str, Any]:
    output = tokenizer.decode(path, output_word_offsets=True)
    offsets = [[int(word["start_offset"]), int(word["end_offset"])] for word in output.word_offsets]
    return {"text": " ".join(output.text.split()), "offsets": offsets}


def tokenizer_case(tokens: list[str], settings: dict[str, Any], generator: random.Random) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        vocabulary = Path(name) / "vocab.json"
        vocabulary.write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
        tokenizer: Any = transformers.Wav2Vec2CTCTokenizer(str(vocabulary), **settings)
        tokenizer.save_pretrained(name)
        files = {file.name: json.loads(file.read_bytes()) for file in sorted(Path(name).iterdir())}
    size = len(tokenizer) + 1  # the last output has no token
    paths = [[generator.randrange(size) for _ in range(length)] for length in (1, 5, 20, 40, 60)]
    return {"files": files, "size": size, "paths": [{"path": path} | decoded(tokenizer, path) for path in paths]}


def clip_cases() -> list[dict[str, Any]]:
    processor: Any = transformers.AutoProcessor.from_pretrained(MODEL)
    model: Any = transformers.AutoModelForCTC.from_pretrained(MODEL)
    cases = []
    for line in (DEMO / "manifest.jsonl").read_text().splitlines()[:3]:
        entry = json.loads(line)
        samples = as_samples(decode(DEMO / entry["audio_filepath"]))
        inputs = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values
        labels = processor.tokenizer(" ".join(re.findall("[A-Z']+", entry["text"].upper()))).input_ids
        with torch.inference_mode():
            output = model(inputs, labels=torch.tensor([labels]))
        case = decoded(processor.tokenizer, output.logits[0].argmax(-1).tolist())
        cases.append(case | {"loss": round(output.loss.item(), 3), "labels": len(labels)})
    return cases


def write(name: str, cases: list[dict[str, Any]]) -> None:
    lines = (json.dumps(case, ensure_ascii=False, separators=(",", ":")) + "\n" for case in cases)
    (HERE / name).write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    seeded = random.Random(1)
    write("oracle_cases.jsonl", [tokenizer_case(*tokenizer, seeded) for tokenizer in TOKENIZERS])
    write("oracle_clips.jsonl", clip_cases())
