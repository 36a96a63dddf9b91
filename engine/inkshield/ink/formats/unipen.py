"""UNIPEN: keywords that start with a dot, each followed by its lines. Its y axis points up."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.ink.channels import sample_from_runs
from inkshield.ink.formats.decoding import check_one_writer, decode_text
from inkshield.ink.formats.limits import check_points, check_size
from inkshield.ink.sample import CHANNELS, PRESSURE, TIME, Sample, X, Y

COLUMNS = {"X": X, "Y": Y, "T": TIME, "P": PRESSURE}
_KEYWORD = re.compile(r"^[ \t]*\.([A-Z][A-Z_]*)", re.MULTILINE | re.IGNORECASE)
_RANGE = re.compile(r"(\d+)(?::(\d+))?(?:-(\d+)(?::(\d+))?)?")  # component:point-component:point

Run = tuple[np.ndarray, bool]  # a component: its points, and whether the pen is down


@dataclass(frozen=True)
class _Segment:
    label: str
    ranges: str  # such as 3-5,7:10-7:42; where there are none, it lasts until the next segment
    first_of_set: int  # the component that its ranges count from
    place: int  # how many components came before it


def is_unipen(text: str) -> bool:
    return re.search(r"^[ \t]*\.(PEN_DOWN|INCLUDE)\b", text, re.MULTILINE | re.IGNORECASE) is not None


class _Includes:
    """Follows .INCLUDE only within the file's folder, or the `include` beside its collection's `data`."""

    def __init__(self, path: Path) -> None:
        path = path.resolve()
        collections = [folder.parent for folder in path.parents if folder.name.lower() == "data"]
        self._folders = [path.parent, *(collection / "include" for collection in collections[:1])]
        self._seen, self._size, self._lines = {path}, 0, 0
        self.missing: list[str] = []

    def statements(self, text: str, included: bool = False) -> Iterator[tuple[str, str, bool]]:
        """Each keyword, its lines, and whether it came from another file."""
        parts = _KEYWORD.split(text)
        for keyword, body in zip(map(str.upper, parts[1::2]), parts[2::2], strict=True):
            if keyword == "INCLUDE":
                yield from self.statements(self._read(body.strip().strip('"')), True)
            else:
                yield keyword, body.strip(), included

    def _read(self, name: str) -> str:
        relative = PurePosixPath(name.replace("\\", "/"))
        if not (relative.is_absolute() or ".." in relative.parts or ":" in name):
            for folder in self._folders:
                path = (folder / relative).resolve()
                if path in self._seen:
                    return ""
                if path.is_relative_to(folder) and path.is_file():
                    self._seen.add(path)
                    self._size += path.stat().st_size
                    check_size(self._size)
                    text = decode_text(path.read_bytes())
                    self._lines += text.count("\n")
                    check_points(self._lines)
                    return text
        self.missing.append(name)
        return ""


def read_unipen(text: str, path: Path) -> list[Sample]:
    """A sample for each of the largest segments: lines if it has them, else words, else characters."""
    includes, facts = _Includes(path), {"COORD": "X Y"}
    components: list[Run] = []
    own: list[int] = []  # the components in the file itself
    levels: dict[str, list[_Segment]] = defaultdict(list)
    first_of_set, writers = 0, set()
    for keyword, body, included in includes.statements(text):
        if keyword in ("PEN_DOWN", "PEN_UP"):
            if body:
                own += [len(components)] * (not included)
                components.append((_points(body, facts, keyword == "PEN_DOWN"), keyword == "PEN_DOWN"))
        elif keyword == "SEGMENT" and body:
            level, ranges, *_ = *body.split(maxsplit=2), ""
            label = re.search(r'"(.*)"', body)
            levels[level].append(_Segment(label[1] if label else "", ranges, first_of_set, len(components)))
        elif keyword == "START_SET":
            first_of_set = len(components)
        elif keyword == "WRITER_ID":
            writers.add(body)
        else:
            facts[keyword] = body
    # A missing .doc holds only notes on the collection. Any other file may hold ink.
    if lacking := [name for name in includes.missing if not (components and name.lower().endswith(".doc"))]:
        raise InkShieldError(
            f"it includes {lacking[-1][:80]!r}, which is neither in its folder nor in its collection"
        )
    check_one_writer(sorted(writers), "split it by .WRITER_ID")

    segments = min(levels.values(), key=len) if levels else []
    pieces: list[tuple[str, list[Run]]] = []
    used, points = set[int](), 0
    for segment, end in zip(
        segments, [*(each.place for each in segments[1:]), len(components)], strict=False
    ):
        runs = []
        for index, part in _parts(segment, end, len(components)):
            used.add(index)
            runs.append((components[index][0][part], components[index][1]))
            check_points(points := points + 1 + len(runs[-1][0]))
        pieces.append((segment.label, runs))
    # An included file serves many others, so only the file's own ink is kept where no segment names it.
    rest = own if segments else range(len(components))
    pieces.append(("", [components[index] for index in rest if index not in used]))
    device, written = " ".join(facts.get("PAD", "").split())[:80], _date(facts.get("DATE", ""))
    return [
        sample
        for label, runs in pieces
        for sample in sample_from_runs(runs, text=label, device=device, written=written)
    ]


def _parts(segment: _Segment, end: int, count: int) -> Iterator[tuple[int, slice]]:
    """The segment's components, with the points that it takes of each."""
    if not segment.ranges[:1].isdigit():
        yield from ((index, slice(None)) for index in range(segment.place, end))
        return
    for first, start, last, stop in _RANGE.findall(segment.ranges):
        low, high = (segment.first_of_set + int(number) for number in (first, last or first))
        if low >= count:
            raise InkShieldError(f"it is truncated or damaged: segment {segment.ranges[:30]} has no ink")
        for index in range(low, min(high + 1, count)):
            begin = int(start) if start and index == low else None
            yield index, slice(begin, int(stop) + 1 if stop and index == high else None)


def _date(text: str) -> str:
    """UNIPEN's dates are the month, the day and the year."""
    try:
        month, day, year = map(int, text.split())
        return date(year + 1900 * (80 <= year < 100) + 2000 * (year < 80), month, day).isoformat()
    except ValueError:
        return ""


def _points(body: str, facts: dict[str, str], down: bool) -> np.ndarray:
    names = facts["COORD"].upper().split()
    rows = [line.split() for line in body.splitlines() if line.strip()]
    if down and (wrong := next((row for row in rows if len(row) != len(names)), None)):
        raise InkShieldError(f"the point {' '.join(wrong)[:30]!r} doesn't fit .COORD {' '.join(names)[:30]}")
    table = np.array([row for row in rows if len(row) == len(names)], float).reshape(-1, len(names))
    points = np.full((len(table), CHANNELS), np.nan)
    for name, values in zip(names, table.T, strict=True):
        if name in COLUMNS:
            points[:, COLUMNS[name]] = values
    points[:, Y] *= -1
    for unit in ("INCH", "MM"):  # some pads are finer one way than the other
        across, upward = (facts.get(f"{axis}_POINTS_PER_{unit}", "") for axis in "XY")
        if across != upward and across and upward:
            points[:, Y] *= float(across) / float(upward)
            break
    return points
