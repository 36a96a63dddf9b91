"""What real recordings suffer: each fault as a change to an ink, for training, calibrating and measuring."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from inkshield.lab.data.pens import Ink
from inkshield.writers.curve import Spreads, fit_curve

NOMINAL_GAP = 10.0  # ms between points, in sets that have no times
# In units of the writing's vertical spread. On IAM-OnDB these come to about 20 units and 1.
COARSE_GRID, JITTER = 0.25, 0.0125

Fault = Callable[[Ink, np.random.Generator], Ink]


def writing_size(ink: Ink) -> float:
    """The strokes' vertical spread, in the device's units."""
    reach = float(np.hypot(*(ink.xy - ink.xy[0]).T).max())
    return max(Spreads.of(fit_curve(ink.xy, ink.lengths)).vertical_size * reach, 1e-6)


def _times(ink: Ink) -> np.ndarray:
    return NOMINAL_GAP * np.arange(len(ink.xy)) if ink.times is None else ink.times


def _keeping(ink: Ink, keep: np.ndarray) -> Ink:
    """A press and a release always arrive."""
    ends = ink.lengths.cumsum()
    keep[ends - 1] = keep[ends - ink.lengths] = True
    lengths = np.add.reduceat(keep.astype(int), ends - ink.lengths)
    return replace(ink, xy=ink.xy[keep], lengths=lengths, times=_times(ink)[keep])


def transformed(ink: Ink, matrix: np.ndarray | Sequence[Sequence[float]]) -> Ink:
    return replace(ink, xy=ink.xy @ np.transpose(matrix))


def turned(ink: Ink, rng: np.random.Generator, degrees: float) -> Ink:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return transformed(ink, [[cos, -sin], [sin, cos]])


def stretched(ink: Ink, rng: np.random.Generator, factor: float) -> Ink:
    return transformed(ink, [[1, 0], [0, factor]])


def lost(ink: Ink, rng: np.random.Generator, share: float) -> Ink:
    return _keeping(ink, rng.random(len(ink.xy)) >= share)


def lost_untimed(ink: Ink, rng: np.random.Generator, share: float) -> Ink:
    return replace(lost(ink, rng, share), times=None)


def slower(ink: Ink, rng: np.random.Generator, every: int) -> Ink:
    return _keeping(ink, np.arange(len(ink.xy)) % every == 0)


def bunched(ink: Ink, rng: np.random.Generator, points: float) -> Ink:
    """Stamped by a clock that steps once in so many points."""
    times = _times(ink)
    step = points * max(1.0, float(np.median(np.diff(times, prepend=times[0]))))
    return replace(ink, times=times // step * step)


def coarse(ink: Ink, rng: np.random.Generator, grid: float) -> Ink:
    step = grid * writing_size(ink)
    return replace(ink, xy=np.rint(ink.xy / step) * step)


def jittered(ink: Ink, rng: np.random.Generator, most: float) -> Ink:
    return replace(ink, xy=ink.xy + most * writing_size(ink) * rng.uniform(-1, 1, ink.xy.shape))


def smoothed(ink: Ink, rng: np.random.Generator, passes: int) -> Ink:
    """As a driver's filter leaves it."""
    stroke, xy = np.repeat(np.arange(len(ink.lengths)), ink.lengths), ink.xy.astype(float)
    inner = (stroke[2:] == stroke[:-2])[:, None] / 4
    for _ in range(passes):
        xy[1:-1] += inner * (xy[2:] + xy[:-2] - 2 * xy[1:-1])
    return replace(ink, xy=xy)


CLEAN = "clean"
CONDITIONS: dict[str, Fault] = {
    CLEAN: lambda ink, rng: ink,
    "turned 0.1°": partial(turned, degrees=0.1),
    "turned 15°": partial(turned, degrees=15),
    "turned 90°": partial(turned, degrees=90),
    "y flipped": partial(stretched, factor=-1),
    "25% lost": partial(lost, share=0.25),
    "25% lost, no times": partial(lost_untimed, share=0.25),
    "half rate": partial(slower, every=2),
    "coarse grid": partial(coarse, grid=COARSE_GRID),
    "jitter": partial(jittered, most=JITTER),
}


def draw_faults(rng: np.random.Generator) -> list[Fault]:
    """How some other tablet or program might record ink, as faults to apply in turn."""
    chances: list[tuple[float, Fault]] = [
        (0.3, partial(turned, degrees=rng.normal(0, 4))),
        (0.15, partial(stretched, factor=rng.lognormal(0, 0.1))),
        (0.15, partial(smoothed, passes=int(rng.integers(1, 4)))),
        (0.15, partial(jittered, most=rng.uniform(0.01, 0.1))),
        (0.2, partial(coarse, grid=rng.uniform(0.03, 0.35))),
        (0.15, partial(slower, every=2)),
        (0.15, partial(rng.choice(np.array([lost, lost_untimed])), share=rng.uniform(0.05, 0.35))),
        (0.2, partial(bunched, points=rng.uniform(1.5, 4))),
    ]
    return [fault for chance, fault in chances if rng.random() < chance]


def suffering(inks: Sequence[Ink], condition: str) -> list[Ink]:
    rng = np.random.default_rng([len(ink.xy) for ink in inks])
    return [CONDITIONS[condition](ink, rng) for ink in inks]
