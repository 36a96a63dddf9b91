"""InkShield's engine. The names load on first use, since torch takes seconds to import."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inkshield.errors import DocumentError, InkShieldError, NoInkError

if TYPE_CHECKING:
    from inkshield.analysis import Box, Edit
    from inkshield.checking.report import Report
    from inkshield.documents.framing import Framing
    from inkshield.ink.files import read_ink, write_ink
    from inkshield.ink.sample import Sample
    from inkshield.protection.pipeline import protect_as_one_pdf, protect_file
    from inkshield.protection.progress import Progress
    from inkshield.protection.settings import STRENGTHS, Settings
    from inkshield.writers.evidence import Identification
    from inkshield.writers.library import WriterLibrary, compare_ink

_HOMES = {
    "STRENGTHS": "protection.settings",
    "Box": "analysis",
    "Edit": "analysis",
    "Progress": "protection.progress",
    "Report": "checking.report",
    "Settings": "protection.settings",
    "Framing": "documents.framing",
    "protect_as_one_pdf": "protection.pipeline",
    "protect_file": "protection.pipeline",
    "Identification": "writers.evidence",
    "Sample": "ink.sample",
    "WriterLibrary": "writers.library",
    "compare_ink": "writers.library",
    "read_ink": "ink.files",
    "write_ink": "ink.files",
}

__all__ = [
    "STRENGTHS",
    "Box",
    "DocumentError",
    "Edit",
    "Framing",
    "Identification",
    "InkShieldError",
    "NoInkError",
    "Progress",
    "Report",
    "Sample",
    "Settings",
    "WriterLibrary",
    "compare_ink",
    "protect_as_one_pdf",
    "protect_file",
    "read_ink",
    "write_ink",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'inkshield' has no attribute {name!r}")
    return getattr(import_module(f"inkshield.{_HOMES[name]}"), name)
