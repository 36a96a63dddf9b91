"""How the pen moved, for showing to people."""

from __future__ import annotations

import numpy as np

from inkshield.ink.sample import TIME, Sample

NOMINAL_GAP = 10.0  # ms between points, where a file has no times
NOMINAL_LIFT = 120.0
LONGEST_PAUSE = 2000.0


def timeline(sample: Sample) -> np.ndarray:
    """Seconds from the first point, with long pauses shortened."""
    gaps = np.full(len(sample.points), NOMINAL_GAP)
    gaps[sample.lengths.cumsum()[:-1]] = NOMINAL_LIFT
    if sample.has(TIME):
        gaps = np.diff(sample.points[:, TIME], prepend=0).clip(0, LONGEST_PAUSE)
    return np.cumsum(gaps) / 1000 - gaps[0] / 1000


def relative_speed(sample: Sample) -> np.ndarray:
    """Each point's speed over the sample's mean, smoothed."""
    starts = sample.lengths.cumsum() - sample.lengths
    spans = np.hypot(*np.diff(sample.points[:, :2], axis=0, prepend=0).T)
    gaps = np.diff(timeline(sample), prepend=0)
    spans[starts] = gaps[starts] = 0
    distance, time = (np.convolve(values, np.hanning(9))[4:-4] for values in (spans, gaps))
    return distance / np.maximum(time, 1e-3) / max(spans.sum() / max(gaps.sum(), 1e-3), 1e-12)
