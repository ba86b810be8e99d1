"""The comparisons as Markdown: a summary against the best peer of each line, then every run."""

from collections.abc import Iterable, Sequence

from peers.job import Json
from peers.lines import LINES, Figure
from peers.results import Comparison
from peers.sides import OURS

NAMES = {"openvino": "OpenVINO", "onnxruntime": "ONNX Runtime"}
UNITS: dict[Figure, str] = {"samples_per_second": "samples/s", "latency_ms": "ms", "seconds": "s", "peak_mb": "MB"}


def side_name(side: str) -> str:
    return NAMES.get(side, side)


def amount(side: Json, figure: Figure) -> str:
    value = side[figure]
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f} {UNITS[figure]}"


def error_rate(side: Json) -> str:
    calm = side["wer_without_loops"]
    return f"{side['wer']:.1f}" + ("" if calm in (None, side["wer"]) else f" ({calm:.1f})")


def describe(side: str, run: Json) -> str:
    settings = run["settings"]
    parts = [settings["precision"]]
    parts += [f"batch {settings['batch']}"] if settings["batch"] > 1 and side != OURS else []
    parts += [f"{settings['streams']} streams"] if settings["streams"] > 1 else []
    parts += [] if settings["flash_attention"] else ["no flash attention"]
    if side == "whisper.cpp":  # its speed is decided when it is compiled
        parts += [f"built for {name}" for name in ("AVX512", "AVX2", "SSE3") if name in run["instruction_sets"]][:1]
    return ", ".join(parts)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def summary(comparisons: Sequence[Comparison]) -> str:
    rows = []
    for one in comparisons:
        for figure in LINES[one.work.line].figures:
            peer, advantage = one.best_peer(figure), one.advantage(figure)
            if peer and advantage:
                ours, theirs = one.sides[OURS], one.sides[peer]
                cells = [amount(ours, figure), f"{amount(theirs, figure)}, {side_name(peer)}", f"**{advantage:.2f}×**"]
                if figure == "peak_mb":
                    rows.append(["The same, peak memory", *cells, "", ""])
                else:
                    rows.append([one.work.title, *cells, error_rate(ours), error_rate(theirs)])
    return table(["Work", OURS, "Best peer", "Advantage", "Our WER (%)", "Its WER (%)"], rows)


def details(comparisons: Sequence[Comparison]) -> str:
    rows = []
    for one in comparisons:
        title = f"{one.work.title}, {one.audio_seconds:,.0f} s"
        for name, side in one.sides.items():
            speed, memory = amount(side, LINES[one.work.line].figures[0]), amount(side, "peak_mb")
            settings = describe(name, side)
            rows.append([title, side_name(name), settings, speed, memory, error_rate(side), side["loops"]])
            title = ""
    return table(["Work", "Runtime", "Settings", "Speed", "Peak memory", "WER (%)", "Loops"], rows)


def markdown(comparisons: Sequence[Comparison]) -> str:
    machines = "; ".join(sorted({one.machine for one in comparisons}))
    builds = {
        f"{side_name(name)} {side['version']}"
        for one in comparisons
        for name, side in one.sides.items()
        if side["version"]
    }
    note = (
        "whisper-small unless a line names another model. The WER in brackets leaves out clips on which any side loops."
    )
    return f"{summary(comparisons)}\n\n{details(comparisons)}\n\n{note}\n{machines}. {'; '.join(sorted(builds))}.\n"
