"""Sets samples out in a picture, with what a viewer shows of each point."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkshield.ink.motion import relative_speed, timeline
from inkshield.ink.sample import PRESSURE, TIME, Sample

PICTURE = (1000.0, 190.0)
MOST_POINTS = 20_000  # more are thinned evenly
GAP = 1.0  # between samples, in their typical height
PAUSE = 0.2  # seconds between samples in a replay


@dataclass(frozen=True, eq=False)
class LaidInk:
    """Arrays have a row for each point, in the order of writing."""

    xy: np.ndarray  # in the picture
    seconds: np.ndarray
    stroke: np.ndarray  # its number, from 0
    speed: np.ndarray  # over the sample's mean
    pressure: np.ndarray  # NaN where unknown
    difference: np.ndarray  # from the known signatures, in their own; NaN where unknown
    air: np.ndarray  # (segments, 4): the lifted pen's path, straight where it wasn't recorded
    stroke_size: float  # typical, in the picture
    timed: bool
    air_recorded: bool

    @property
    def duration(self) -> float:
        return float(self.seconds[-1])

    @property
    def starts(self) -> np.ndarray:
        """The index of each stroke's first point."""
        return np.flatnonzero(np.diff(self.stroke, prepend=-1))


def _flow(sizes: np.ndarray, width: float) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's top left corner in rows of this width, and the size of them all."""
    corners, x, y, tallest = [], 0.0, 0.0, 0.0
    for across, down in sizes.tolist():
        if x and x + across > width:
            x, y, tallest = 0.0, y + tallest + GAP / 5, 0.0
        corners.append((x, y))
        x, tallest = x + across + GAP, max(tallest, down)
    return np.array(corners), (corners + sizes).max(0)


def arrange(samples: Sequence[Sample], picture: tuple[float, float] = PICTURE) -> list[np.ndarray]:
    """For each sample, the (3, 2) matrix from x, y, 1 to its place, in rows that fill the picture."""
    sizes = np.array([np.ptp(sample.points[:, :2], axis=0) for sample in samples]) + 1e-9
    # Files differ in units, so each file's samples are brought to one typical height.
    heights = defaultdict(list)
    for sample, (across, down) in zip(samples, sizes.tolist(), strict=True):
        heights[sample.source, sample.device].append(max(down, across / 30))
    typical = {key: np.median(own) for key, own in heights.items()}
    scales = np.array([1 / typical[sample.source, sample.device] for sample in samples])
    sizes *= scales[:, None]
    flows = (_flow(sizes, width) for width in np.geomspace(sizes[:, 0].max(), (sizes[:, 0] + GAP).sum(), 16))
    corners, extent = min(flows, key=lambda flow: max(flow[1] / picture))
    zoom = 1 / max(extent / picture)
    origin = (picture - extent * zoom) / 2
    return [
        np.vstack([np.eye(2) * scale * zoom, (corner - sample.points[:, :2].min(0) * scale) * zoom + origin])
        for sample, scale, corner in zip(samples, scales, corners, strict=True)
    ]


def _air(sample: Sample, skip: int) -> np.ndarray:
    """Segments (n, 2, 2) from the end of each stroke to the start of the next."""
    strokes, segments = sample.strokes, [np.zeros((0, 2, 2))]
    for before, between, after in zip(strokes, sample.air_moves[1:], strokes[1:], strict=False):
        path = np.vstack([before[-1:], between[::skip], after[:1]])[:, :2]
        segments.append(np.stack([path[:-1], path[1:]], 1))
    return np.concatenate(segments)


def lay_out(
    samples: Sequence[Sample],
    places: Sequence[np.ndarray] | None = None,
    differences: Sequence[np.ndarray] | None = None,
) -> LaidInk:
    """`places` are matrices as from `arrange`, and `differences` have a value for each sample's points."""
    skip = 1 + sum(len(sample.points) for sample in samples) // MOST_POINTS
    parts, air, start, strokes = [], [], 0.0, 0
    for index, (sample, place) in enumerate(zip(samples, places or arrange(samples), strict=True)):
        count, ends = len(sample.points), sample.lengths.cumsum()
        unknown = np.full(count, np.nan)
        columns = (
            sample.points[:, :2] @ place[:2] + place[2],
            start + timeline(sample),
            strokes + np.repeat(np.arange(len(ends)), sample.lengths),
            relative_speed(sample),
            sample.points[:, PRESSURE] if sample.has(PRESSURE) else unknown,
            differences[index] if differences else unknown,
        )
        kept = np.unique(np.concatenate([np.arange(0, count, skip), ends - sample.lengths, ends - 1]))
        parts.append([column[kept] for column in columns])
        air.append((_air(sample, skip) @ place[:2] + place[2]).reshape(-1, 4))
        start, strokes = columns[1][-1] + PAUSE, strokes + len(ends)
    xy, seconds, stroke, speed, pressure, difference = map(np.concatenate, zip(*parts, strict=True))
    timed, hovered = all(each.has(TIME) for each in samples), any(len(each.air) for each in samples)
    starts = np.flatnonzero(np.diff(stroke, prepend=-1))
    size = float(np.median((np.maximum.reduceat(xy, starts) - np.minimum.reduceat(xy, starts))[:, 1]))
    return LaidInk(
        xy, seconds, stroke, speed, pressure, difference, np.concatenate(air), size, timed, hovered
    )
