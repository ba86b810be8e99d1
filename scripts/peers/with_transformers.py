"""transformers on PyTorch, with its fused attention."""

from typing import Any

import torch
import transformers

from peers.audio import SAMPLE_RATE
from peers.job import PROMPT_TOKENS, Job
from peers.runtime import Samples


class Peer:
    def __init__(self, job: Job) -> None:
        self.version = f"{transformers.__version__} (torch {torch.__version__})"
        torch.set_num_threads(job.threads // job.settings.streams)
        self.dtype = {"bf16": torch.bfloat16, "fp32": torch.float32}[job.settings.precision]
        self.processor: Any = transformers.AutoProcessor.from_pretrained(job.model)
        self.model: Any = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(
            job.model, dtype=self.dtype, attn_implementation="sdpa"
        )
        self.options: dict[str, Any] = {"language": job.language, "task": "transcribe", "num_beams": job.beam_size}
        if job.whole_process:
            self.options |= {"return_timestamps": True}
        else:
            self.options |= {"max_new_tokens": job.max_length - PROMPT_TOKENS}

    def transcribe(self, clips: list[Samples]) -> list[str]:
        inputs = self.processor.feature_extractor(
            clips,
            sampling_rate=SAMPLE_RATE,
            truncation=False,
            padding="longest" if max(map(len, clips)) > 30 * SAMPLE_RATE else "max_length",
            return_attention_mask=True,
            return_tensors="pt",
        )
        with torch.inference_mode():
            tokens = self.model.generate(**inputs.to(self.dtype), **self.options)
        return list(self.processor.batch_decode(tokens, skip_special_tokens=True))


def print_instruction_sets(job: Job) -> None:
    print("ISA:", torch.backends.cpu.get_cpu_capability())
    torch.nn.Conv1d(80, 384, 3)(torch.zeros(2, 80, 3000))  # oneDNN logs its own
