"""A feature, and each way to call it. A caller gives the seconds that a file takes, with all else made ready before."""

import contextlib
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import whisper_static
from serving.process import Server, form

PROGRAMS = Path(os.environ["WS_PROGRAMS"])
Caller = Callable[[Path], float]


@dataclass(frozen=True)
class Feature:
    name: str
    model: str
    options: dict[str, Any] = field(default_factory=dict)
    form: dict[str, str] | None = None  # None if the server lacks it
    text: Path | None = None  # to align

    def flags(self, prefix: str) -> list[str]:
        return [word for name, value in self.options.items() for word in (prefix + name, str(value))]


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def command_line(feature: Feature, audio: Path, output: Path) -> list[str]:
    words = [str(PROGRAMS / "whisper_static"), "align" if feature.text else "transcribe", str(audio)]
    words += [str(feature.text)] if feature.text else ["--verbose", "False"]
    if not feature.text and "num_beams" not in feature.options:
        words += ["--beam_size", "None", "--best_of", "None"]  # the defaults of the other three
    return [*words, "--model", feature.model, "-f", "json", "-o", str(output), *feature.flags("--")]


@contextlib.contextmanager
def by_command(feature: Feature) -> Iterator[Caller]:
    """The only one whose time includes its start."""
    yield lambda file: seconds_of(
        lambda: subprocess.run(command_line(feature, file, file.parent), check=True, capture_output=True)
    )


@contextlib.contextmanager
def by_cpp(feature: Feature) -> Iterator[Caller]:
    words = [str(PROGRAMS / "whisper_static_api_latency"), feature.model, *feature.flags("")]
    words += ["text", str(feature.text)] if feature.text else []
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as program:

        def call(file: Path) -> float:
            assert program.stdout
            print(file, file=program.stdin)
            return float(program.stdout.readline()) / 1000

        yield call


@contextlib.contextmanager
def by_python(feature: Feature) -> Iterator[Caller]:
    with whisper_static.load_model(feature.model) as model:

        def call(file: Path) -> object:
            if feature.text:
                return model.align(file, feature.text.read_text())
            if "num_beams" in feature.options:
                return model.generate(file, **feature.options)
            return model.transcribe(file, **feature.options)

        yield lambda file: seconds_of(lambda: call(file))


@contextlib.contextmanager
def by_http(feature: Feature) -> Iterator[Caller]:
    beams = ["--beam-size", str(feature.options.get("beam_size", 1))]
    with Server(PROGRAMS / "whisper_static", ["--model", feature.model, *beams]) as server:

        def call(file: Path) -> float:
            body = form(file.read_bytes(), **feature.form or {})
            return seconds_of(lambda: server.transcribe(body))

        yield call


CALLERS = {"Command": by_command, "C++": by_cpp, "Python": by_python, "HTTP": by_http}
