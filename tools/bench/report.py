# SPDX-License-Identifier: GPL-2.0
"""The benchmark's figures as reStructuredText tables and as an SVG plot."""

import statistics
from collections import defaultdict
from html import escape

from figures import Figure, Samples, summary

LEFT, UNIT, RIGHT, LINE, TOP = 290, 300, 170, 24, 44
# The end of the plot's axis; a longer whisker is cut off there.
LARGEST = 1.4


def table(heads: tuple[str, ...], figures: list[Figure],
          samples: Samples) -> str:
    rows = [["Work", *heads, "ratio"]]
    rows += [[figure.title, *map(summary, figure.columns(samples)),
              summary(figure.ratios(samples), "#.2g")] for figure in figures]
    widths = [max(map(len, cells)) for cells in zip(*rows)]
    rule = ["=" * width for width in widths]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip()
                     for cells in [rule, rows[0], rule, *rows[1:], rule])


def tables(figures: list[Figure], stacks: list[str], samples: Samples) -> str:
    groups: dict[tuple[str, ...], list[Figure]] = defaultdict(list)
    for figure in figures:
        groups[figure.heads or tuple(stacks)].append(figure)
    return "\n\n".join(table(heads, members, samples)
                       for heads, members in groups.items())


def across(ratio: float) -> int:
    return round(LEFT + UNIT * min(ratio, LARGEST))


def text(x: int, y: int, words: str, anchor: str = "start") -> str:
    return (f'<text x="{x}" y="{y}" text-anchor="{anchor}">'
            f"{escape(words)}</text>")


def line(x1: int, y1: int, x2: int, y2: int, colour: str) -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="{colour}"/>'


def bar(y: int, title: str, ratios: list[float]) -> list[str]:
    median = statistics.median(ratios)
    return [text(LEFT - 8, y + 4, title.rsplit(" (", 1)[0], "end"),
            f'<rect x="{LEFT}" y="{y - 8}" width="{across(median) - LEFT}" '
            'height="16" fill="#7aa6d6"/>',
            line(across(min(ratios)), y, across(max(ratios)), y, "black"),
            text(across(max(ratios)) + 6, y + 4, f"{median:.2g}")]


def plot(figures: list[Figure], samples: Samples) -> str:
    width, bottom = LEFT + UNIT + RIGHT, TOP + LINE * len(figures)
    parts = ["<!-- SPDX-License-Identifier: GPL-2.0 -->",
             f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" '
             f'height="{bottom + LINE}" font-family="sans-serif" '
             'font-size="13">',
             '<rect width="100%" height="100%" fill="white"/>',
             text(width // 2, 18, "Ours as a share of the distribution's: "
                  "median and range, on emulated CPUs and soft devices",
                  "middle")]
    for tick in (0, 0.25, 0.5, 0.75, 1):
        parts += [line(across(tick), TOP - LINE // 2, across(tick), bottom - 8,
                       "black" if tick == 1 else "#ccc"),
                  text(across(tick), bottom + 8, f"{tick:g}", "middle")]
    for number, figure in enumerate(figures):
        parts += bar(TOP + LINE * number, figure.title, figure.ratios(samples))
    return "\n".join([*parts, "</svg>", ""])
