"""Genuine and forged signatures, and the same ink as other tablets would have recorded it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from scipy.interpolate import CubicSpline

from inkshield.errors import InkShieldError
from inkshield.ink.sample import TIME, Sample


@dataclass(frozen=True, eq=False)
class Signer:
    split: str
    sittings: tuple[list[Sample], list[Sample]]
    forgeries: list[Sample]


def read_signers(data: Path) -> list[Signer]:
    path = data / "pen" / "svc2004.parquet"
    if not path.is_file():
        raise InkShieldError(f"{path} is missing. --data names the folder that holds pen/.")
    found: dict[tuple[str, str], dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for row in pq.read_table(path).to_pylist():
        points = np.column_stack([row["x"], row["y"], row["t_ms"]])
        strokes = np.split(points, np.cumsum(row["stroke_lengths"])[:-1])
        found[row["writer"], row["split"]][row["session"]].append(Sample.of(strokes))
    return [Signer(split, (own["1"], own["2"]), own["forgery"]) for (_, split), own in sorted(found.items())]


def _by_stroke(sample: Sample, change: Callable[[np.ndarray], np.ndarray]) -> Sample:
    return Sample.of([change(stroke[:, :3]) for stroke in sample.strokes])


def _at_rate(sample: Sample, hertz: float) -> Sample:
    def resampled(stroke: np.ndarray) -> np.ndarray:
        times, firsts = np.unique(np.maximum.accumulate(stroke[:, TIME]).round(-1), return_index=True)
        if len(times) < 2:
            return stroke
        wanted = np.linspace(times[0], times[-1], max(2, round(np.ptp(times) * hertz / 1000) + 1))
        return CubicSpline(times, stroke[firsts])(wanted)

    return _by_stroke(sample, resampled)


def _turned(sample: Sample, degrees: float, scale: float, flip: float = 1) -> Sample:
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    return _by_stroke(
        sample, lambda stroke: stroke @ [[cos, sin, 0], [-flip * sin, flip * cos, 0], [0, 0, 1]]
    )


def _in_pixels(sample: Sample, across: int) -> Sample:
    scale = across / np.ptp(sample.points[:, :2], axis=0).max()
    return _by_stroke(
        sample, lambda stroke: np.column_stack([np.rint(stroke[:, :2] * scale), stroke[:, TIME]])
    )


def _stamped_in_steps(sample: Sample, step_ms: float) -> Sample:
    return _by_stroke(
        sample, lambda stroke: np.column_stack([stroke[:, :2], stroke[:, TIME] // step_ms * step_ms])
    )


def _with_losses(sample: Sample, share: float) -> Sample:
    rng = np.random.default_rng(len(sample.points))

    def thinned(stroke: np.ndarray) -> np.ndarray:
        kept = rng.random(len(stroke)) > share
        kept[[0, -1]] = True
        return stroke[kept]

    return _by_stroke(sample, thinned)


TABLETS: dict[str, Callable[[Sample], Sample]] = {
    "the same": lambda sample: sample,
    "other units, turned 30°": lambda sample: _turned(sample, 30, 0.013),
    "y pointing up": lambda sample: _turned(sample, 0, 1, -1),
    "240 points a second": lambda sample: _at_rate(sample, 240),
    "60 points a second": lambda sample: _at_rate(sample, 60),
    "whole pixels, 400 across": lambda sample: _in_pixels(sample, 400),
    "200 points a second, stamped in 15.6 ms steps": lambda sample: _stamped_in_steps(
        _at_rate(sample, 200), 15.6
    ),
    "a quarter of the points lost": lambda sample: _with_losses(sample, 0.25),
}
