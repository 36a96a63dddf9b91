"""Wacom SVC: a count, then x, y, time, pen down, and perhaps azimuth, altitude and pressure. y points up."""

from __future__ import annotations

import re

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.ink.channels import date_of, milliseconds, sample_from_runs, split_runs, tilt_from_angles
from inkshield.ink.sample import Sample


def is_svc(text: str) -> bool:
    return re.match(r"\s*\d+[ \t]*[\r\n]\s*(-?[\d.,]+[ \t]+){3}[\d.]", text[:500]) is not None


def read_svc(text: str) -> list[Sample]:
    (count,), *rows = (line.replace(",", ".").split() for line in text.splitlines() if line.strip())
    if len(rows) < int(count) - 1 or len({len(row) for row in rows}) > 1:  # some tablets count the first line
        raise InkShieldError(f"it is truncated or damaged: it should hold {count} points of equal length")
    x, y, time, down, *rest = np.array(rows, float).T
    columns = [x, -y, milliseconds(time)]
    if len(rest) >= 3:
        per_degree = 10 if rest[1].max() > 90 else 1
        columns += [rest[2], *tilt_from_angles(*np.radians(np.array(rest[:2]) / per_degree)).T]
    return sample_from_runs(split_runs(np.stack(columns, 1), down > 0), written=date_of(columns[2]))
