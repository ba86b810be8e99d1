#!/usr/bin/env python3
"""Print oracle_cases.jsonl: requests for whisper-tiny in fp32, with what openai-whisper or transformers makes of them.

    PYTHONPATH=scripts tests/engine/make_oracle_cases.py [ROUNDS] > tests/engine/oracle_cases.jsonl

Each further round repeats the options on other clips. Needs openai-whisper, transformers and the ffmpeg program.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import transformers
import whisper
from compare_transformers import Row, read_audio
from compare_whisper import load_openai

MODEL = "openai/whisper-tiny"
DETECT = -1
OPENAI_OPTIONS: list[Row] = [
    {},
    {"language": "en", "beam_size": 5},
    {"language": "en", "beam_size": 3, "patience": 2.0, "length_penalty": 0.6, "prompt": "Once upon a time, " * 30},
    {"language": "de", "beam_size": 4, "patience": 0.5, "without_timestamps": True, "sample_len": 30},
    {"language": "en", "beam_size": 2, "sample_len": 9, "max_initial_timestamp": None, "suppress_blank": False},
    {"language": "en", "suppress_tokens": "-1,11,13,264", "max_initial_timestamp": 0.02, "sample_len": 40},
]
TRANSFORMERS_OPTIONS: list[Row] = [
    {"num_beams": 5, "num_return_sequences": 5},
    {"num_beams": 3, "num_return_sequences": 2, "length_penalty": 2.0, "repetition_penalty": 1.5},
    {"num_beams": 4, "num_return_sequences": 4, "length_penalty": 0.0, "max_length": 12},
    {"num_beams": 2, "num_return_sequences": 2, "length_penalty": -0.5, "min_length": 30},
    {"repetition_penalty": 3.0, "min_length": 26},
]


def features(clips: list[int]) -> Any:
    audio = np.concatenate([read_audio(f"demo/{clip:02}.opus") for clip in clips])
    return whisper.log_mel_spectrogram(whisper.pad_or_trim(audio))[None]


def openai_cases(clips: list[int]) -> Iterator[Row]:
    model = load_openai(MODEL)
    encoded = model.encoder(features(clips))
    for options in OPENAI_OPTIONS:
        task = whisper.decoding.DecodingTask(model, whisper.DecodingOptions(fp16=False, **options))
        [result] = task.run(encoded)
        prompt = list(task.initial_tokens)
        latest = task.options.max_initial_timestamp
        case = {
            "clips": clips,
            "prompt": prompt,
            "max_length": len(prompt) + task.sample_len,
            "suppressed": task._get_suppress_tokens(),
            "suppress_blank": task.options.suppress_blank,
            "timestamps": not task.options.without_timestamps,
            "max_initial_timestamp": latest and round(latest * 50),
            "beams": task.n_group,
            "patience": options.get("patience", 1),
            "length_penalty": options.get("length_penalty"),
            "tokens": [result.tokens],
            "avg_logprob": result.avg_logprob,
            "no_speech_prob": result.no_speech_prob,
        }
        if "language" not in options:
            prompt[1] = DETECT
            case["language_prob"] = model.detect_language(encoded)[1][0][result.language]
        yield case


def transformers_cases(model: Any, clips: list[int]) -> Iterator[Row]:
    rules = model.generation_config
    end = rules.eos_token_id
    prompt = [rules.decoder_start_token_id, rules.lang_to_id["<|en|>"], rules.task_to_id["transcribe"]]
    prompt.append(rules.no_timestamps_token_id)
    encoded = model.model.encoder(features(clips)).last_hidden_state
    for given in TRANSFORMERS_OPTIONS:
        options = {"max_length": 40} | given
        output = transformers.GenerationMixin.generate(
            model,
            encoder_outputs=transformers.modeling_outputs.BaseModelOutput(encoded),
            decoder_input_ids=torch.tensor([prompt]),
            return_dict_in_generate=True,
            output_scores=True,
            **options,
        )
        tokens = [[token for token in row[len(prompt) :] if token != end] for row in output.sequences.tolist()]
        case = {"clips": clips, "prompt": prompt, "transformers": True, "beams": options.pop("num_beams", 1)}
        options.pop("num_return_sequences", None)
        yield case | options | {"tokens": tokens, "scores": output.get("sequences_scores", torch.zeros(0)).tolist()}

    text = tokens[0][:8]
    output = model(
        encoder_outputs=(encoded,), decoder_input_ids=torch.tensor([prompt + text + [end]]), output_attentions=True
    )
    log_probs = output.logits[0, len(prompt) - 1 :, :end].log_softmax(-1)[range(len(text)), text]
    peaks = torch.stack([output.cross_attentions[layer][0, head] for layer, head in rules.alignment_heads]).max(-1)
    yield {
        "clips": clips,
        "prompt": prompt,
        "forced": [*text, end],
        "tokens": [text],
        "log_probs": log_probs.tolist(),
        "peak_frames": peaks.indices.tolist(),
        "peak_weights": peaks.values.tolist(),
    }


def main() -> None:
    model: Any = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(MODEL, attn_implementation="eager")
    with torch.no_grad():
        for turn in range(int(sys.argv[1]) if len(sys.argv) > 1 else 1):
            clips = [(3 * turn + i) % 16 + 1 for i in range(3)]
            for case in (*openai_cases(clips[:2]), *transformers_cases(model, clips[2:])):
                rounded = json.loads(json.dumps(case), parse_float=lambda digits: float(f"{float(digits):.5g}"))
                print(json.dumps(rounded, separators=(",", ":")), flush=True)


if __name__ == "__main__":
    main()
