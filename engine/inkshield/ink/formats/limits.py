"""How much a pen file may hold. Counting comes before parsing, which takes far more memory."""

from __future__ import annotations

from inkshield.errors import InkShieldError
from inkshield.ink.sample import MAX_POINTS

MAX_BYTES = 128_000_000  # unpacked, and with whatever it includes
MAX_FILE_POINTS = 2 * MAX_POINTS


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InkShieldError(f"it is over the limit of {MAX_BYTES // 10**6} MB")


def check_points(count: int) -> None:
    if count > MAX_FILE_POINTS:
        raise InkShieldError(f"it is over the limit of {MAX_FILE_POINTS:,} points or lines; split it")
