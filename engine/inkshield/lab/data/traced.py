"""Every data set's words as traces, for the models that must see the hand and not the pen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from inkshield.files import atomic_write
from inkshield.lab.data.pens import Ink, read_groups
from inkshield.lab.data.words import read_words
from inkshield.mimicry.crops import to_height
from inkshield.mimicry.tracing import THINNING_HEIGHT, darkness, trace

SCANNED_SETS = ("iam-train", "iam-test", "csafe", "hdbpmn", "copiste-lines")
PEN_SETS = ("unipen", "ibm-ub-1", "iam-ondb")
MOST_PEN_WORDS = 110  # a writer
PIECE = 2.6  # line heights: the width of the pieces that stand for a line's words


@dataclass(frozen=True, eq=False)
class TracedWords:
    """One entry a word. `texts` is empty for a piece of a line."""

    traces: list[np.ndarray]
    writers: np.ndarray
    pages: np.ndarray
    texts: np.ndarray
    sets: np.ndarray

    def where(self, chosen: np.ndarray) -> TracedWords:
        """Takes a mask or indices."""
        indices = np.arange(len(self.traces))[chosen]
        facts = (own[indices] for own in (self.writers, self.pages, self.texts, self.sets))
        return TracedWords([self.traces[index] for index in indices], *facts)

    def joined(self, other: TracedWords) -> TracedWords:
        facts = (
            np.concatenate([vars(self)[name], vars(other)[name]])
            for name in ("writers", "pages", "texts", "sets")
        )
        return TracedWords(self.traces + other.traces, *facts)

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            np.savez(
                file,
                segments=np.concatenate(self.traces, dtype=np.float16),
                ends=np.cumsum([len(own) for own in self.traces]),
                facts=np.stack([self.writers, self.pages, self.texts, self.sets]),
            )

    @classmethod
    def load(cls, path: Path) -> TracedWords:
        with np.load(path) as saved:
            return cls(np.split(saved["segments"], saved["ends"][:-1]), *saved["facts"])


def traced_words(data: Path, split: str, cache: Path) -> TracedWords:
    """Tracing takes minutes, so the result is kept in the folder `cache`."""
    path = cache / f"traced-{split}.npz"
    if not path.exists():
        traces, facts = [], []
        for ink, *own in (*_scanned(data, split), *(_drawn(data) if split == "train" else ())):
            traces.append(trace(ink).astype(np.float16))
            facts.append(own)
        TracedWords(traces, *np.array(facts).T).save(path)
    return TracedWords.load(path)


def _scanned(data: Path, split: str) -> Iterator[tuple[np.ndarray, str, str, str, str]]:
    for name in SCANNED_SETS:
        for word in read_words(data, name, split):
            ink, is_line = darkness(to_height(word.image)), name.endswith("lines")
            for piece in _pieces(ink) if is_line else [ink]:
                yield piece, word.writer, word.page, "" if is_line else word.text[:24], name


def _drawn(data: Path) -> Iterator[tuple[np.ndarray, str, str, str, str]]:
    for group in read_groups(data, "train", PEN_SETS):
        for writer, inks in group.writers.items() if group.kind != "character" else ():
            pieces: list[tuple[np.ndarray, str, str]] = []
            for ink in inks:
                if len(pieces) >= MOST_PEN_WORDS:
                    break
                width, height = np.ptp(ink.xy, axis=0)
                if group.kind == "line" and 3 * height < width < 25 * height:
                    pieces += [(piece, ink.session, "") for piece in _pieces(drawn_ink(ink))]
                elif 0 < 0.15 * len(ink.text) * height < width < min(1.6 * len(ink.text), 8) * height:
                    pieces.append((drawn_ink(ink), ink.session, ink.text[:24]))
            for piece, session, text in pieces:
                yield piece, writer, session, text, group.dataset


def drawn_ink(ink: Ink, height: int = THINNING_HEIGHT, thickness: int = 2) -> np.ndarray:
    """A pen trajectory as 8-bit ink (paper 0), `height` pixels high."""
    xy = ink.xy - ink.xy.min(0)
    xy = xy * (height - 2 * thickness - 1) / max(xy[:, 1].max(), xy[:, 0].max() / 25, 1e-6) + thickness
    picture = np.zeros((height, int(xy[:, 0].max()) + thickness + 1), np.uint8)
    strokes = [rounded(rounded(stroke)) for stroke in np.split(xy, ink.lengths.cumsum()[:-1])]
    lines = [(stroke * 16).astype(np.int32) for stroke in strokes]
    return cv2.polylines(picture, lines, False, (255,), thickness, cv2.LINE_AA, 4)


def rounded(stroke: np.ndarray) -> np.ndarray:
    """Chaikin's corner cutting, since a slow tablet records a curve as a polygon."""
    ends = np.repeat(np.concatenate([stroke[:1], stroke, stroke[-1:]]), 2, 0)
    return (ends[:-2] + 2 * ends[1:-1] + ends[2:]) / 4


def _pieces(line: np.ndarray) -> list[np.ndarray]:
    """A line cut into word-sized pieces, where it has least ink."""
    step, profile = round(PIECE * len(line)), np.convolve(line.sum(0), np.ones(9), "same")
    cuts = [0]
    while cuts[-1] + 1.5 * step < len(profile):
        start = cuts[-1] + step // 2
        cuts.append(start + int(profile[start : start + step].argmin()))
    return [line[:, left:right] for left, right in pairwise([*cuts, len(profile)])]
