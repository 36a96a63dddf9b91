"""Wacom's Universal Ink Model, 3.0 and 3.1: Protocol Buffers in RIFF chunks. Fields are Wacom's numbers."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.ink.channels import date_of, sample_from_runs, tilt_from_angles
from inkshield.ink.formats.limits import check_points
from inkshield.ink.formats.protobuf import Message
from inkshield.ink.sample import CHANNELS, PRESSURE, TILT_X, TIME, Sample, Tool, X, Y

TOOLS: dict[int, Tool] = {0: "stylus", 1: "touch", 2: "mouse"}
HOVERING = (1, 3)
PIXELS_A_METRE = 96 / 0.0254  # the unit of drawn strokes


@dataclass(frozen=True)
class _Channel:
    name: str
    resolution: float  # values to the metre, second or radian
    precision: int  # decimal places
    most: float
    tool: Tool
    device: str


def is_uim(data: bytes) -> bool:
    return data[:4] == b"RIFF" and data[8:12] == b"UINK"


def _chunks(data: bytes) -> dict[bytes, bytes]:
    chunks: dict[bytes, bytes] = {}
    start = 12
    while start + 8 <= len(data) and len(chunks) < 32:
        name, size = data[start : start + 4], int.from_bytes(data[start + 4 : start + 8], "little")
        body = data[start + 8 : start + 8 + size]
        if len(body) < size or name in chunks:
            raise ValueError("a chunk is cut short")
        # After its version, HEAD has eight bytes about each chunk. The fifth is the compression.
        if name in (b"INPT", b"INKD") and any(chunks[b"HEAD"][8 * len(chunks) :][:1]):
            raise InkShieldError("its ink is compressed; save it without compression")
        chunks[name] = body
        start += 8 + size + size % 2
    return chunks


def _channels(contexts: Message) -> dict[bytes, _Channel]:
    tools = {provider.raw(1): TOOLS.get(provider.integer(2), "mouse") for provider in contexts.messages(2)}
    devices = {}
    for device in contexts.messages(3):
        facts = {entry.text(1): entry.text(2) for entry in device.messages(2)}
        devices[device.raw(1)] = f"{facts.get('dev.manufacturer', '')} {facts.get('dev.model', '')}".strip()
    return {
        channel.raw(1): _Channel(
            channel.text(2).rpartition("/")[2],
            channel.real(4) or 1,
            channel.integer(7),
            channel.real(6),
            tools.get(group.raw(5), "stylus"),
            devices.get(group.raw(6), ""),
        )
        for context in contexts.messages(5)
        for group in context.messages(2)
        for channel in group.messages(2)
    }


def _recorded(recording: Message, channels: dict[bytes, _Channel]) -> tuple[np.ndarray, _Channel]:
    """The points as the sensor gave them, and the channel of x, which says what made them."""
    read, found = {}, {}
    for data in recording.messages(5):
        channel = channels[data.raw(1)]
        found[channel.name] = channel
        read[channel.name] = data.signed_integers(2).cumsum() / 10.0**channel.precision
    points = np.full((len(read["X"]), CHANNELS), np.nan)
    for column, name in ((X, "X"), (Y, "Y")):
        points[:, column] = read[name] * (PIXELS_A_METRE / found[name].resolution)
    if "Timestamp" in read:
        points[:, TIME] = recording.integer(4) + read["Timestamp"] * 1000 / found["Timestamp"].resolution
    if "Pressure" in read:
        points[:, PRESSURE] = read["Pressure"] / (found["Pressure"].most or 1)
    if "Azimuth" in read and "Altitude" in read:
        angles = (read[name] / found[name].resolution for name in ("Azimuth", "Altitude"))
        points[:, TILT_X:] = tilt_from_angles(*angles)
    return points, found["X"]


def _drawn(stroke: Message, old: bool) -> np.ndarray:
    """The points of the curve on the screen, for a stroke that was saved without its sensor's data."""
    if old:
        xy = [np.frombuffer(stroke.raw(number), "<f4") for number in (4, 5)]
    elif stroke.raw(5):
        xy = [np.frombuffer(Message(stroke.raw(5)).raw(number), "<f4") for number in (1, 2)]
    else:
        spline, precision = Message(stroke.raw(6)), stroke.integer(2) >> 1 & 15
        xy = [spline.signed_integers(number).cumsum() / 10.0**precision for number in (1, 2)]
    return np.column_stack([*xy, np.full((len(xy[0]), CHANNELS - 2), np.nan)])


def read_uim(data: bytes) -> list[Sample]:
    """A sample for each tool and device. Ink that was erased is left out."""
    chunks = _chunks(data)
    if chunks[b"HEAD"][:2] not in (b"\3\0", b"\3\1"):
        raise InkShieldError("only versions 3.0 and 3.1 of Wacom's format can be read")
    if old := b"DATA" in chunks:
        whole = Message(chunks[b"DATA"])
        chunks = {b"INPT": whole.raw(1), b"INKD": whole.raw(2)}
    inputs, strokes = Message(chunks.get(b"INPT", b"")), Message(chunks.get(b"INKD", b"")).messages(1)
    channels, recordings = _channels(Message(inputs.raw(1))), inputs.messages(2)
    check_points(sum(len(column.raw(2)) for each in recordings for column in each.messages(5)[:1]))
    sources = [stroke.raw(20 if old else 15) for stroke in strokes]
    shown, recorded = set(sources), {recording.raw(1) for recording in recordings}
    runs: dict[tuple[Tool, str], list[tuple[np.ndarray, bool]]] = defaultdict(list)
    for recording in recordings:
        hovering = recording.integer(3) in HOVERING
        if hovering or not strokes or recording.raw(1) in shown:
            points, channel = _recorded(recording, channels)
            runs[channel.tool, channel.device].append((points, not hovering))
    samples = [
        sample
        for (tool, device), own in runs.items()
        for sample in sample_from_runs(own, tool=tool, device=device, written=date_of(own[0][0][:, TIME]))
    ]
    # A stray click is no reason to call a pen's file mixed.
    samples = [sample for sample in samples if np.ptp(sample.points[:, :2], axis=0).any()] or samples
    rest = [stroke for stroke, source in zip(strokes, sources, strict=True) if source not in recorded]
    return samples + sample_from_runs([(_drawn(stroke, old), True) for stroke in rest])
