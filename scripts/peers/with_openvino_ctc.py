"""wav2vec2 on OpenVINO, with a request for each stream."""

import queue
from pathlib import Path
from typing import Any

import numpy as np
import openvino

from peers.ctc import CtcPeer
from peers.job import Job
from peers.runtime import Samples
from peers.with_openvino import print_instruction_sets

__all__ = ["Peer", "print_instruction_sets"]


class Peer(CtcPeer):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.version: str = openvino.__version__.split("-")[0]
        precision = job.settings.precision
        properties: dict[str, object] = {"INFERENCE_NUM_THREADS": job.threads, "NUM_STREAMS": job.settings.streams}
        if precision in ("fp32", "bf16"):
            properties["INFERENCE_PRECISION_HINT"] = precision.replace("fp", "f")
            precision = "float"
        model = openvino.compile_model(Path(job.model) / f"{precision}.xml", "CPU", properties)
        self.idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for _ in range(job.settings.streams):
            self.idle.put(model.create_infer_request())

    def logits(self, samples: Samples) -> Samples:
        request = self.idle.get()
        try:
            request.start_async(samples, share_inputs=True)  # which runs it on a stream's own threads
            request.wait()
            return np.array(request.get_output_tensor().data)
        finally:
            self.idle.put(request)
