"""Writes the files in torch_files/ with torch and openai-whisper. Run it from anywhere, without arguments."""

import argparse
import dataclasses
import os
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from whisper.model import ModelDimensions, Whisper

FOLDER = Path(__file__).parent / "torch_files"


class Command:
    """Unpickling this would leave a file in the current folder."""

    def __reduce__(self) -> tuple[Any, ...]:
        return os.system, ("touch pickle-ran",)


def layouts() -> dict[str, Any]:
    """Every tensor but "integers" holds [[0, 1, 2], [3, 4, 5]]."""
    matrix = torch.arange(6.0).view(2, 3)
    shared = torch.arange(-4.0, 6.0)
    return OrderedDict(
        fp32=matrix,
        tied=matrix,
        fp16=matrix.half(),
        bf16=matrix.bfloat16(),
        transposed=matrix.t().contiguous().t(),
        offset=shared[4:].view(2, 3),
        parameter=torch.nn.Parameter(matrix.clone()),
        integers=matrix.long(),
        arguments=argparse.Namespace(rate=0.1, steps=2**40, seed=-(2**70), names=["a"], resume=None, fast=True),
        command=Command(),
    )


def openai_checkpoint() -> dict[str, Any]:
    """Each tensor repeats one stored number, its place in the state dict, which keeps the file small."""
    dims = ModelDimensions(80, 1500, 64, 1, 1, 51865, 448, 64, 1, 1)
    state = Whisper(dims).state_dict()
    places = torch.arange(len(state)).half()
    for place, name in zip(places, state, strict=True):
        state[name] = place.expand(state[name].shape)
    return {"dims": dataclasses.asdict(dims), "model_state_dict": state}


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    torch.save(layouts(), FOLDER / "layouts.bin")
    torch.save(layouts(), FOLDER / "protocol4.bin", pickle_protocol=4)
    torch.save({"second": torch.ones(2)}, FOLDER / "shard.bin")
    torch.save({"second": torch.ones(2)}, FOLDER / "legacy.bin", _use_new_zipfile_serialization=False)
    torch.save(openai_checkpoint(), FOLDER / "openai.pt")


if __name__ == "__main__":
    main()
