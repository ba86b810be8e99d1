"""Writes a transformers checkpoint as the fp16 file that whisper.cpp loads.

The file is little-endian: a magic number, eleven sizes, the mel filters, the text tokens' bytes, and then each tensor
under its openai-whisper name.
"""

import struct
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import numpy.typing as npt

Array = npt.NDArray[Any]

MAGIC = b"lmgg"
SIZES = (
    *("vocab_size", "max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers"),
    *("max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers", "num_mel_bins"),
)
FLOAT32, FLOAT16 = 0, 1

# Applied in order.
RENAMES = {
    "model.": "",
    "layers": "blocks",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "final_layer_norm": "mlp_ln",
    "_layer_norm": "_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "layer_norm": "ln",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}

# GPT-2's vocabulary spells a printable byte as itself, and the others as the code points from 256 on.
HIDDEN_BYTES = [byte for byte in range(256) if byte == 32 or not chr(byte).isprintable()]


def token_bytes(token: str) -> bytes:
    return bytes(point if point < 256 else HIDDEN_BYTES[point - 256] for point in map(ord, token))


def tensor_name(name: str) -> str:
    for old, new in RENAMES.items():
        name = name.replace(old, new)
    return name


def integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def write_tensor(file: BinaryIO, name: str, values: Array) -> None:
    half = values.ndim > 1 and not name.endswith("positional_embedding")
    if ".conv" in name and values.ndim == 1:
        values = values[:, None]
    file.write(integers(values.ndim, len(name), FLOAT16 if half else FLOAT32, *reversed(values.shape)))
    file.write(name.encode() + values.astype("<f2" if half else "<f4").tobytes())


def write(
    file: BinaryIO,
    config: Mapping[str, Any],
    mel_filters: Array,  # [mel bins, frequencies]
    vocabulary: Mapping[str, int],
    tensors: Iterable[tuple[str, Array]],
) -> None:
    file.write(MAGIC + integers(*(config[size] for size in SIZES), FLOAT16))
    file.write(integers(*mel_filters.shape) + mel_filters.astype("<f4").tobytes())
    file.write(integers(len(vocabulary)))
    for token in map(token_bytes, sorted(vocabulary, key=vocabulary.__getitem__)):
        file.write(integers(len(token)) + token)
    for name, values in tensors:
        if name.startswith("model."):  # the output projection is the token embedding
            write_tensor(file, tensor_name(name), values)
