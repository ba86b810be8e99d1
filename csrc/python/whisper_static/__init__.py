"""Fast speech recognition with Whisper and wav2vec2."""

from . import _libtorch  # noqa: F401  # before _core, which needs its libraries
from ._audio import Audio, File, load_audio
from ._core import AudioError, Score
from ._core import version as __version__
from ._datasets import Clip, Dataset
from ._evaluate import EvaluationError, evaluate
from ._generation import Generation
from ._job import BatchError, Job, Segment, Transcript, Word
from ._model import Model, Scorer, load_model

__all__ = [
    "Audio",
    "AudioError",
    "BatchError",
    "Clip",
    "Dataset",
    "EvaluationError",
    "File",
    "Generation",
    "Job",
    "Model",
    "Score",
    "Scorer",
    "Segment",
    "Transcript",
    "Word",
    "__version__",
    "evaluate",
    "load_audio",
    "load_model",
]
