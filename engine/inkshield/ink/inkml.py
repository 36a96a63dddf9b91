"""W3C InkML, in and out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.ink.channels import tilt_from_angles, unit_pressure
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


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


class _Reader:
    def __init__(self, root: Element) -> None:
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
            own = element if _tag(element) == "traceFormat" else element.find(".//{*}traceFormat")
            if own is None:
                own = self._referred(element, "traceFormatRef")
            source = self._referred(element, "inkSourceRef")
            if own is not None:
                self._formats[element] = _channels(own, element if source is None else source)
            else:
                self._formats[element] = self._format(source) or self._format(
                    self._referred(element, "contextRef")
                )
        return None if element is None else self._formats[element]

    def strokes(
        self, parent: Element, current: Format, group: Element | None
    ) -> Iterator[tuple[Element | None, np.ndarray]]:
        """Each pen-down stroke, with the group of ours that it belongs to."""
        for element in parent:
            tag = _tag(element)
            if tag in ("context", "traceFormat", "inkSource"):
                current = self._format(element) or current
            elif tag in ("trace", "traceGroup"):
                own = self._format(self._referred(element, "contextRef")) or current
                if tag == "traceGroup":
                    yield from self.strokes(element, own, element if _facts(element) else group)
                elif element.get("type") != "penUp" and (element.text or "").strip():
                    yield group, _stroke(element, own)


def _channels(trace_format: Element, source: Element) -> Format:
    resolutions = {
        entry.get("channel"): float(entry.get("value", 1)) or 1.0
        for entry in source.iterfind(".//{*}channelProperty[@name='resolution']")
    }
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


def _values(text: str, width: int) -> np.ndarray:
    """Decodes explicit values, and first (') and second (") differences. An order holds until the next."""
    rows: list[list[float]] = []
    orders, value, speed, turn = ["!"] * width, [np.nan] * width, [0.0] * width, [0.0] * width
    for point in filter(str.strip, text.split(",")):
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


def _stroke(trace: Element, channels: Format) -> np.ndarray:
    values = _values(trace.text or "", len(channels))
    read = {channel.name: values[:, index] * channel.scale for index, channel in enumerate(channels)}
    points = np.full((len(values), CHANNELS), np.nan)
    for column, name in NAMES.items():
        points[:, column] = read.get(name.upper(), np.nan)
    if len(points) and points[0, TIME] == 0:  # the channel counts from the stroke's own start
        points[:, TIME] += float(trace.get("timeOffset", 0))
    points[:, PRESSURE] /= next((c.top for c in channels if c.name == "F" and c.top), 1)
    if "OA" in read and "OE" in read and "OTX" not in read:
        points[:, TILT_X:] = tilt_from_angles(np.radians(read["OA"]), np.radians(read["OE"]))
    return points


def _facts(group: Element) -> dict[str, Any]:
    notes = {note.get("type"): note.text or "" for note in group.iterfind("{*}annotation")}
    return {fact: notes[FACT_PREFIX + fact] for fact in FACTS if FACT_PREFIX + fact in notes}


def read_inkml(root: Element) -> list[Sample]:
    """A sample for each group that InkShield wrote; another program's file is one sample."""
    reader = _Reader(root)
    groups: dict[Element | None, list[np.ndarray]] = {}
    # Some programs keep every trace among the definitions, and only refer to them.
    for parent in (root, *root.iterfind("{*}definitions")):
        for group, stroke in reader.strokes(parent, DEFAULT_FORMAT, None):
            groups.setdefault(group, []).append(stroke)
        if groups:
            break
    whole = {
        "text": root.findtext("{*}annotation[@type='truth']", ""),
        "device": root.findtext("{*}annotation[@type='device']", ""),
    }
    return [
        unit_pressure(Sample.of(strokes, **(whole if group is None else _facts(group))))
        for group, strokes in groups.items()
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
        columns = [column for column in NAMES if np.isfinite(sample.points[:, column]).any()]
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
        for stroke in sample.strokes:
            SubElement(group, "trace").text = ", ".join(
                " ".join(map(_text, row)) for row in stroke[:, columns]
            )
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _text(value: float) -> str:
    return "?" if np.isnan(value) else np.format_float_positional(value, trim="-")
