"""Brings devices' channels to a sample's units."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import numpy as np

from inkshield.ink.sample import PRESSURE, Sample


def unit_pressure(sample: Sample) -> Sample:
    """Scales pressure with no stated range, in place, by the power of two that holds it."""
    pressure = sample.points[:, PRESSURE]
    if (highest := np.nan_to_num(pressure).max()) > 1:
        for points in (sample.points, sample.air):
            points[:, PRESSURE] /= 2 ** np.ceil(np.log2(highest))
    return sample


def milliseconds(times: np.ndarray) -> np.ndarray:
    """Times of no stated unit. Pens report 20 to 1,000 times a second, so the typical gap tells."""
    gaps = np.diff(times)
    if not (gaps > 0).any():
        return times
    gap = np.mean(gaps[(gaps >= 0) & (gaps <= 10 * np.median(gaps[gaps > 0]))])
    return times * 1000.0 ** -np.floor(np.log10(gap / 0.2) / 3)


def tilt_from_angles(azimuth: np.ndarray, altitude: np.ndarray) -> np.ndarray:
    """Tilt along x and y in degrees, from radians."""
    lean = np.stack([np.cos(azimuth), np.sin(azimuth)], 1) * np.cos(altitude)[:, None]
    return np.degrees(np.arctan2(lean, np.sin(altitude)[:, None]))


def date_of(times: np.ndarray) -> str:
    """In ISO 8601, if these ms count from 1970. Most clocks count from when the device started."""
    if not (len(times) and 1e12 < times[0] < 4e12):
        return ""
    return datetime.fromtimestamp(times[0] / 1000, UTC).isoformat(timespec="seconds")


def split_runs(
    points: np.ndarray, down: np.ndarray, labels: np.ndarray | None = None
) -> list[tuple[np.ndarray, bool]]:
    """Runs of points, each with whether the pen is down. They are also parted wherever the label changes."""
    parts = down[1:] != down[:-1]
    if labels is not None:
        parts |= labels[1:] != labels[:-1]
    starts = np.flatnonzero(parts) + 1
    return [
        (run, bool(down[start])) for run, start in zip(np.split(points, starts), [0, *starts], strict=True)
    ]


def sample_from_runs(runs: Iterable[tuple[np.ndarray, bool]], **facts: Any) -> list[Sample]:
    """One sample, or none if the pen is never down."""
    strokes: list[np.ndarray] = []
    air: list[list[np.ndarray]] = [[]]
    for points, down in runs:
        if not down:
            air[-1].append(points[np.isfinite(points[:, :2]).all(1)])
        elif len(points):
            strokes.append(points)
            air.append([])
    moves = [np.concatenate(own) if own else np.zeros((0, 2)) for own in air]
    return [unit_pressure(Sample.of(strokes, air=moves, **facts))] if strokes else []
