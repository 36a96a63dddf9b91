"""Terminal output. Results go to standard output, and all else to standard error."""

from __future__ import annotations

import io
import sys
from enum import StrEnum

from rich.console import Console

# A name such as Łódź must not stop a job where the output's encoding lacks its letters.
for _stream in (sys.stdout, sys.stderr):
    if isinstance(_stream, io.TextIOWrapper):
        _stream.reconfigure(errors="backslashreplace")

# No markup: file names and writers' names are text.
results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
messages = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"
    mps = "mps"


def printable(text: str) -> str:
    """Keeps a file name's control characters and undecodable bytes from reaching the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def say(text: str, style: str | None = None) -> None:
    messages.print(printable(text), style=style)
