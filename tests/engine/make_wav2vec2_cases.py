#!/usr/bin/env python3
"""Print wav2vec2_cases.jsonl: transformers' logits, one clip at a time, for a real checkpoint and for toys.

    PYTHONPATH=scripts tests/engine/make_wav2vec2_cases.py > tests/engine/wav2vec2_cases.jsonl

transformers runs in fp64 here, because its fp32 logits of the real checkpoint are themselves up to 0.0024 off.
The toys' weights and audio come from the formula in tests/support/toy_wav2vec2.h. Needs the ffmpeg program.
"""

import json
import math
from typing import Any

import numpy as np
import torch
import transformers
from compare_transformers import Row, read_audio

MODEL = "facebook/wav2vec2-base-960h"
REAL_CLIPS = [("08", 63000), ("02", 400), ("12", 21000), ("05", 7777)]
TOY_LENGTHS = [320, 22000, 639, 5000, 640]  # a frame is 320 samples long
TOY: Row = {
    "model_type": "wav2vec2",
    "conv_dim": [128, 128, 256, 128],
    "conv_kernel": [10, 7, 3, 4],
    "conv_stride": [5, 4, 4, 4],
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 4,
    "vocab_size": 7,
}
LARGE: Row = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
ODD: Row = {"conv_bias": True, "num_conv_pos_embeddings": 9, "num_conv_pos_embedding_groups": 1}
TOYS = {"layer_norm": (TOY | LARGE, True), "group_norm": (TOY | ODD, False)}


def uniform(name: str, count: int) -> Any:
    seed = 0
    for byte in name.encode():
        seed = (seed * 31 + byte) % 2**32
    bits = np.arange(count, dtype=np.uint32) + np.uint32(seed)
    for _ in range(3):
        bits = (bits ^ (bits >> 16)) * np.uint32(0x45D9F3B)
    return (bits >> 8).astype(np.float32) / 2**23 - 1


def toy_tensor(name: str, shape: torch.Size) -> torch.Tensor:
    values = torch.from_numpy(uniform(name, shape.numel())).view(shape)
    if name.endswith(("norm.weight", "original0")):
        return values / 4 + 1
    return values / 4 if name.endswith("bias") else values * (2 / math.sqrt(shape[1:].numel()))


def logits(model: Any, extractor: Any, samples: Any, step: int) -> Row:
    """Every `step`th frame, counted back from the last."""
    with torch.inference_mode():
        values = extractor(samples, sampling_rate=16000, return_tensors="pt").input_values
        frames = model.double()(values.double()).logits[0]
    kept = frames[(len(frames) - 1) % step :: step].round(decimals=5)
    return {"samples": len(samples), "frames": len(frames), "step": step, "logits": kept.flatten().tolist()}


def toy_case(name: str, config: Row, normalize: bool) -> Row:
    model = transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config.from_dict(dict(config))).eval()
    model.load_state_dict({key: toy_tensor(key, value.shape) for key, value in model.state_dict().items()})
    extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=normalize)
    clips = [logits(model, extractor, uniform(str(length), length) / 4 + 0.125, 3) for length in TOY_LENGTHS]
    return {"name": name, "config": config, "preprocessor_config": {"do_normalize": normalize}, "clips": clips}


def real_case() -> Row:
    model = transformers.Wav2Vec2ForCTC.from_pretrained(MODEL).eval()
    extractor = transformers.Wav2Vec2FeatureExtractor.from_pretrained(MODEL)
    clips = [
        {"file": f"{clip}.opus"} | logits(model, extractor, read_audio(f"demo/{clip}.opus")[:length], 16)
        for clip, length in REAL_CLIPS
    ]
    return {"name": "base_960h", "model": MODEL, "clips": clips}


if __name__ == "__main__":
    for case in [*(toy_case(name, *toy) for name, toy in TOYS.items()), real_case()]:
        print(json.dumps(case, separators=(",", ":")))
