"""Converts a hub checkpoint for one peer: python -m peers.convert PEER MODEL FOLDER."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import ctranslate2.converters
import huggingface_hub
import nncf
import openvino
import safetensors.numpy
import transformers

from peers import audio, convert_ctc, ggml
from peers.runtime import Samples, as_samples

PROGRAMS = Path(sys.prefix) / "bin"
# Synthetic speech that no line is scored on.
CALIBRATION_CLIPS = sorted((Path(__file__).parents[2] / "csrc" / "datasets" / "demo").glob("*.opus"))


def calibration_clips(count: int) -> list[Samples]:
    return [as_samples(audio.decode(clip)) for clip in CALIBRATION_CLIPS[:count]]


def export_to_openvino(checkpoint: Path, folder: Path) -> None:
    from optimum.exporters.openvino import main_export
    from optimum.intel import OVConfig

    task = "automatic-speech-recognition-with-past"
    main_export(str(checkpoint), folder, task=task, ov_config=OVConfig(dtype="fp16"), convert_tokenizer=True)


def quantize_for_openvino(floats: Path, folder: Path) -> None:
    """int8 weights, and an encoder whose activations are int8 too."""
    core = openvino.Core()
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(floats)
    is_large = json.loads((floats / "config.json").read_bytes())["d_model"] > 1024  # twelve would take too long
    clips = calibration_clips(4 if is_large else 12)
    features = extractor(clips, sampling_rate=audio.SAMPLE_RATE, return_tensors="np").input_features
    encoder = nncf.quantize(
        core.read_model(floats / "openvino_encoder_model.xml"),
        nncf.Dataset([one[None] for one in features]),
        subset_size=len(features),
        model_type=nncf.ModelType.TRANSFORMER,
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(matmul=0.8)
        ),
    )
    decoder = nncf.compress_weights(core.read_model(floats / "openvino_decoder_model.xml"))
    shutil.copytree(floats, folder, ignore=shutil.ignore_patterns("openvino_??coder_model.*"), dirs_exist_ok=True)
    openvino.save_model(encoder, folder / "openvino_encoder_model.xml", compress_to_fp16=False)
    openvino.save_model(decoder, folder / "openvino_decoder_model.xml", compress_to_fp16=False)


def for_openvino(checkpoint: Path, folder: Path) -> None:
    with ProcessPoolExecutor(1) as process:  # the exporter never gives its gigabytes back
        process.submit(export_to_openvino, checkpoint, folder / "fp16").result()
    quantize_for_openvino(folder / "fp16", folder)
    shutil.rmtree(folder / "fp16")


def for_faster_whisper(checkpoint: Path, folder: Path) -> None:
    converter = ctranslate2.converters.TransformersConverter(
        str(checkpoint), copy_files=["tokenizer.json", "preprocessor_config.json"]
    )
    converter.convert(str(folder), quantization="int8", force=True)


def for_whisper_cpp(checkpoint: Path, folder: Path) -> None:
    with (folder / "f16.bin").open("wb") as file:
        ggml.write(
            file,
            json.loads((checkpoint / "config.json").read_bytes()),
            transformers.WhisperFeatureExtractor.from_pretrained(checkpoint).mel_filters.T,
            json.loads((checkpoint / "vocab.json").read_bytes()),
            safetensors.numpy.load_file(checkpoint / "model.safetensors").items(),
        )
    for kind in ("q8_0", "q4_0"):
        subprocess.run([PROGRAMS / "whisper-quantize", folder / "f16.bin", folder / f"{kind}.bin", kind], check=True)


def for_transformers(checkpoint: Path, folder: Path) -> None:
    for file in checkpoint.iterdir():
        (folder / file.name).symlink_to(file)


CONVERTERS: dict[str, Callable[[Path, Path], None]] = {
    "openvino": for_openvino,
    "faster-whisper": for_faster_whisper,
    "whisper.cpp": for_whisper_cpp,
    "transformers": for_transformers,
}
CTC_CONVERTERS: dict[str, Callable[[Path, Path], None]] = {
    "openvino": lambda checkpoint, folder: convert_ctc.for_openvino(checkpoint, folder, calibration_clips(12)),
    "onnxruntime": convert_ctc.for_onnxruntime,
    "transformers": for_transformers,
}

if __name__ == "__main__":
    peer, model, destination = sys.argv[1:]
    files = ["*.json", "merges.txt", "model.safetensors"]
    snapshot = Path(huggingface_hub.snapshot_download(model, allow_patterns=files))
    is_ctc = json.loads((snapshot / "config.json").read_bytes())["model_type"] == "wav2vec2"
    (CTC_CONVERTERS if is_ctc else CONVERTERS)[peer](snapshot, Path(destination))
