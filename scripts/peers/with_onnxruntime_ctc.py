"""wav2vec2 on ONNX Runtime. The streams share one session."""

from pathlib import Path

import numpy as np
import onnxruntime

from peers.ctc import CtcPeer
from peers.job import Job
from peers.runtime import Samples


class Peer(CtcPeer):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.version: str = onnxruntime.__version__
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = job.threads // job.settings.streams
        self.session = onnxruntime.InferenceSession(Path(job.model) / f"{job.settings.precision}.onnx", options)

    def logits(self, samples: Samples) -> Samples:
        return np.asarray(self.session.run(None, {"samples": samples})[0])


def print_instruction_sets(job: Job) -> None:
    """It has no switch that caps them, and does not name them."""
