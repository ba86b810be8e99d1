"""wav2vec2 in transformers, with PyTorch's fused attention. int8 is PyTorch's dynamic quantisation."""

from typing import Any

import numpy as np
import torch
import transformers

from peers.ctc import CtcPeer
from peers.job import Job
from peers.runtime import Samples
from peers.with_transformers import print_instruction_sets

__all__ = ["Peer", "print_instruction_sets"]


class Peer(CtcPeer):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.version = f"{transformers.__version__} (torch {torch.__version__})"
        torch.set_num_threads(job.threads // job.settings.streams)
        self.dtype = {"bf16": torch.bfloat16, "fp32": torch.float32, "int8": torch.float32}[job.settings.precision]
        self.model: Any = transformers.AutoModelForCTC.from_pretrained(
            job.model, dtype=self.dtype, attn_implementation="sdpa"
        )
        if job.settings.precision == "int8":
            torch.ao.quantization.quantize_dynamic(self.model, {torch.nn.Linear}, inplace=True)

    def logits(self, samples: Samples) -> Samples:
        with torch.inference_mode():
            return np.asarray(self.model(torch.from_numpy(samples).to(self.dtype)).logits.float())
