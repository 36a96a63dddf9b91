"""CASIA's `.pot`: for each character its size, code and stroke count, then points of two 16-bit integers."""

from __future__ import annotations

import struct

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.ink.channels import split_runs
from inkshield.ink.sample import Sample

HEADER = struct.Struct("<H4sH")
END_OF_CHARACTER = b"\xff" * 4


def is_pot(data: bytes) -> bool:
    size = int.from_bytes(data[:2], "little")
    return size > HEADER.size and data[size - 4 : size] == END_OF_CHARACTER


def read_pot(data: bytes) -> list[Sample]:
    samples: list[Sample] = []
    start = 0
    while start < len(data):
        end = start + int.from_bytes(data[start : start + 2], "little")
        if end < start + HEADER.size + 4 or data[end - 4 : end] != END_OF_CHARACTER:
            raise InkShieldError(f"character {len(samples) + 1} is truncated or damaged")
        code = HEADER.unpack_from(data, start)[1]
        points = np.frombuffer(data[start + HEADER.size : end], "<i2").reshape(-1, 2)
        runs = split_runs(points, points[:, 0] != -1)  # x is -1 at the end of a stroke
        if strokes := [run for run, down in runs if down]:
            samples.append(
                Sample.of(strokes, text=code[::-1].replace(b"\0", b"").decode("gb18030", "replace"))
            )
        start = end
    return samples
