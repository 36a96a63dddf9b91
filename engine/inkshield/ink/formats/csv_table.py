"""CSV with a header row and a point a row. y points down."""

from __future__ import annotations

import csv
import itertools
import math
import re
import unicodedata
from array import array
from collections.abc import Iterator

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.ink.channels import date_of, milliseconds, sample_from_runs, split_runs
from inkshield.ink.formats.decoding import check_one_writer
from inkshield.ink.sample import TIME, Sample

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
LABELS = ("stroke", "index", "sample", "writer")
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
        lines = (line[0] for line in re.finditer(r".*\n|.+", text))  # without a second copy of the text
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for row in itertools.islice(reader, HEADER_WITHIN):
            if {"x", "y"} <= (columns := _columns(row)).keys():
                return columns, row, ((reader.line_num, cells) for cells in reader)
    raise InkShieldError(
        "it is not InkML, an Office document, Xournal++, Wacom UIM or SVC, UNIPEN, IAM-OnDB XML, .pot, "
        "or UTF-8 CSV with columns named x and y"
    )


def _number(cell: str, line: int) -> float:
    try:
        return float(cell)
    except ValueError:
        word = unicodedata.normalize("NFKC", cell).strip().lower().replace("\N{MINUS SIGN}", "-")
    if word in UNKNOWN or word in WORDS:
        return WORDS.get(word, np.nan)
    # One comma or point is a decimal mark. Only a repeated or a second kind of mark groups digits.
    if grouped := GROUPED.fullmatch(word):
        word = word.replace(grouped[1], "")
    try:
        return float(word.replace(",", "."))
    except ValueError:
        raise InkShieldError(f"line {line}: {cell[:30]!r} is not a plain number") from None


class _Labels:
    """A column of labels, kept as numbers. A label may be written only where it changes."""

    def __init__(self) -> None:
        self.values, self.numbers = array("d"), dict[str, int]()

    def add(self, cell: str, line: int) -> None:
        repeated = self.values and not cell
        self.values.append(self.values[-1] if repeated else self.numbers.setdefault(cell, len(self.numbers)))


class _Numbers:
    def __init__(self) -> None:
        self.values = array("d")
        self._commas, self._like_thousands, self._example = 0, 0, ""

    def add(self, cell: str, line: int) -> None:
        self.values.append(_number(cell, line))
        if "," in cell:
            self._commas, self._example = self._commas + 1, self._example or cell
            self._like_thousands += bool(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell))

    def check_commas(self) -> None:
        if 0 < self._commas == self._like_thousands < len(self.values):
            raise InkShieldError(
                f"{self._example!r} may be thousands or a decimal; save it without grouping digits"
            )


def read_table(text: str) -> list[Sample]:
    """Reads a row at a time, keeping eight bytes a cell."""
    places, header, lines = _find_header(text)
    rows = (
        (line, row) for line, row in lines if "".join(row).strip() and row != header and row[0][:1] != "#"
    )
    columns: dict[str, _Labels | _Numbers] = {
        name: _Labels() if name in LABELS else _Numbers() for name in places
    }
    last = max(places.values())
    for count, (line, row) in enumerate(rows):
        if count == 0 and not re.search(r"\d", "".join(row)):  # a row of units
            continue
        if len(row) <= last or "".join(row[len(header) :]).strip():
            raise InkShieldError(f"line {line} has {len(row)} cells where the header has {len(header)}")
        for name, column in columns.items():
            column.add(row[places[name]].strip(), line)
        if math.isnan(columns["x"].values[-1] + columns["y"].values[-1]):
            raise InkShieldError(f"line {line} has no x or no y")
    for name, column in columns.items():
        if isinstance(column, _Numbers):
            column.check_commas()
        elif name == "writer":
            check_one_writer(column.numbers, "save a file for each")
    read = {name: np.array(column.values) for name, column in columns.items()}
    return _samples(read) if len(read["x"]) else []


def _samples(read: dict[str, np.ndarray]) -> list[Sample]:
    count = len(read["x"])
    # Columns of these names sometimes just number the rows.
    labels = {
        name: read[name]
        for name in ("stroke", "index", "sample")
        if name in read and (name == "stroke" or read[name].max() + 1 < count / 2)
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
    return [
        sample
        for part in parts
        for sample in sample_from_runs(
            split_runs(points[part], down[part], None if strokes is None else strokes[part]),
            written=date_of(points[part, TIME]),
        )
    ]
