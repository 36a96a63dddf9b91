"""Line plots for the docs, as SVG."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

COLOURS = ("#3554d1", "#c25e00", "#17754a")
TICKS = (1, 2, 5, 10, 20, 50, 100, 200)


def line_plot(curves: Mapping[str, Sequence[tuple[float, float]]], across: str, up: str) -> str:
    """Percentages against an amount from 1 to about 200, on a logarithmic axis."""

    def place(x: float, y: float) -> tuple[int, int]:
        return round(80 + 215 * math.log10(x)), round(300 - 2.8 * y)

    def text(x: float, y: float, words: object, more: str = 'text-anchor="middle"') -> str:
        return f'<text x="{x}" y="{y}" {more}>{words}</text>'

    parts = ['<rect width="620" height="350" fill="white"/>', text(325, 340, across)]
    parts.append(text(-160, 18, up, 'text-anchor="middle" transform="rotate(-90)"'))
    parts += [text(place(tick, 0)[0], 318, tick) for tick in TICKS]
    for tick in range(0, 101, 20):
        y = place(1, tick)[1]
        parts += [f'<path d="M60 {y}H600" stroke="#d5d9e0"/>', text(42, y + 4, tick)]
    for index, ((name, points), colour) in enumerate(zip(curves.items(), COLOURS, strict=False)):
        spots = [place(*point) for point in points]
        line = " ".join(f"{x},{y}" for x, y in spots)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in spots]
        parts.append(text(440, 205 + 17 * index, name, f'fill="{colour}"'))
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 350" style="font: 13px sans-serif">'
    return "\n".join([opening, *parts, "</svg>\n"])
