"""CSV with a header row and a point a row. y points down."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Iterator

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.ink.channels import milliseconds, pen_down_strokes, unit_pressure
from inkshield.ink.sample import Sample

# Matched against a heading in lower case, without its unit or punctuation.
HEADINGS = {
    "x": r"(spline|pos|position|point|pen|coord)?x(pos|position|coord|coordinate)?",
    "y": r"(spline|pos|position|point|pen|coord)?y(pos|position|coord|coordinate)?",
    "time": r"(sensor)?(t|time|timestamp)(ms|s|sec|us)?|ms",
    "pressure": r"(sensor|pen)?(p|f|pressure|force)",
    "tilt_x": r"tiltx|xtilt",
    "tilt_y": r"tilty|ytilt",
    "stroke": r"(stroke|trace)(id|idx|index|no|number)?",
    "index": r"idx",
    "down": r"(pen|is)?down|pen|(pen|button)(state|status)|button|contact",
    "up": r"(pen|is)up",
    "writer": r"(writer|subject|participant)(id|name)?",
    "sample": r"sample(id|no|number)?",
}
POINT = ("x", "y", "time", "pressure", "tilt_x", "tilt_y")
WORDS = {"true": 1, "yes": 1, "down": 1, "false": 0, "no": 0, "up": 0}
UNKNOWN = ("", "na", "n/a", "nan", "null", "none", "-")
GROUPED = re.compile(r"-?\d{1,3}(?![,.]\d{3}$)([,.'\s])\d{3}(\1\d{3})*((?!\1)[,.]\d+)?")
HEADER_WITHIN = 50  # lines


def _columns(row: list[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for index, cell in enumerate(row):
        heading = re.sub(r"[(\[].*|[^a-z]", "", cell[:80].lower())
        for name, pattern in HEADINGS.items():
            if re.fullmatch(pattern, heading):
                if name in found and name in ("x", "y"):
                    raise InkShieldError(f"two columns could be {name}: {row[found[name]]!r} and {cell!r}")
                found.setdefault(name, index)
    return found


def _find_header(text: str) -> tuple[dict[str, int], list[str], Iterator[tuple[int, list[str]]]]:
    for separator in ",;\t| ":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        for row in itertools.islice(reader, HEADER_WITHIN):
            if {"x", "y"} <= (columns := _columns(row)).keys():
                return columns, row, ((reader.line_num, cells) for cells in reader)
    raise InkShieldError(
        "it is not InkML, UNIPEN, SVC, IAM-OnDB XML, .pot, or UTF-8 CSV with columns named x and y"
    )


def _number(cell: str, line: int) -> float:
    try:
        return float(cell)
    except ValueError:
        word = cell.strip().lower().replace("\N{MINUS SIGN}", "-")
    if word in UNKNOWN or word in WORDS:
        return WORDS.get(word, np.nan)
    # One comma or point is a decimal mark. Only a repeated or a second kind of mark groups digits.
    if grouped := GROUPED.fullmatch(word):
        word = word.replace(grouped[1], "")
    try:
        return float(word.replace(",", "."))
    except ValueError:
        raise InkShieldError(f"line {line}: {cell[:30]!r} is not a plain number") from None


def read_table(text: str) -> list[Sample]:
    columns, header, lines = _find_header(text)
    rows = [
        (line, row)
        for line, row in lines
        if "".join(row).strip() and row != header and not row[0].startswith("#")
    ]
    if rows and not re.search(r"\d", "".join(rows[0][1])):  # a row of units
        del rows[0]
    if not rows:
        return []
    for line, row in rows:
        if len(row) <= max(columns.values()) or "".join(row[len(header) :]).strip():
            raise InkShieldError(f"line {line} has {len(row)} cells where the header has {len(header)}")
    read = {}
    for name, index in columns.items():
        cells = [row[index].strip() for _, row in rows]
        if name in ("stroke", "index", "sample", "writer"):
            # A label may be written only where it changes.
            filled: Iterator[str] = itertools.accumulate(cells, lambda last, cell: cell or last)
            read[name] = np.array(list(filled))
            continue
        commas = [cell for cell in cells if "," in cell]
        if (
            commas
            and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in commas)
            and len(commas) < len(cells)
        ):
            raise InkShieldError(
                f"{commas[0]!r} may be thousands or a decimal; save it without grouping digits"
            )
        read[name] = np.array([_number(cell, line) for cell, (line, _) in zip(cells, rows, strict=True)])
    if (missing := np.isnan(read["x"]) | np.isnan(read["y"])).any():
        raise InkShieldError(f"line {rows[missing.argmax()][0]} has no x or no y")
    if len(writers := set(read.get("writer", []))) > 1:
        raise InkShieldError(f"it holds the ink of {len(writers)} writers; save a file for each")
    return _samples(read)


def _samples(read: dict[str, np.ndarray]) -> list[Sample]:
    count = len(read["x"])
    # Columns of these names sometimes just number the rows.
    labels = {
        name: read[name]
        for name in ("stroke", "index", "sample")
        if name in read and (name == "stroke" or len(set(read[name])) < count / 2)
    }
    if "time" in read:
        read["time"] = milliseconds(read["time"])
    points = np.stack([read.get(name, np.full(count, np.nan)) for name in POINT], 1)
    strokes = labels.get("stroke", labels.get("index"))
    down = np.ones(count, bool)
    if "down" in read or "up" in read:
        down = read["down"] > 0 if "down" in read else read["up"] == 0
    elif (points[:, 3] > 0).any() and (idle := points[:, 3] == 0).any():
        # Within numbered strokes, a lone zero is the pen landing, and a run of them is hovering.
        in_run = np.convolve(idle, np.ones(3))[1:-1] > 1
        down = ~(idle & (in_run | (strokes is None)))
    elif strokes is None and "time" in read and count > 1:
        gaps = np.diff(read["time"])
        strokes = np.concatenate([[0], np.cumsum(gaps > max(50, 4 * np.median(gaps)))])
    elif strokes is None:
        raise InkShieldError(
            "nothing says where strokes end; add a stroke, pen_down, pressure or time column"
        )
    samples = labels.get("sample", np.zeros(count))
    parts = np.split(np.arange(count), np.flatnonzero(samples[1:] != samples[:-1]) + 1)
    found = (pen_down_strokes(points[p], down[p], None if strokes is None else strokes[p]) for p in parts)
    return [unit_pressure(Sample.of(own)) for own in found if own]
