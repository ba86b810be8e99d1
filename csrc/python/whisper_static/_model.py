"""A loaded model, with the calls of openai-whisper and transformers."""

import weakref
from typing import Any, Literal, Self, TypeVar, Unpack, overload

from . import _core
from ._audio import Audio, StrPath, to_input
from ._generation import Generation, drop_prompt_ids, is_batch, join_batch, split_batch, split_options
from ._job import Job, Transcript, finish, finish_all
from ._options import EvaluateOptions, GenerateOptions, ModelOptions, Task, TranscribeOptions, fill, from_openai

_Options = _core.TranscribeOptions | _core.GenerateOptions | _core.AlignOptions | _core.EvaluateOptions
_Struct = TypeVar("_Struct", bound=_Options)


class Model:
    """Threads may share it, and their work then shares its batch."""

    def __init__(self, options: _core.ModelOptions) -> None:
        self._transcriber = _core.Transcriber(options)
        self._close = weakref.finalize(self, self._transcriber.close)  # also at exit, while LibTorch is still whole

    @overload
    def transcribe(
        self, audio: Audio, *, verbose: bool | None = None, **options: Unpack[TranscribeOptions]
    ) -> Transcript: ...

    @overload
    def transcribe(
        self, audio: list[Any] | tuple[Audio, ...], *, verbose: bool | None = None, **options: Unpack[TranscribeOptions]
    ) -> list[Transcript]: ...

    def transcribe(
        self,
        audio: Audio | list[Any] | tuple[Audio, ...],
        *,
        verbose: bool | None = None,
        **options: Unpack[TranscribeOptions],
    ) -> Transcript | list[Transcript]:
        """openai-whisper's transcribe(). A list of inputs is decoded side by side, and gives a list."""
        struct = self._checked(fill(_core.TranscribeOptions(), from_openai(options)))
        outcome = _print_segments if verbose else Job.result
        if isinstance(audio, list | tuple):
            return finish_all((self._submit(item, struct) for item in audio), outcome)
        return finish(self._submit(audio, struct), outcome)

    def submit(self, audio: Audio, **options: Unpack[TranscribeOptions]) -> Job:
        """As transcribe(), without waiting."""
        return self._submit(audio, self._checked(fill(_core.TranscribeOptions(), from_openai(options))))

    def submit_evaluation(self, audio: Audio, **options: Unpack[EvaluateOptions]) -> Job:
        """Decodes a clip as whisper_static_eval does, without waiting."""
        return self._submit(audio, self._checked(fill(_core.EvaluateOptions(), options)))

    @overload
    def generate(
        self,
        input_features: Any,
        *,
        attention_mask: Any = None,
        return_dict_in_generate: Literal[True],
        **options: Unpack[GenerateOptions],
    ) -> Generation: ...

    @overload
    def generate(
        self,
        input_features: Any,
        *,
        attention_mask: Any = None,
        return_dict_in_generate: bool = False,
        **options: Unpack[GenerateOptions],
    ) -> Any: ...

    def generate(
        self,
        input_features: Any,
        *,
        attention_mask: Any = None,
        return_dict_in_generate: bool = False,
        **options: Unpack[GenerateOptions],
    ) -> Any:
        """transformers' generate(), on features of [batch, mel bins, frames] or on any audio. Returns token ids."""
        has_logits = options.get("output_logits", False)
        if has_logits and not return_dict_in_generate:
            raise ValueError("output_logits needs return_dict_in_generate=True")
        items = split_batch(input_features, attention_mask)
        structs = [self._checked(struct) for struct in split_options(options, len(items))]
        jobs = (self._submit(item, struct, self.mel_bins) for item, struct in zip(items, structs, strict=True))
        results = finish_all(jobs, Job.details) if is_batch(input_features) else [finish(next(jobs), Job.details)]
        if not return_dict_in_generate:
            for result, struct in zip(results, structs, strict=True):
                drop_prompt_ids(result, struct)
        generation = join_batch(results, self._transcriber.end_token, has_logits, input_features)
        return generation if return_dict_in_generate else generation.sequences

    def align(self, audio: Audio, text: str, language: str | None = None) -> Transcript:
        """Times the words of a known text. It needs a wav2vec2 model."""
        return finish(self._submit(audio, fill(_core.AlignOptions(), {"text": text, "language": language})), Job.result)

    @property
    def languages(self) -> list[str]:
        """Codes; none for wav2vec2."""
        return self._transcriber.languages

    @property
    def is_multilingual(self) -> bool:
        return len(self.languages) > 1

    @property
    def device(self) -> str:
        """cpu or cuda."""
        return self.description.partition(",")[0]

    @property
    def mel_bins(self) -> int:
        """0 for wav2vec2."""
        return self._transcriber.mel_bins

    @property
    def description(self) -> str:
        """The device, the precision and the padding, as they were decided."""
        return self._transcriber.description

    @property
    def has_failed(self) -> bool:
        """Whether the device has failed, so that every item ends with that error."""
        return self._transcriber.has_failed

    def close(self) -> None:
        """Cancels what is unfinished, and frees the memory."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _checked(self, options: _Struct) -> _Struct:
        try:
            self._transcriber.check(options)
        except ValueError as error:
            if str(error).startswith(("beam_size must", "best_of must", "num_beams must")):
                error.add_note("load_model(..., max_beams=N) allows more")
            raise
        return options

    def _submit(self, audio: Audio, options: _Options, mel_bins: int = 0) -> Job:
        return Job(self._transcriber.submit(to_input(audio, mel_bins), options), self)


class Scorer:
    """Counts errors as whisper_static_eval does, with the model's English spellings."""

    def __init__(self, model: Model, normalizer: str = "auto", task: Task = "transcribe") -> None:
        self._scorer = _core.Scorer(model._transcriber, normalizer, task)

    def score(self, reference: str, transcript: str, language: str) -> _core.Score:
        return self._scorer.score(reference, transcript, language)


def load_model(
    name: StrPath = "turbo",
    device: object = None,
    download_root: StrPath | None = None,
    in_memory: bool = False,
    **options: Unpack[ModelOptions],
) -> Model:
    """openai-whisper's load_model(), for any name, folder or file that --model takes. `in_memory` has no effect."""
    where = None if device is None else str(device).removesuffix(":0")
    return Model(fill(_core.ModelOptions(), {"model": name, "device": where, "model_dir": download_root, **options}))


def _print_segments(job: Job) -> Transcript:
    for segment in job:
        print(f"[{_clock(segment['start'])} --> {_clock(segment['end'])}] {segment['text']}", flush=True)
    return job.result()


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return (f"{minutes // 60:02}:" if minutes >= 60 else "") + f"{minutes % 60:02}:{milliseconds / 1000:06.3f}"
