"""Demo writers to try without a tablet. They live in memory, apart from the user's library."""

from __future__ import annotations

from inkshield.files import resource
from inkshield.ink.files import read_ink
from inkshield.ink.sample import Sample
from inkshield.writers.library import IN_MEMORY, WriterLibrary

# Made-up labels for writers of the UNIPEN collection. The last is never enrolled.
LABELS = ("Alder", "Birch", "Cedar", "Hazel", "Stranger")
QUESTIONED_WORDS = 8


def _words(label: str) -> list[Sample]:
    return read_ink(resource(f"samples/demo-{label.lower()}.inkml"))


def demo_library() -> WriterLibrary:
    library = WriterLibrary(IN_MEMORY)
    for label in LABELS[:-1]:
        library.enrol(label, _words(label)[QUESTIONED_WORDS:])
    return library


def demo_question(label: str) -> list[Sample]:
    """Words that the writer did not enrol."""
    return _words(label)[:QUESTIONED_WORDS]
