"""IAM-OnDB's whiteboard XML."""

from __future__ import annotations

from xml.etree.ElementTree import Element

import numpy as np

from inkshield.ink.sample import Sample


def read_iam(root: Element) -> list[Sample]:
    corner = root.find(".//SensorLocation")
    where = "top_left" if corner is None else corner.get("corner", "top_left")
    axes = np.array([-1 if "right" in where else 1, -1 if "bottom" in where else 1, 1000])
    strokes = [
        axes * np.array([[float(point.get(name, "nan")) for name in ("x", "y", "time")] for point in points])
        for stroke in root.iter("Stroke")
        if (points := stroke.findall("Point"))
    ]
    written = ""
    if (day := root.find(".//CaptureTime[@year][@month][@dayOfMonth]")) is not None:
        written = "-".join(day.attrib[name].zfill(2) for name in ("year", "month", "dayOfMonth"))
    return [Sample.of(strokes, device="whiteboard", written=written)] if strokes else []
