"""Brings devices' channels to a sample's units."""

from __future__ import annotations

import numpy as np

from inkshield.ink.sample import PRESSURE, Sample


def unit_pressure(sample: Sample) -> Sample:
    """Scales pressure with no stated range, in place, by the power of two that holds it."""
    pressure = sample.points[:, PRESSURE]
    if (highest := np.nan_to_num(pressure).max()) > 1:
        pressure /= 2 ** np.ceil(np.log2(highest))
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


def pen_down_strokes(
    points: np.ndarray, down: np.ndarray, labels: np.ndarray | None = None
) -> list[np.ndarray]:
    """The runs of points with the pen down, also parted wherever the label changes."""
    parts = down[1:] != down[:-1]
    if labels is not None:
        parts |= labels[1:] != labels[:-1]
    starts = np.flatnonzero(parts) + 1
    return [run for run, start in zip(np.split(points, starts), [0, *starts], strict=True) if down[start]]
