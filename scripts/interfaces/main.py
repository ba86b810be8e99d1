"""Times the same work through the command, C++, Python and HTTP."""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import wave
from functools import partial
from pathlib import Path

import numpy as np
import whisper_static

from interfaces.callers import CALLERS, Feature, by_http, command_line, seconds_of

RATE = 16000
CTC_MODEL = "facebook/wav2vec2-base-960h"
IN_PYTHON = """
import pathlib, sys, whisper_static
whisper_static.load_model(sys.argv[1]).transcribe(sorted(pathlib.Path(sys.argv[2]).iterdir()))
"""


def write_speech(dataset: str, seconds: float, file: Path) -> Path:
    """The clips end to end, and from the start again if they run out. Returns a file with what is said."""
    parts, texts, length = [], [], 0
    for clip in itertools.cycle(whisper_static.Dataset(dataset)):
        parts.append(whisper_static.load_audio(clip.audio_filepath))
        texts.append(clip.text)
        length += len(parts[-1])
        if length >= seconds * RATE:
            break
    samples = np.concatenate(parts)
    if len(parts) == 1:  # from the middle, where there is speech
        samples = samples[length // 2 :][: int(seconds * RATE)]
        texts = [whisper_static.load_model(CTC_MODEL).transcribe(samples)["text"]]
    with wave.open(str(file), "wb") as output:
        output.setparams((1, 2, RATE, 0, "NONE", ""))
        output.writeframes((samples * 32767).astype("<i2").tobytes())
    file.with_suffix(".txt").write_text("\n".join(texts))
    return file.with_suffix(".txt")


def features(model: str, text: Path) -> list[Feature]:
    words = {"response_format": "verbose_json", "timestamp_granularities[]": "word"}
    return [
        Feature("Greedy", model, form={}),
        Feature("Word times", model, {"word_timestamps": True}, words),
        Feature("Beam 5", model, {"beam_size": 5, "best_of": 5}, {}),
        Feature("Chunked", model, {"chunked": True}),
        Feature("generate", model, {"num_beams": 1}),
        Feature("wav2vec2", CTC_MODEL, form={}),
        Feature("Alignment", CTC_MODEL, text=text),
    ]


def compare_features(dataset: str, model: str, seconds: float, rounds: int, folder: Path) -> None:
    warm_up, audio = folder / "warm-up.wav", folder / "audio.wav"
    write_speech(dataset, 1, warm_up)
    text = write_speech(dataset, seconds, audio)
    print(f"| {seconds:g} s of audio, in seconds | {' | '.join(CALLERS)} |\n{'|---' * (len(CALLERS) + 1)}|")
    for feature in features(model, text):
        cells = []
        for caller in CALLERS.values():
            if caller is by_http and feature.form is None:
                cells.append("")
                continue
            with caller(feature) as call:
                if not feature.text:  # whose text fits no other audio
                    call(warm_up)
                cells.append(f"{statistics.median(call(audio) for _ in range(rounds)):.3g}")
        print(f"| {feature.name} | {' | '.join(cells)} |", flush=True)


def compare_throughput(clips: Path, model: str, rounds: int, folder: Path) -> None:
    """Whole processes, in turn."""
    lines = [command_line(Feature("", model), clips, folder), [sys.executable, "-c", IN_PYTHON, model, str(clips)]]
    ratios = []
    for _ in range(rounds):
        command, python = (seconds_of(partial(subprocess.run, line, check=True, capture_output=True)) for line in lines)
        ratios.append(command / python)
        print(f"seconds: command {command:.2f}, Python {python:.2f}", flush=True)
    print(f"Python has {statistics.median(ratios):.1%} of the command's throughput, at the median")


def main() -> None:
    parser = argparse.ArgumentParser(prog="compare_interfaces", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    each = commands.add_parser("features", help="each feature through each interface, on one recording")
    each.add_argument("dataset", help="English clips, each a file, to make the recording from")
    each.add_argument("--seconds", type=float, default=1)
    many = commands.add_parser("throughput", help="a folder of clips through the command and Python")
    many.add_argument("clips", type=Path)
    for command in each, many:
        command.add_argument("--model", default="small")
        command.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.command == "features":
            compare_features(given.dataset, given.model, given.seconds, given.rounds, Path(folder))
        else:
            compare_throughput(given.clips, given.model, given.rounds, Path(folder))


if __name__ == "__main__":
    main()
