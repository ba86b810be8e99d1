#!/usr/bin/env python3
"""Transcribe with openai-whisper and with whisper_static, in fp32 at temperature 0, and compare text and times.

    scripts/compare_whisper.py LibriSpeech/dev-clean/84/121123 talk.mp3 --set beam_size=5 --set word_timestamps=true

The recordings in a folder are joined into one. Both sides get the same samples and the same weights, which come from
the Hugging Face cache. Needs openai-whisper, transformers and the ffmpeg program.
It fails if a segment's text or times differ, or a word's times by more than 40 ms.
"""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
import whisper
from compare_transformers import SAMPLE_RATE, Audio, Row, read_audio

WORD_TOLERANCE = 0.04
ROUNDING = 1e-6
AUDIO_SUFFIXES = {".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav"}
OPENAI_NAMES = {  # by part of the name in transformers, in the order of replacement
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_tokens": "token_embedding",
    "embed_positions.weight": "positional_embedding",
}


@cache
def load_openai(name: str) -> Any:
    """openai-whisper's model, with the weights and alignment heads of a checkpoint in transformers' layout."""
    source: Any = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(name, dtype=torch.float32)
    config = source.config
    encoder = (config.max_source_positions, config.d_model, config.encoder_attention_heads, config.encoder_layers)
    decoder = (config.max_target_positions, config.d_model, config.decoder_attention_heads, config.decoder_layers)
    model = whisper.Whisper(whisper.ModelDimensions(config.num_mel_bins, *encoder, config.vocab_size, *decoder))
    weights = {}
    for key, tensor in source.model.state_dict().items():
        for old, new in OPENAI_NAMES.items():
            key = key.replace(old, new)
        weights[key] = tensor
    model.load_state_dict(weights)
    if heads := getattr(source.generation_config, "alignment_heads", None):
        mask = torch.zeros(config.decoder_layers, config.decoder_attention_heads, dtype=torch.bool)
        mask[tuple(zip(*heads, strict=True))] = True
        model.alignment_heads = mask.to_sparse()
    return model


def read_joined(path: Path) -> Audio:
    files = sorted(file for file in path.iterdir() if file.suffix in AUDIO_SUFFIXES) if path.is_dir() else [path]
    if not files:
        sys.exit(f"{path} holds no recordings")
    return np.concatenate([read_audio(str(file.resolve())) for file in files])


def transcribe_openai(model: str, audio: Audio, options: Row) -> Row:
    return dict(whisper.transcribe(load_openai(model), audio, temperature=0.0, fp16=False, **options))


def stored_openai(store: Path, model: str, audio: Audio, options: Row) -> Row:
    case = json.dumps([whisper.__version__, model, options], sort_keys=True).encode() + audio.tobytes()
    file = store / f"{hashlib.sha256(case).hexdigest()}.json"
    if not file.exists():
        file.write_text(json.dumps(transcribe_openai(model, audio, options)), encoding="utf-8")
    return dict(json.loads(file.read_text(encoding="utf-8")))


def transcribe_ours(arguments: argparse.Namespace, recordings: list[Audio], options: Row, folder: Path) -> list[Row]:
    files = [folder / f"{index}.wav" for index in range(len(recordings))]
    for file, audio in zip(files, recordings, strict=True):
        raw = ["-f", "f32le", "-ar", str(SAMPLE_RATE), "-i", "-"]
        subprocess.run(["ffmpeg", "-v", "error", *raw, "-c:a", "pcm_f32le", file], input=audio.tobytes(), check=True)
    flags = {"model": arguments.model, "precision": "fp32", "threads": arguments.threads, "verbose": False}
    flags |= {"temperature_increment_on_fallback": None, "beam_size": None, "best_of": None, "output_format": "json"}
    flags |= options
    command = [arguments.program, "transcribe", *files, "--output_dir", folder]
    subprocess.run(command + [f"--{name}={value}" for name, value in flags.items()], check=True)
    return [json.loads(file.with_suffix(".json").read_text(encoding="utf-8")) for file in files]


def time_gap(ours: Row, theirs: Row, duration: float) -> float:
    """openai-whisper's times can lie past the end of the audio."""
    return float(max(abs(ours[edge] - min(theirs[edge], duration)) for edge in ("start", "end")))


def compare(name: Path, ours: Row, theirs: Row, duration: float) -> bool:
    same = 0
    gaps: list[float] = []
    for mine, other in zip(ours["segments"], theirs["segments"], strict=False):
        tolerance = WORD_TOLERANCE if other.get("words") else 0  # words move their segment's edges
        words = [[word["word"] for word in segment.get("words", [])] for segment in (mine, other)]
        if (
            mine["text"] != other["text"]
            or words[0] != words[1]
            or time_gap(mine, other, duration) > tolerance + ROUNDING
        ):
            break
        same += 1
        gaps += [time_gap(a, b, duration) for a, b in zip(mine.get("words", []), other.get("words", []), strict=True)]
    far = sum(gap > WORD_TOLERANCE + ROUNDING for gap in gaps)
    print(f"{name}: {duration:.0f} s, {same} of {len(theirs['segments'])} segments the same", end="")
    print(f"; {far} of {len(gaps)} words off by more than 40 ms, at most {max(gaps):.2f} s" if gaps else "")
    for side, result in (("openai-whisper", theirs), ("whisper_static", ours)):
        for segment in result["segments"][same : same + 1]:
            print(f"  {side} [{segment['start']:.2f}, {segment['end']:.2f}]{segment['text']}")
    return same == len(ours["segments"]) == len(theirs["segments"]) and far == 0


def parse_option(text: str) -> tuple[str, Any]:
    name, value = text.split("=", 1)
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", type=Path, nargs="+", help="recordings, or folders of them")
    parser.add_argument("--model", default="openai/whisper-tiny")
    parser.add_argument(
        "--set", type=parse_option, action="append", default=[], metavar="NAME=VALUE", help="an option for both sides"
    )
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--store", type=Path, help="a folder that keeps openai-whisper's results for the next run")
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).resolve().parents[1] / "build/bin/whisper_static"
    )
    arguments = parser.parse_args()
    options = dict(arguments.set)
    torch.set_num_threads(arguments.threads)
    transformers.logging.set_verbosity_error()

    recordings = [read_joined(path) for path in arguments.inputs]
    with tempfile.TemporaryDirectory() as folder:
        store = arguments.store or Path(folder)
        store.mkdir(parents=True, exist_ok=True)
        theirs = [stored_openai(store, arguments.model, audio, options) for audio in recordings]
        ours = transcribe_ours(arguments, recordings, options, Path(folder))
    durations = [len(audio) / SAMPLE_RATE for audio in recordings]
    verdicts = [compare(*case) for case in zip(arguments.inputs, ours, theirs, durations, strict=True)]
    if not all(verdicts):
        sys.exit("the results differ from openai-whisper's")


if __name__ == "__main__":
    main()
