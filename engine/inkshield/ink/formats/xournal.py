"""Xournal++ and Xournal notebooks: XML, usually gzipped. They keep no times."""

from __future__ import annotations

import gzip
import io
from xml.etree.ElementTree import Element

import numpy as np

from inkshield.ink.channels import unit_pressure
from inkshield.ink.formats.limits import MAX_BYTES, check_points, check_size
from inkshield.ink.sample import PRESSURE, Sample


def is_gzipped(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b\x08")


def gunzip(data: bytes) -> bytes:
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        data = file.read(MAX_BYTES + 1)
    check_size(len(data))
    return data


def read_xournal(root: Element) -> list[Sample]:
    """A sample for each page, of the pen's strokes: not the highlighter's or the eraser's."""
    check_points(sum((stroke.text or "").count(" ") for stroke in root.iter("stroke")) // 2)
    pages = (
        [_stroke(stroke) for stroke in page.iterfind(".//stroke[@tool='pen']") if (stroke.text or "").strip()]
        for page in root.iter("page")
    )
    return [unit_pressure(Sample.of(strokes)) for strokes in pages if strokes]


def _stroke(stroke: Element) -> np.ndarray:
    xy = np.array((stroke.text or "").split(), float).reshape(-1, 2)
    points = np.column_stack([xy, np.full((len(xy), 2), np.nan)])
    # The pen's own width, then each segment's, which is that times the pressure.
    widths = np.array(stroke.get("width", "").split(), float)
    if len(widths) > 1 and widths[0] > 0:
        points[:, PRESSURE] = widths[np.minimum(np.arange(len(xy)) + 1, len(widths) - 1)] / widths[0]
    return points
