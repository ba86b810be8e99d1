"""The comparisons as an SVG bar chart. Longer is faster in every panel, and the fastest peer is 1."""

from collections.abc import Sequence
from html import escape

from peers.lines import LINES
from peers.results import Comparison
from peers.sides import OURS
from peers.table import amount, error_rate, side_name

WIDTH, MARGIN, ROW, GAP = 820, 20, 20, 12
BARS_LEFT, BARS_WIDTH = 150, 370
OUR_COLOUR, PEER_COLOUR, INK, FAINT_INK = "#1f6feb", "#9aa4af", "#1f2328", "#59636e"


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def relative_speeds(comparison: Comparison) -> dict[str, float]:
    figure = LINES[comparison.work.line].figures[0]
    sign = 1 if figure == "samples_per_second" else -1
    unit = comparison.sides[comparison.best_peer(figure) or OURS][figure]
    speeds = {name: (side[figure] / unit) ** sign for name, side in comparison.sides.items()}
    return dict(sorted(speeds.items(), key=lambda item: -item[1]))


def chart(comparisons: Sequence[Comparison]) -> str:
    panels = [(one, relative_speeds(one)) for one in comparisons]
    scale = BARS_WIDTH / max(speed for _, speeds in panels for speed in speeds.values())
    faint, right = f'fill="{FAINT_INK}"', 'text-anchor="end"'
    y = MARGIN + 10
    parts = [text(MARGIN, y, "Speed, where the fastest peer is 1", faint)]
    parts += [text(WIDTH - MARGIN, y, "WER in % (without loops)", f"{faint} {right}")]
    for comparison, speeds in panels:
        y += ROW + GAP
        parts.append(text(MARGIN, y, comparison.work.title, 'font-weight="bold"'))
        for name, speed in speeds.items():
            y += ROW
            side, length = comparison.sides[name], speed * scale
            colour, style = (
                (OUR_COLOUR, f'fill="{OUR_COLOUR}" font-weight="bold"') if name == OURS else (PEER_COLOUR, "")
            )
            label = f"{speed:.2f}×, {amount(side, LINES[comparison.work.line].figures[0])}"
            parts += [
                text(BARS_LEFT - 8, y, side_name(name), f"{style} {right}"),
                f'<rect x="{BARS_LEFT}" y="{y - 12}" width="{length:.1f}" height="15" rx="2" fill="{colour}"/>',
                text(BARS_LEFT + length + 6, y, label, style),
                text(WIDTH - MARGIN, y, error_rate(side), f"{style} {right}"),
            ]
    y += ROW + GAP
    parts.append(text(MARGIN, y, f"whisper-small unless named, on {comparisons[0].machine}", faint))
    size = f'width="{WIDTH}" height="{y + MARGIN}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {y + MARGIN}" role="img"'
            f' font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}">',
            "<title>Speed and word error rate of whisper-static and its peers</title>",
            f'<rect {size} rx="6" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
