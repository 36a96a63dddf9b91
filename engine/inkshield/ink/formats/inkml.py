"""W3C InkML, in and out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.ink.channels import date_of, sample_from_runs, split_runs, tilt_from_angles
from inkshield.ink.formats.decoding import local_name
from inkshield.ink.sample import CHANNELS, PRESSURE, TILT_X, TILT_Y, TIME, Sample, X, Y

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
NAMES = {X: "X", Y: "Y", TIME: "T", PRESSURE: "F", TILT_X: "OTx", TILT_Y: "OTy"}
FACTS = ("tool", "device", "text", "written")
FACT_PREFIX = "inkshield:"

# A value with its optional order of difference. Values need no space between them if a sign parts them.
_VALUE = re.compile(r"""([!'"]?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|-?#[0-9A-Fa-f]+|\S)""")
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Channel:
    name: str
    scale: float = 1.0
    top: float | None = None


Format = tuple[Channel, ...]
DEFAULT_FORMAT = (Channel("X"), Channel("Y"))


@dataclass(frozen=True)
class Trace:
    """A trace with those that continue it."""

    elements: list[Element]
    channels: Format
    group: Element | None  # of ours, that it belongs to


class _Reader:
    def __init__(self, root: Element, from_office: bool) -> None:
        # Office states the digitiser's resolutions, but its x and y all share one unit. Outside a
        # document, its ink is known by how it names its sources.
        self._shared_resolution = None
        sources = (source.get(XML_ID, "") for source in root.iterfind(".//{*}inkSource"))
        if from_office or any(re.fullmatch(r"inkSrc\d+", source) for source in sources):
            first = root.find(".//{*}channelProperty[@channel='X'][@name='resolution']")
            self._shared_resolution = 1.0 if first is None else float(first.get("value", 1)) or 1.0
        self._unfinished: dict[Element | None, Trace] = {}
        self._by_id = {
            key: element for element in root.iter() if (key := element.get(XML_ID) or element.get("id"))
        }
        self._formats: dict[Element, Format | None] = {}

    def _referred(self, element: Element, attribute: str) -> Element | None:
        name = element.get(attribute, "").lstrip("#")
        if name and name not in self._by_id and not name.startswith("Default"):
            raise InkShieldError(f"it refers to {name!r}, which it doesn't define")
        return self._by_id.get(name)

    def _format(self, element: Element | None) -> Format | None:
        """The channels that a context, an ink source or a trace format gives, if any."""
        if element is not None and element not in self._formats:
            self._formats[element] = None  # ends a circle of references
            own = element if local_name(element) == "traceFormat" else element.find(".//{*}traceFormat")
            if own is None:
                own = self._referred(element, "traceFormatRef")
            source = self._referred(element, "inkSourceRef")
            if own is not None:
                self._formats[element] = _channels(
                    own, element if source is None else source, self._shared_resolution
                )
            else:
                self._formats[element] = self._format(source) or self._format(
                    self._referred(element, "contextRef")
                )
        return None if element is None else self._formats[element]

    def traces(self, parent: Element, current: Format, group: Element | None) -> Iterator[Trace]:
        """A trace is whole only once all have been given, since a later one may continue it."""
        for element in parent:
            tag = local_name(element)
            if tag in ("context", "traceFormat", "inkSource"):
                current = self._format(element) or current
            elif tag in ("trace", "traceGroup"):
                own = self._format(self._referred(element, "contextRef")) or current
                if tag == "traceGroup":
                    yield from self.traces(element, own, element if _facts(element) else group)
                    continue
                if trace := self._unfinished.pop(self._referred(element, "priorRef"), None):
                    trace.elements.append(element)
                else:
                    yield (trace := Trace([element], own, group))
                if element.get("continuation") in ("begin", "middle"):
                    self._unfinished[element] = trace


def _channels(trace_format: Element, source: Element, shared_resolution: float | None) -> Format:
    resolutions = {
        entry.get("channel"): float(entry.get("value", 1)) or 1.0
        for entry in source.iterfind(".//{*}channelProperty[@name='resolution']")
    }
    if shared_resolution:
        resolutions |= {"X": shared_resolution, "Y": shared_resolution}
    channels = []
    for entry in trace_format.iterfind(".//{*}channel"):
        name = entry.get("name", "")
        scale = {"s": 1000, "rad": 180 / np.pi}.get(entry.get("units", ""), 1) / resolutions.get(name, 1)
        top = float(entry.get("max", 0)) * scale
        channels.append(
            Channel(name.upper(), -scale if entry.get("orientation") == "-ve" else scale, top or None)
        )
    if not {"X", "Y"} <= {channel.name for channel in channels}:
        raise InkShieldError("its trace format has no X and Y channels")
    return tuple(channels)


def _values(texts: Sequence[str], width: int) -> np.ndarray:
    """Decodes explicit values, and first (') and second (") differences. An order holds until the next."""
    rows: list[list[float]] = []
    orders, value, speed, turn = ["!"] * width, [np.nan] * width, [0.0] * width, [0.0] * width
    points = (entry for text in texts for entry in enumerate(filter(str.strip, text.split(","))))
    for place, point in points:
        if place == 0:  # a continuation goes on from the last value, but states its own order
            orders = ["!"] * width
        tokens = _VALUE.findall(point)
        if len(tokens) < 2:
            raise InkShieldError(f"the point {point.strip()[:30]!r} has no X and Y")
        row = [np.nan] * width
        for i, (order, token) in enumerate(tokens[:width]):
            orders[i] = order or orders[i]
            if token == "?":
                continue
            last = {"!": value, "'": speed, '"': turn}[orders[i]][i]
            number = last if token == "*" else _number(token)
            if orders[i] == "!":
                step = number - value[i] if rows else 0.0
            else:
                step = number if orders[i] == "'" else speed[i] + number
            turn[i], speed[i] = step - speed[i], step
            row[i] = value[i] = number if orders[i] == "!" else value[i] + step
        rows.append(row)
    return np.array(rows).reshape(-1, width)


def _number(token: str) -> float:
    if token in ("T", "F"):
        return float(token == "T")
    return float(int(token.replace("#", ""), 16)) if "#" in token else float(token)


def _runs(trace: Trace) -> list[tuple[np.ndarray, bool]]:
    """The trace's points, parted where the pen lifts or lands."""
    first, channels = trace.elements[0], trace.channels
    values = _values([element.text or "" for element in trace.elements], len(channels))
    if not len(values):
        return []
    read = {channel.name: values[:, index] * channel.scale for index, channel in enumerate(channels)}
    points = np.full((len(values), CHANNELS), np.nan)
    for column, name in NAMES.items():
        points[:, column] = read.get(name.upper(), np.nan)
    if points[0, TIME] == 0:  # the channel counts from the stroke's own start
        points[:, TIME] += float(first.get("timeOffset", 0))
    points[:, PRESSURE] /= next((c.top for c in channels if c.name == "F" and c.top), 1)
    if "OA" in read and "OE" in read and "OTX" not in read:
        points[:, TILT_X:] = tilt_from_angles(np.radians(read["OA"]), np.radians(read["OE"]))
    # S is the tip's switch. Like any channel that is left out of a point, it keeps its last value.
    contact = read.get("S", read.get("F") if first.get("type") == "indeterminate" else None)
    if contact is None or first.get("type") == "penUp":
        return [(points, first.get("type") != "penUp")]
    last_stated = np.maximum.accumulate(np.arange(len(contact)) * np.isfinite(contact))
    return split_runs(points, contact[last_stated] != 0)


def _facts(group: Element) -> dict[str, Any]:
    notes = {note.get("type"): note.text or "" for note in group.iterfind("{*}annotation")}
    return {fact: notes[FACT_PREFIX + fact] for fact in FACTS if FACT_PREFIX + fact in notes}


def _file_facts(root: Element) -> dict[str, Any]:
    source, stamp = root.find(".//{*}inkSource"), root.find(".//{*}timestamp")
    made_by = "" if source is None else f"{source.get('manufacturer', '')} {source.get('model', '')}".strip()
    written = (
        "" if stamp is None else stamp.get("timeString") or date_of(np.array([stamp.get("time", 0)], float))
    )
    return {
        "text": root.findtext("{*}annotation[@type='truth']", ""),
        "device": root.findtext("{*}annotation[@type='device']", made_by),
        "written": written if re.match(r"\d{4}-\d\d-\d\d", written) else "",
    }


def read_inkml(root: Element, from_office: bool = False) -> list[Sample]:
    """A sample for each group that InkShield wrote; another program's file is one sample."""
    reader = _Reader(root, from_office)
    groups: dict[Element | None, list[tuple[np.ndarray, bool]]] = {}
    # Some programs keep every trace among the definitions, and only refer to them.
    for parent in (root, *root.iterfind("{*}definitions")):
        for trace in list(reader.traces(parent, DEFAULT_FORMAT, None)):
            groups.setdefault(trace.group, []).extend(_runs(trace))
        if any(groups.values()):
            break
    return [
        sample
        for group, runs in groups.items()
        for sample in sample_from_runs(runs, **(_file_facts(root) if group is None else _facts(group)))
    ]


def inkml_bytes(samples: Sequence[Sample]) -> bytes:
    root = Element("ink", xmlns="http://www.w3.org/2003/InkML")
    definitions = SubElement(root, "definitions")
    units = {
        TIME: {"units": "ms"},
        PRESSURE: {"max": "1"},
        TILT_X: {"units": "deg"},
        TILT_Y: {"units": "deg"},
    }
    defined = set()
    for sample in samples:
        known = np.isfinite(np.vstack([sample.points, sample.air])).any(0)
        columns = [column for column in NAMES if known[column]]
        context = "".join(NAMES[column] for column in columns)
        if context not in defined:
            defined.add(context)
            trace_format = SubElement(SubElement(definitions, "context", {XML_ID: context}), "traceFormat")
            for column in columns:
                SubElement(
                    trace_format,
                    "channel",
                    {"name": NAMES[column], "type": "decimal", **units.get(column, {})},
                )
        group = SubElement(root, "traceGroup", contextRef=f"#{context}")
        for fact in FACTS:
            if value := getattr(sample, fact):
                SubElement(group, "annotation", type=FACT_PREFIX + fact).text = _NOT_XML.sub(" ", value)
        for air, stroke in zip(sample.air_moves, [*sample.strokes, sample.points[:0]], strict=True):
            for points, kind in ((air, {"type": "penUp"}), (stroke, {})):
                if len(points):
                    rows = (" ".join(map(_text, row)) for row in points[:, columns])
                    SubElement(group, "trace", kind).text = ", ".join(rows)
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _text(value: float) -> str:
    return "?" if np.isnan(value) else np.format_float_positional(value, trim="-")
