"""OpenVINO GenAI. Its pipeline takes one clip a call, so a stream is a pipeline of its own."""

import queue
from pathlib import Path
from typing import Any

import openvino
import openvino_genai

from peers.job import PROMPT_TOKENS, Job, Settings
from peers.runtime import Samples


class Peer:
    def __init__(self, job: Job) -> None:
        if job.settings != Settings("int8", streams=job.settings.streams):
            raise SystemExit("OpenVINO's only setting is the number of streams")
        self.version: str = openvino_genai.__version__.split("-")[0]
        self.options: dict[str, Any] = {"language": f"<|{job.language}|>", "task": "transcribe"}
        if job.whole_process:
            self.options |= {"return_timestamps": True, "num_beams": job.beam_size}
        else:
            self.options |= {"max_new_tokens": job.max_length - PROMPT_TOKENS}
        properties = {
            "INFERENCE_NUM_THREADS": job.threads // job.settings.streams,
            "ENABLE_CPU_PINNING": job.settings.streams == 1,  # several pipelines would pin to the same cores
            # A compiled model is only right for the instructions that it was compiled with.
            "CACHE_DIR": str(Path(job.model) / f"compiled-{'-'.join(capabilities())}"),
        }
        self.idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for _ in range(job.settings.streams):
            self.idle.put(openvino_genai.WhisperPipeline(job.model, "CPU", **properties))

    def transcribe(self, clips: list[Samples]) -> list[str]:
        pipeline = self.idle.get()
        try:
            return [pipeline.generate(clip.tolist(), **self.options).texts[0] for clip in clips]
        finally:
            self.idle.put(pipeline)


def capabilities() -> list[str]:
    return list(openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES"))


def print_instruction_sets(job: Job) -> None:
    """The kernel that it picks for a product."""
    import openvino.opset13 as ops

    matrix = ops.parameter([256, 256], openvino.Type.f32)
    compiled = openvino.compile_model(openvino.Model([ops.matmul(matrix, matrix, False, False)], [matrix]), "CPU")
    kernels = {op.get_rt_info()["primitiveType"].astype(str) for op in compiled.get_runtime_model().get_ops()}
    print("ISA:", *sorted(kernel for kernel in kernels if "gemm" in kernel))
