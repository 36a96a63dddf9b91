"""Paints ink: on the pad, in the comparison, and in reports. Safe on any thread."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from inkshield.ink.motion import timeline
from inkshield.ink.sample import PRESSURE, Sample

MOST_SAMPLES = 60  # more than this can't be made out in one picture
MOST_POINTS = 12_000
GAP = 1.0  # between samples, in their typical height
PAUSE = 0.2  # seconds between samples in a replay


def pen(colour: QColor, pressure: float, width: float = 2.2) -> QPen:
    if not math.isnan(pressure):
        width *= 0.35 + 1.3 * pressure
    return QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


@dataclass(frozen=True)
class Run:
    """A stretch of a stroke with about one pressure."""

    line: QPolygonF
    pressure: float
    times: np.ndarray


class Sheet:
    """Samples set out in rows like text, to fill an area."""

    def __init__(self, samples: Sequence[Sample], area: QRectF) -> None:
        samples = samples[:MOST_SAMPLES]
        sizes = np.array([np.ptp(sample.points[:, :2], axis=0) for sample in samples]) + 1e-9
        # Files differ in units, so each file's samples are brought to one typical height.
        sources = np.array([sample.source + sample.device for sample in samples])
        heights = np.maximum(sizes[:, 1], sizes[:, 0] / 30)
        scales = np.array([1 / np.median(heights[sources == source]) for source in sources])
        sizes *= scales[:, None]
        flows = (
            _flow(sizes, width) for width in np.geomspace(sizes[:, 0].max(), (sizes[:, 0] + GAP).sum(), 16)
        )
        corners, extent = min(flows, key=lambda flow: max(flow[1] / (area.width(), area.height())))
        zoom = min(area.width() / extent[0], area.height() / extent[1], 110)
        origin = np.array(area.center().toTuple()) - extent * zoom / 2
        self.width = float(np.clip(zoom / 28, 1.1, 2.4))
        self.runs: list[Run] = []
        self.seconds = 0.0
        skip = 1 + sum(len(sample.points) for sample in samples) // MOST_POINTS
        for sample, scale, corner in zip(samples, scales, corners, strict=True):
            xy = ((sample.points[:, :2] - sample.points[:, :2].min(0)) * scale + corner) * zoom + origin
            self._add(sample, xy, skip)

    def _add(self, sample: Sample, xy: np.ndarray, skip: int) -> None:
        times = self.seconds + timeline(sample)
        pressures = sample.points[:, PRESSURE] if sample.has(PRESSURE) else np.full(len(xy), np.nan)
        length = 4 if sample.has(PRESSURE) else 40
        for stroke in np.split(np.arange(len(xy)), sample.lengths.cumsum()[:-1]):
            kept = np.append(stroke[::skip], stroke[-1])
            for start in range(0, len(kept) - 1, length):
                part = kept[start : start + length + 1]
                line = QPolygonF([QPointF(x, y) for x, y in xy[part].tolist()])
                self.runs.append(Run(line, float(pressures[part].mean()), times[part]))
        self.seconds = float(times[-1]) + PAUSE

    def paint(self, painter: QPainter, colour: QColor, until: float = math.inf) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for run in self.runs:
            if run.times[0] > until:
                break
            painter.setPen(pen(colour, run.pressure, self.width))
            painter.drawPoint(run.line.first())  # a line of no length draws nothing
            painter.drawPolyline(
                run.line if run.times[-1] <= until else run.line.first(int((run.times <= until).sum()))
            )


def _flow(sizes: np.ndarray, width: float) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's top left corner in rows of this width, and the size of them all."""
    corners, x, y, tallest = [], 0.0, 0.0, 0.0
    for across, down in sizes.tolist():
        if x and x + across > width:
            x, y, tallest = 0.0, y + tallest + GAP / 5, 0.0
        corners.append((x, y))
        x, tallest = x + across + GAP, max(tallest, down)
    return np.array(corners), (corners + sizes).max(0)


def picture(samples: Sequence[Sample], size: QSize) -> QImage:
    """Black on white at twice the size, for print."""
    image = QImage(size * 2, QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        painter.scale(2, 2)
        Sheet(samples, QRectF(4, 4, size.width() - 8, size.height() - 8)).paint(painter, QColor("black"))
    return image
