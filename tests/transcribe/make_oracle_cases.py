#!/usr/bin/env python3
"""Write oracle_cases.jsonl: what openai-whisper and transformers make of the built-in clips with whisper-tiny.

PYTHONPATH=scripts tests/transcribe/make_oracle_cases.py
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from compare_transformers import SAMPLE_RATE, Audio, Row, read_audio
from compare_whisper import transcribe_openai

MODEL = "openai/whisper-tiny"
GLOSSARY = "Glossary: ferry, library, ducks, onions."
START, ENGLISH, GERMAN, TRANSLATE, TRANSCRIBE, NO_TIMESTAMPS = 50258, 50259, 50261, 50358, 50359, 50363
PREVIOUS = 50361

# A name, the first and last clip to join, and options.
LONG_FORM: list[tuple[str, int, int, Row]] = [
    ("greedy", 1, 12, {}),
    ("beams", 5, 11, {"beam_size": 3, "patience": 2.0, "length_penalty": 0.5, "language": "en"}),
    ("words", 1, 8, {"word_timestamps": True, "language": "en"}),
    ("carried_prompt", 1, 7, {"initial_prompt": GLOSSARY, "carry_initial_prompt": True}),
    ("no_context", 8, 14, {"initial_prompt": GLOSSARY, "condition_on_previous_text": False, "language": "en"}),
    ("clips", 1, 8, {"clip_timestamps": [9.5, 22.3, 33.7], "language": "en"}),
    ("anomalies", 9, 15, {"word_timestamps": True, "hallucination_silence_threshold": 0.5, "language": "en"}),
    ("no_timestamps", 2, 3, {"without_timestamps": True, "suppress_tokens": [11, 13], "language": "en"}),
]
GENERATE: list[tuple[str, int, Row]] = [
    ("n_best", 2, {"num_beams": 4, "num_return_sequences": 3, "length_penalty": 0.6}),
    ("cut_short", 3, {"num_beams": 2, "num_return_sequences": 2, "max_length": 12}),
    ("drawn_out", 8, {"min_length": 24, "max_length": 30, "repetition_penalty": 1.3}),
    ("own_prompt", 12, {"decoder_input_ids": [START, GERMAN, TRANSLATE, NO_TIMESTAMPS], "max_length": 40}),
    ("earlier_text", 1, {"prompt_ids": [PREVIOUS, 440, 32967, 13], "max_new_tokens": 6}),
]


def joined(first: int, last: int) -> Audio:
    return np.concatenate([read_audio(f"demo/{number:02}.opus") for number in range(first, last + 1)])


def rounded(value: Any) -> Any:
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 4))


def generate(audio: Audio, options: Row) -> list[Row]:
    model: Any = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(MODEL, dtype=torch.float32)
    extractor: Any = transformers.AutoFeatureExtractor.from_pretrained(MODEL)
    features = extractor(audio, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
    prompt = options.get("decoder_input_ids", [START, ENGLISH, TRANSCRIBE, NO_TIMESTAMPS])
    prompt = options.get("prompt_ids", []) + prompt
    settings = {name: value for name, value in options.items() if name != "prompt_ids"}
    settings |= {"decoder_input_ids": torch.tensor([prompt]), "output_scores": True}
    mixin: Any = transformers.GenerationMixin  # Whisper's own generate() returns copies of the best
    output = mixin.generate(model, features, return_dict_in_generate=True, **settings)
    end = model.generation_config.eos_token_id
    rows = [{"tokens": row[: row.index(end) + 1] if end in row else row} for row in output.sequences.tolist()]
    for row, score in zip(rows, output.get("sequences_scores", []), strict=False):
        row["score"] = score.item()
    for row in rows:
        tokens = torch.tensor([row["tokens"]])
        logits = model(features, decoder_input_ids=tokens[:, :-1]).logits[0, len(prompt) - 1 :]
        row["chosen_logits"] = logits.gather(1, tokens[:, len(prompt) :].T)[:, 0].tolist()
        row["mean_logits"] = logits.mean(1).tolist()
    return rows


def main() -> None:
    cases = [
        {"name": name, "clips": [first, last], "options": options}
        | {"transcript": transcribe_openai(MODEL, joined(first, last), options)}
        for name, first, last, options in LONG_FORM
    ]
    cases += [
        {"name": name, "clips": [clip, clip], "options": options, "hypotheses": generate(joined(clip, clip), options)}
        for name, clip, options in GENERATE
    ]
    lines = [json.dumps(rounded(case), separators=(",", ":")) + "\n" for case in cases]
    Path(__file__).with_name("oracle_cases.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
