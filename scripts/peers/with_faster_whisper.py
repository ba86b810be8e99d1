"""faster-whisper, on CTranslate2."""

import logging

import ctranslate2
import faster_whisper
import numpy as np
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer

from peers.audio import SAMPLE_RATE
from peers.job import PROMPT_TOKENS, Job
from peers.runtime import Samples


class Peer:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.version = f"{faster_whisper.__version__} (CTranslate2 {ctranslate2.__version__})"
        self.model = faster_whisper.WhisperModel(
            job.model,
            device="cpu",
            compute_type=job.settings.precision,
            cpu_threads=job.threads // job.settings.streams,
            num_workers=job.settings.streams,
        )
        self.tokenizer = Tokenizer(self.model.hf_tokenizer, True, task="transcribe", language=job.language)

    def transcribe(self, clips: list[Samples]) -> list[str]:
        return [self.whole_file(clip) for clip in clips] if self.job.whole_process else self.windows(clips)

    def whole_file(self, clip: Samples) -> str:
        options = {"language": self.job.language, "beam_size": self.job.beam_size, "without_timestamps": False}
        if self.job.chunked:
            pipeline = faster_whisper.BatchedInferencePipeline(self.model)
            segments, _ = pipeline.transcribe(clip, batch_size=self.job.settings.batch, **options)
        else:
            segments, _ = self.model.transcribe(clip, **options)
        return "".join(segment.text for segment in segments)

    def windows(self, clips: list[Samples]) -> list[str]:
        """What its batched pipeline does with one file's chunks."""
        features = np.stack([pad_or_trim(self.model.feature_extractor(clip)[..., :-1]) for clip in clips])
        results = self.model.model.generate(
            self.model.encode(features),
            [self.model.get_prompt(self.tokenizer, [], without_timestamps=True)] * len(clips),
            beam_size=1,
            max_length=min(2 * (self.job.max_length - PROMPT_TOKENS), self.model.max_length),  # it generates half
        )
        return [self.tokenizer.decode(result.sequences_ids[0]) for result in results]


def print_instruction_sets(job: Job) -> None:
    """It logs its own on loading a model, and oneDNN does so at the first product."""
    ctranslate2.set_log_level(logging.INFO)
    model = Peer(job).model
    model.encode(model.feature_extractor(np.zeros(SAMPLE_RATE, np.float32)))
