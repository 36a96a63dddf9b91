"""Paints ink: on the pad, in the comparison, and in reports. Safe on any thread."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform

from inkshield.ink.layout import LaidInk, arrange, lay_out
from inkshield.ink.sample import Sample

WIDTH_STEPS = 6  # of pressure
LINES_A_CALL = 500  # Qt holds Python's lock while it draws


def pen(colour: QColor, pressure: float, width: float = 2.2) -> QPen:
    if not math.isnan(pressure):
        width *= 0.35 + 1.3 * pressure
    return QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def placed(xy: np.ndarray, transform: QTransform) -> np.ndarray:
    """For a transform that only scales and shifts."""
    return xy * transform.m11() + (transform.dx(), transform.dy())


def draw_lines(painter: QPainter, lines: np.ndarray) -> None:
    """From rows of x1, y1, x2, y2."""
    for start in range(0, len(lines), LINES_A_CALL):
        painter.drawLines([QLineF(*line) for line in lines[start : start + LINES_A_CALL].tolist()])


def draw_ink(
    painter: QPainter,
    ink: LaidInk,
    points: np.ndarray,
    transform: QTransform,
    colours: Sequence[QColor],
    shades: np.ndarray | None = None,
    width: float = 1.8,
) -> None:
    """Draws the segments that end at these `points`. `shades` has an index of `colours` for every point."""
    before = np.where(ink.stroke[points - 1] == ink.stroke[points], np.maximum(points - 1, 0), points)
    lines = np.hstack(
        [placed(ink.xy[before], transform), placed(ink.xy[points], transform) + 0.01]
    )  # so a dot shows
    pressures = np.nan_to_num(ink.pressure[points].clip(0, 1), nan=0.5)
    styles = np.rint(pressures * WIDTH_STEPS).astype(int) * len(colours) + (
        0 if shades is None else shades[points]
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for style in np.unique(styles).tolist():
        pressure, shade = divmod(style, len(colours))
        painter.setPen(pen(colours[shade], pressure / WIDTH_STEPS, width))
        draw_lines(painter, lines[styles == style])


def picture(samples: Sequence[Sample], size: QSize) -> QImage:
    """Black on white at three times the size, for print."""
    image = QImage(size * 3, QImage.Format.Format_Grayscale8)
    image.fill(QColor("white"))
    ink = lay_out(samples, arrange(samples, (image.width() - 12, image.height() - 12)))
    with QPainter(image) as painter:
        draw_ink(
            painter, ink, np.arange(len(ink.xy)), QTransform.fromTranslate(6, 6), [QColor("black")], width=2.6
        )
    return image
