"""Converts a wav2vec2 checkpoint for one peer, in each precision that the peer may be asked for."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nncf
import openvino
import torch
import transformers

from peers.audio import SAMPLE_RATE
from peers.ctc import normalized
from peers.runtime import Samples

# With int8 activations in these too, OpenVINO is a tenth faster and makes eight times the errors.
SPARED = [r".*conv_layers\.[0-2]\.conv.*", ".*pos_conv_embed.*", ".*output_dense.*"]


def load(checkpoint: Path, folder: Path) -> Any:
    shutil.copy(checkpoint / "vocab.json", folder)
    model = transformers.AutoModelForCTC.from_pretrained(checkpoint, attn_implementation="sdpa")
    torch.nn.utils.parametrize.remove_parametrizations(model.wav2vec2.encoder.pos_conv_embed.conv, "weight")
    return model


def for_onnxruntime(checkpoint: Path, folder: Path) -> None:
    """int8 covers the linear layers, as is usual for this model."""
    from onnxruntime.quantization import quantize_dynamic

    torch.onnx.export(
        load(checkpoint, folder),
        (torch.zeros(1, SAMPLE_RATE),),
        folder / "fp32.onnx",
        input_names=["samples"],
        output_names=["logits"],
        dynamic_axes={"samples": {1: "length"}, "logits": {1: "frames"}},
        dynamo=False,
    )
    quantize_dynamic(folder / "fp32.onnx", folder / "int8.onnx", op_types_to_quantize=["MatMul"], per_channel=True)


def for_openvino(checkpoint: Path, folder: Path, calibration: Sequence[Samples]) -> None:
    floats = openvino.convert_model(load(checkpoint, folder), example_input=torch.zeros(1, SAMPLE_RATE), input=[1, -1])
    openvino.save_model(floats, folder / "float.xml", compress_to_fp16=False)
    model = nncf.quantize(
        openvino.Core().read_model(folder / "float.xml"),
        nncf.Dataset([normalized(clip) for clip in calibration]),
        subset_size=len(calibration),
        model_type=nncf.ModelType.TRANSFORMER,
        ignored_scope=nncf.IgnoredScope(patterns=SPARED),
    )
    openvino.save_model(model, folder / "int8.xml", compress_to_fp16=False)
