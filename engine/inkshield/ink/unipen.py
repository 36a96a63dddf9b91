"""UNIPEN: keywords that start with a dot, each followed by its lines. Its y axis points up."""

from __future__ import annotations

import re
from collections import defaultdict

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.ink.channels import unit_pressure
from inkshield.ink.sample import CHANNELS, PRESSURE, TIME, Sample, X, Y

COLUMNS = {"X": X, "Y": Y, "T": TIME, "P": PRESSURE}
_KEYWORD = re.compile(r"^[ \t]*\.([A-Z][A-Z_]*)", re.MULTILINE | re.IGNORECASE)


def is_unipen(text: str) -> bool:
    return re.search(r"^[ \t]*\.PEN_DOWN", text, re.MULTILINE | re.IGNORECASE) is not None


def read_unipen(text: str) -> list[Sample]:
    """A sample for each of the largest segments: lines if it has them, else words, else characters."""
    parts = _KEYWORD.split(text)
    facts = {"COORD": "X Y"}
    components: list[np.ndarray | None] = []  # segments count pen-up components too
    levels: dict[str, list[tuple[int, str]]] = defaultdict(list)  # each segment's first component and label
    first_of_set, writers = 0, set()
    for keyword, body in zip(map(str.upper, parts[1::2]), parts[2::2], strict=True):
        if keyword in ("PEN_DOWN", "PEN_UP"):
            if body.strip():
                components.append(_stroke(body, facts) if keyword == "PEN_DOWN" else None)
        elif keyword == "SEGMENT" and body.strip():
            level, *rest = body.split(maxsplit=2)
            start = re.match(r"\d+", rest[0]) if rest else None
            label = re.search(r'"(.*)"', body)
            levels[level].append(
                (first_of_set + int(start[0]) if start else len(components), label[1] if label else "")
            )
        elif keyword == "START_SET":
            first_of_set = len(components)
        elif keyword == "WRITER_ID":
            writers.add(body.strip())
        else:
            facts[keyword] = body.strip()
    if len(writers) > 1:
        raise InkShieldError(f"it holds the ink of {len(writers)} writers; split it by .WRITER_ID")
    largest = min(levels.values(), key=len) if levels else []
    labels = {0: ""} | dict(largest)
    starts, device = sorted(labels), " ".join(facts.get("PAD", "").split())[:80]
    return [
        unit_pressure(Sample.of(strokes, text=labels[start], device=device))
        for start, end in zip(starts, [*starts[1:], len(components)], strict=True)
        if (strokes := [stroke for stroke in components[start:end] if stroke is not None])
    ]


def _stroke(body: str, facts: dict[str, str]) -> np.ndarray:
    names = facts["COORD"].upper().split()
    rows = [line.split() for line in body.splitlines() if line.strip()]
    if wrong := next((row for row in rows if len(row) != len(names)), None):
        raise InkShieldError(f"the point {' '.join(wrong)[:30]!r} doesn't fit .COORD {' '.join(names)[:30]}")
    points = np.full((len(rows), CHANNELS), np.nan)
    for name, values in zip(names, np.array(rows, float).T, strict=True):
        if name in COLUMNS:
            points[:, COLUMNS[name]] = values
    points[:, Y] *= -1
    for unit in ("INCH", "MM"):  # some pads are finer one way than the other
        across, down = (facts.get(f"{axis}_POINTS_PER_{unit}", "") for axis in "XY")
        if across != down and across and down:
            points[:, Y] *= float(across) / float(down)
            break
    return points
