"""ICC colour profiles that hold colours and nothing else."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import ImageCms

HEADER = 128
COLOUR_TAGS = re.compile(rb"[rgb]XYZ|[rgbk]TRC|wtpt|bkpt|chad|cicp|A2B\d|B2A\d|D2B\d|B2D\d")
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
D50 = np.array([0.9642, 1.0, 0.8249])
SRGB_OR_UNKNOWN = (1, 2)  # codes for primaries in ITU-T H.273


def without_text(profile: bytes | None) -> bytes | None:
    """The same colours, without the names, serial numbers and dates. None if it is missing or broken."""
    try:
        return _assembled(profile, _colour_tags(profile)) if profile else None
    except struct.error:
        return None


def from_primaries(nclx: Mapping[str, Any]) -> bytes | None:
    """A profile for the colours that a HEIC file names by number, such as Display P3."""
    if nclx["color_primaries"] in SRGB_OR_UNKNOWN or not nclx.get("color_primary_white_y"):
        return None
    names = ("red", "green", "blue", "white")
    x, y = (np.array([nclx[f"color_primary_{name}_{axis}"] for name in names]) for axis in "xy")
    colours = np.stack([x, y, 1 - x - y])
    white = colours[:, 3] / y[3]
    primaries = colours[:, :3] * np.linalg.solve(colours[:, :3], white)
    to_d50 = np.linalg.solve(BRADFORD, np.diag(BRADFORD @ D50 / (BRADFORD @ white)) @ BRADFORD)
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tags = _colour_tags(srgb)
    for name, colour in zip((b"rXYZ", b"gXYZ", b"bXYZ"), (to_d50 @ primaries).T, strict=True):
        tags[name] = struct.pack(">4s4x3i", b"XYZ ", *(round(value * 65536) for value in colour))
    return _assembled(srgb, tags)


def _colour_tags(profile: bytes) -> dict[bytes, bytes]:
    (count,) = struct.unpack_from(">I", profile, HEADER)
    entries = (struct.unpack_from(">4sII", profile, HEADER + 4 + 12 * n) for n in range(count))
    return {name: profile[at : at + size] for name, at, size in entries if COLOUR_TAGS.fullmatch(name)}


def _assembled(model: bytes, tags: dict[bytes, bytes]) -> bytes:
    """A profile of the model's version and colour space. The format requires a description."""
    if model[8] >= 4:
        name = struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", 12, 28) + "Colour".encode("utf-16-be")
    else:
        name = struct.pack(">4s4xI7s78x", b"desc", 7, b"Colour")
    tags = {b"desc": name, **tags}
    start, body, table = HEADER + 4 + 12 * len(tags), b"", struct.pack(">I", len(tags))
    places: dict[bytes, int] = {}  # the three curves are often one
    for tag, data in tags.items():
        if data not in places:
            places[data] = start + len(body)
            body += data + bytes(-len(data) % 4)
        table += struct.pack(">4sII", tag, places[data], len(data))
    date = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)
    header = struct.pack(">I4x16s12s4s24x16s48x", start + len(body), model[8:24], date, b"acsp", model[64:80])
    return header + table + body
