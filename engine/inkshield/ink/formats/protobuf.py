"""Just enough of Protocol Buffers to read Wacom's files. Wacom's own library pins old versions of others."""

from __future__ import annotations

from collections import defaultdict

import numpy as np


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """The number, and where the next thing starts."""
    value = 0
    for index in range(10):
        value |= (data[start + index] & 0x7F) << 7 * index
        if data[start + index] < 0x80:
            return value, start + index + 1
    raise ValueError("a number has no end")


class Message:
    """Fields by number, each as its bytes. One that is left out is empty, or 0."""

    def __init__(self, data: bytes) -> None:
        self._fields: dict[int, list[bytes]] = defaultdict(list)
        end = 0
        while end < len(data):
            key, start = _varint(data, end)
            if key & 7 == 0:
                end = _varint(data, start)[1]
            elif key & 7 == 2:
                size, start = _varint(data, start)
                end = start + size
            else:
                end = start + {1: 8, 5: 4}[key & 7]
            if end > len(data):
                raise ValueError("a field is cut short")
            self._fields[key >> 3].append(data[start:end])

    def raw(self, number: int) -> bytes:
        return b"".join(self._fields[number])

    def text(self, number: int) -> str:
        return self.raw(number).decode(errors="replace")

    def integer(self, number: int) -> int:
        return _varint(self.raw(number) or b"\0", 0)[0]

    def real(self, number: int) -> float:
        data = self.raw(number) or bytes(4)
        return float(np.frombuffer(data, "<f8" if len(data) == 8 else "<f4")[0])

    def messages(self, number: int) -> list[Message]:
        return [Message(data) for data in self._fields[number]]

    def signed_integers(self, number: int) -> np.ndarray:
        data = np.frombuffer(self.raw(number), np.uint8)
        starts = np.flatnonzero(np.concatenate([[True], data < 0x80])[:-1])
        places = np.arange(len(data)) - np.repeat(starts, np.diff(starts, append=len(data)))
        values = np.add.reduceat((data & 0x7F).astype(np.int64) << 7 * places, starts)
        return (values >> 1) ^ -(values & 1)
