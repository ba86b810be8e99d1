"""Measures whisper-static beside other runtimes, on the same cores, clips and decoding settings.

Each finished run is kept in the output folder, and the table and chart there cover all of them, so lines and peers
can be run a few at a time. docs/peers.md describes the lines and each peer's settings.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from peers.chart import chart
from peers.job import Failed
from peers.lines import LINES
from peers.process import pin_to_physical_cores
from peers.results import gather, write_atomically
from peers.runner import Runner
from peers.scoring import word_error_rate
from peers.sides import OURS, PEERS, Ours, PythonPeer, Side, WhisperCpp
from peers.table import markdown

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = Path(sys.prefix)
EXAMPLES = """examples:
  scripts/compare_peers --speech speech --lines hindi --clips 32
  scripts/compare_peers --speech speech --lines tiny,base --sides whisper-static,openvino
  scripts/compare_peers --report
"""


def names_from(known: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(name.strip() for name in text.split(",")))
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return names

    return parse


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/compare_peers", None, __doc__, EXAMPLES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, sides = parser.add_argument, (OURS, *PEERS)
    add("--speech", type=Path, metavar="DIR", help="holds common_voice/hi, common_voice/en and LibriSpeech")
    add("--lines", type=names_from(LINES), default=list(LINES), help=f"default: all of {', '.join(LINES)}")
    add("--sides", type=names_from(sides), default=sides, help=f"default: all of {', '.join(sides)}")
    add("--clips", type=positive, metavar="N", help="in place of each line's own number")
    add("--beam-size", type=positive, metavar="N", help="for the lines that time a whole process")
    add("--avx2", action="store_true", help="cap every side's instruction set")
    add("--output", type=Path, default=ROOT / "build-peers", metavar="DIR", help="default: build-peers")
    add("--prepare", action="store_true", help="only convert models and fill caches")
    add("--report", action="store_true", help="only write the table and chart of the runs so far")
    add("--chart", type=names_from(LINES), default=list(LINES), metavar="LINES", help="the lines to draw")
    add("--harness", type=Path, default=ROOT / "build/bin/whisper_static_eval", metavar="PROGRAM", help="our build")
    add("--whisper-cli", type=Path, default=ENVIRONMENT / "bin/whisper-cli", metavar="PROGRAM", help="whisper.cpp's")
    add = parser.add_argument_group("to try other settings for the peers").add_argument
    add("--precision", metavar="NAME", help="in the peer's own spelling")
    add("--batch", type=positive, metavar="N")
    add("--streams", type=positive, metavar="N", help="calls in flight, which share out the cores")
    add("--flash-attention", action=argparse.BooleanOptionalAction, help="for whisper.cpp")
    options = parser.parse_args(arguments)
    if not options.report and not (options.speech and options.speech.is_dir()):
        parser.error("--speech must name a folder")
    return options


def run_lines(options: argparse.Namespace) -> list[str]:
    """Returns what failed."""
    sides: dict[str, Side] = {
        OURS: Ours(options.harness.absolute()),
        "openvino": PythonPeer("with_openvino"),
        "faster-whisper": PythonPeer("with_faster_whisper"),
        "whisper.cpp": WhisperCpp(options.whisper_cli.absolute()),
        "onnxruntime": PythonPeer("with_onnxruntime"),
        "transformers": PythonPeer("with_transformers"),
    }
    overrides = {key: vars(options)[key] for key in ("precision", "batch", "streams", "flash_attention")}
    runner = Runner(
        {name: sides[name] for name in options.sides},
        options.speech,
        ENVIRONMENT.with_name("peers-cache"),
        options.output,
        pin_to_physical_cores(),
        options.avx2,
        {key: value for key, value in overrides.items() if value is not None},
    )
    (options.output / "runs").mkdir(parents=True, exist_ok=True)
    for name in options.lines:
        line = replace(LINES[name], clips=options.clips or LINES[name].clips)
        if line.whole_process and options.beam_size:
            line = replace(line, beam_size=options.beam_size)
        runner.run_line(name, line, timed=not options.prepare)
    return runner.failures


def report(folder: Path, drawn: Sequence[str]) -> None:
    comparisons = gather(folder, word_error_rate)
    write_atomically(folder / "peers.json", json.dumps([asdict(one) for one in comparisons], indent=1) + "\n")
    write_atomically(folder / "peers.md", markdown(comparisons))
    panels = [one for one in comparisons if one.work.line in drawn]
    if not panels:
        raise Failed(f"{folder} has no run of the lines to draw")
    write_atomically(folder / "peers.svg", chart(panels))
    print(f"Wrote peers.md, peers.svg and peers.json in {folder}")


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse_options(arguments)
    try:
        failures = [] if options.report else run_lines(options)
        if not options.prepare:
            report(options.output, options.chart)
        if failures:
            raise Failed(f"these failed, so the table lacks them or shows earlier ones: {', '.join(failures)}")
    except (Failed, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
