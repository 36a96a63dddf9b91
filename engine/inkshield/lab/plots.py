"""Plots for the docs, as SVG. The upright axis is always a percentage."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

COLOURS = ("#3554d1", "#c25e00", "#17754a")
TICKS = (1, 2, 5, 10, 20, 50, 100, 200)


def _height(percent: float) -> int:
    return round(300 - 2.8 * percent)


def _text(x: float, y: float, words: object, more: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x}" y="{y}" {more}>{words}</text>'


def _framed(marks: list[str], ticks: Mapping[float, int], across: str, up: str) -> str:
    parts = ['<rect width="620" height="350" fill="white"/>', _text(325, 340, across)]
    parts.append(_text(-160, 18, up, 'text-anchor="middle" transform="rotate(-90)"'))
    parts += [_text(x, 318, f"{tick:g}") for tick, x in ticks.items()]
    for tick in range(0, 101, 20):
        parts += [f'<path d="M60 {_height(tick)}H600" stroke="#d5d9e0"/>', _text(42, _height(tick) + 4, tick)]
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 350" style="font: 13px sans-serif">'
    return "\n".join([opening, *parts, *marks, "</svg>\n"])


def line_plot(curves: Mapping[str, Sequence[tuple[float, float]]], across: str, up: str) -> str:
    """Against an amount from 1 to about 200, on a logarithmic axis."""

    def place(x: float) -> int:
        return round(80 + 215 * math.log10(x))

    marks = []
    for index, ((name, points), colour) in enumerate(zip(curves.items(), COLOURS, strict=False)):
        spots = [(place(x), _height(y)) for x, y in points]
        line = " ".join(f"{x},{y}" for x, y in spots)
        marks.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        marks += [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in spots]
        marks.append(_text(440, 205 + 17 * index, name, f'fill="{colour}"'))
    return _framed(marks, {tick: place(tick) for tick in TICKS}, across, up)
