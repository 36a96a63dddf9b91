"""A signature's movement at one rate and size, whatever tablet recorded it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from inkshield.ink.sample import PRESSURE, TIME, Sample
from inkshield.writers.signatures.outline import without_stray_taps

STEP_MS = 10.0
LONGEST_LIFT_MS = 300.0  # a longer one is shortened to this
MOST_STEPS = 1500  # bounds the work on a very slow signature
UNTIMED_STEPS = 12  # to a path as long as the signature's size
CLOCK_SMOOTHING_MS = 40
GAPS_MS = (0.2, 200)  # between points; outside these, the times are in some other unit


@dataclass(frozen=True, eq=False)
class Movement:
    """Arrays have a value for each step. Without timestamps, steps are even along the path."""

    z: np.ndarray  # complex position, centred, in units of the signature's size
    lifted: np.ndarray  # 1 in the air, 0 on the surface
    places: np.ndarray  # the fractional index among the sample's points
    pressure: np.ndarray | None  # as ranks from 0 to 1, since every tablet has its own response
    writing_ms: float  # with the pen down


def has_timing(sample: Sample) -> bool:
    """Whether the sample has a clock that runs within its strokes, at a rate that a pen could have."""
    if not sample.has(TIME):
        return False
    gaps = np.delete(np.diff(sample.points[:, TIME]), sample.lengths.cumsum()[:-1] - 1)
    return bool(len(gaps) and (gaps > 0).mean() > 0.1 and GAPS_MS[0] < np.median(gaps[gaps > 0]) < GAPS_MS[1])


def _on_clock(times: np.ndarray, z: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """One stroke's positions at the wanted times. Points that share a timestamp count once."""
    kept = np.concatenate([[True], np.diff(times) > 0.25 * np.ptp(times) / len(times)])
    if kept.sum() < 2:
        return np.linspace(z[0], z[-1], len(wanted))
    return CubicSpline(times[kept], z[kept])(wanted.clip(times[0], times[kept][-1]))


def _steady_clock(times: np.ndarray, z: np.ndarray) -> np.ndarray:
    """One stroke's times. Many systems stamp events late or in bunches, which would look like tremor.

    Smoothing the clock mends that, but spoils a true clock with lost events. The smoother movement tells.
    """
    if len(times) < 5 or not 0 < (span := np.ptp(times)) < MOST_STEPS * STEP_MS:
        return times
    line = np.linspace(times[0], times[-1], len(times))
    width = min(CLOCK_SMOOTHING_MS * len(times) / span, len(times))
    smooth = np.maximum.accumulate(line + gaussian_filter1d(times - line, width))
    wanted = np.arange(times[0], times[-1], STEP_MS / 2)
    return min(times, smooth, key=lambda clock: abs(np.diff(_on_clock(clock, z, wanted), 2)).sum())


def _clock(sample: Sample, z: np.ndarray, timed: bool) -> np.ndarray:
    """Each point's time, in steps from the first."""
    ends = sample.lengths.cumsum()[:-1]
    if timed:
        strokes = zip(np.split(sample.points[:, TIME], ends), np.split(z, ends), strict=True)
        gaps = np.diff(np.concatenate([_steady_clock(np.maximum.accumulate(t), own) for t, own in strokes]))
        gaps[ends - 1] = gaps[ends - 1].clip(STEP_MS, LONGEST_LIFT_MS)
        gaps /= STEP_MS
    else:
        gaps = abs(np.diff(z)) * UNTIMED_STEPS
    return np.concatenate([[0], gaps.cumsum()])


def movement(sample: Sample, timed: bool) -> Movement:
    sample, skipped = without_stray_taps(sample)
    z = sample.points[:, 0] + 1j * sample.points[:, 1]
    starts, ends = sample.lengths.cumsum() - sample.lengths, sample.lengths.cumsum()
    down = np.ones(len(z) - 1)
    down[ends[:-1] - 1] = 0
    middles, spans = (z[1:] + z[:-1]) / 2, abs(np.diff(z)) * down + 1e-30
    centre = np.average(middles, weights=spans) if len(spans) else z[0]
    z = (z - centre) / (np.sqrt(spans @ abs(middles - centre) ** 2 / (spans.sum() + 1e-30)) or 1)
    clock = _clock(sample, z, timed)
    steps = np.linspace(0, clock[-1], int(np.clip(round(clock[-1]) + 1, 8, MOST_STEPS)))
    path = np.interp(steps, clock, z)  # straight through the air
    for start, end in zip(starts, ends, strict=True) if timed else ():
        within = slice(steps.searchsorted(clock[start]), steps.searchsorted(clock[end - 1], "right"))
        path[within] = _on_clock(clock[start:end], z[start:end], steps[within])
    in_air = np.interp(steps, clock, np.concatenate([[0], np.cumsum(np.diff(clock) * (1 - down))]))
    pressure = None
    if sample.has(PRESSURE):
        pressed = np.interp(steps, clock, sample.points[:, PRESSURE])
        pressure = gaussian_filter1d(np.sort(pressed).searchsorted(pressed) / len(steps), 2)
    return Movement(
        gaussian_filter1d(path, 1, mode="nearest"),
        gaussian_filter1d(np.gradient(in_air) / (steps[1] or 1), 1),
        skipped + np.interp(steps, clock, np.arange(len(z))),
        pressure,
        max(STEP_MS, float(np.diff(clock) @ down) * STEP_MS),
    )
