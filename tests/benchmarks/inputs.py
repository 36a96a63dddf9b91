"""Inputs of any size, made from the bundled samples. Only their size matters here."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from inkshield.cases.case import Case
from inkshield.cases.exhibits import Original
from inkshield.documents import Page, open_document
from inkshield.documents.encoding import Output
from inkshield.documents.page import to_grey
from inkshield.documents.writing import write_pages
from inkshield.files import resource
from inkshield.ink.files import read_ink, write_ink
from inkshield.ink.sample import Sample
from inkshield.mimicry.crops import resized
from inkshield.writers.demo import LABELS
from inkshield.writers.library import IN_MEMORY, WriterLibrary

LETTER = resource("samples/letter-1921.jpg")
A3_AT_600_DPI = (9921, 7016)
POINTS_AN_HOUR = 720_000
WORDS_A_LINE = 6


def _letter() -> np.ndarray:
    with open_document(LETTER) as document:
        return document.page(0).pixels


def _write(path: Path, pages: list[Page]) -> Path:
    path.parent.mkdir(exist_ok=True)
    write_pages(path, pages, Output().encoding(path, len(pages)))
    return path


def _notes(count: int) -> list[Page]:
    """A line of writing each."""
    letter = _letter()
    return [Page(letter[330:430, n % 200 : 640 + n % 200].copy(), dpi=(150, 150)) for n in range(count)]


def pdf(folder: Path, count: int) -> list[Path]:
    return [_write(folder / f"{count} pages.pdf", _notes(count))]


def files(folder: Path, count: int) -> list[Path]:
    return [_write(folder / f"{count} files" / f"{n}.png", [page]) for n, page in enumerate(_notes(count))]


def a3_scan(folder: Path) -> list[Path]:
    pixels = resized(np.tile(to_grey(_letter()), (2, 2)), *A3_AT_600_DPI[::-1])
    return [_write(folder / "a3.png", [Page(pixels, dpi=(600, 600))])]


def _words() -> list[Sample]:
    return [word for label in LABELS for word in read_ink(resource(f"samples/demo-{label.lower()}.inkml"))]


def _moved(word: Sample, by: int) -> Sample:
    """The library takes it for new ink. Moved backward, it is also bent, and so no copy of the word."""
    points = word.points + np.array([by, 0, 0, 0, 0, 0])
    if by < 0:
        points[:, 1] += 0.1 * np.ptp(points[:, 1]) * np.sin(np.linspace(0, 9, len(points)) + by)
    return replace(word, points=points)


def ink(path: Path, points: int = 0) -> Path:
    """A line, or at least this many points."""
    line = _words()[:WORDS_A_LINE]
    lines = 1 + points // sum(len(word.points) for word in line)
    write_ink(path, [_moved(word, -1 - n) for n in range(lines) for word in line])
    return path


def exported_library(path: Path, writers: int) -> Path:
    words = _words()
    with WriterLibrary(IN_MEMORY) as library:
        for n in range(writers):
            start = n % (len(words) - WORDS_A_LINE)
            library.enrol(f"writer {n}", [_moved(word, n) for word in words[start : start + WORDS_A_LINE]])
        library.export_to(path)
    return path


def case(path: Path) -> Path:
    """With ten writers and no exhibits."""
    words = _words()
    with Case.create(path) as made:
        for n in range(10):
            made.enrol(f"writer {n}", [Original.of(words[14 * n : 14 * n + 14], f"{n}.inkml", False)])
    return path


def exhibits(folder: Path, count: int) -> list[Path]:
    words, paths = _words(), [folder / f"exhibit {n}.inkml" for n in range(count)]
    for n, path in enumerate(paths):
        start = n % (len(words) - WORDS_A_LINE)
        write_ink(path, [_moved(word, -1 - n) for word in words[start : start + WORDS_A_LINE]])
    return paths
