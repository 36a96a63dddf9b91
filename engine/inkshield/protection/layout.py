"""Where a page's handwriting is."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkshield.documents.page import Page, to_grey, turned
from inkshield.protection.ink import INK, find_ink
from inkshield.protection.levelling import (
    DIMMEST_PAPER,
    dark_grounds,
    dark_on_light,
    darkness,
    disc,
    paper_colour,
)
from inkshield.protection.mask import PAPER_WORD_HEIGHT, edge_mask
from inkshield.protection.survey import survey
from inkshield.protection.words import Box, by_size, split_words


@dataclass(frozen=True)
class Edit:
    """A region that the user adds to the handwriting, or leaves as it is. Later edits win."""

    box: Box
    include: bool
    cover: bool = False  # lifts the writing off the paper for good


@dataclass(frozen=True)
class Word:
    box: Box
    paper: float  # the grey that counts as white around it
    size: float  # the height of a typical word of its kind: a signature is not the size of the print above it


@dataclass(frozen=True, eq=False)
class Writing:
    """The part of a layout that is small enough to keep."""

    words: list[Word]
    height: float  # of a typical word, in pixels
    inverted: np.ndarray | None  # a coarse map of light writing on a dark ground
    sideways: bool  # the lines run up or down the picture


@dataclass(frozen=True, eq=False)
class Layout(Writing):
    paper: np.ndarray  # the page without its strokes
    ink: np.ndarray
    mask: np.ndarray
    excluded: np.ndarray

    @property
    def writing(self) -> Writing:
        return Writing(self.words, self.height, self.inverted, self.sideways)

    def near_ink(self, distance: float) -> np.ndarray:
        """The ink and what lies within a distance of it, in pixels of a word scaled to 64 px high."""

        def radius(size: float) -> int:
            return math.ceil(distance * size / PAPER_WORD_HEIGHT) + 1

        near: np.ndarray = cv2.dilate(self.ink.view(np.uint8), disc(radius(self.height)))
        for word in self.words:
            if word.size > self.height:
                window = word.box.grown(radius(word.size), radius(word.size)).window
                near[window] |= cv2.dilate(self.ink[window].view(np.uint8), disc(radius(word.size)))
        return near.view(bool)

    def turned(self, turns: int) -> Layout:
        height, width = self.ink.shape
        words = [replace(word, box=word.box.turned(turns, width, height)) for word in self.words]
        maps = (turned(own, turns) for own in (self.paper, self.ink, self.mask, self.excluded))
        inverted = None if self.inverted is None else turned(self.inverted, turns)
        return Layout(words, self.height, inverted, self.sideways ^ bool(turns % 2), *maps)


def writing_grey(page: Page, inverted: np.ndarray | None) -> np.ndarray:
    return dark_on_light(to_grey(page.look), inverted)


def find_layout(page: Page, edits: Sequence[Edit] = (), pause: Callable[[], None] = lambda: None) -> Layout:
    """`pause` is called between the slow parts, and may raise to stop."""
    inverted = dark_grounds(page.look)
    look = dark_on_light(page.look, inverted)
    height, sideways = survey(look)
    pause()
    paper = paper_colour(look, height)
    dark = darkness(look, paper)
    pause()
    ink = find_ink(dark, paper, height)
    pause()
    excluded = np.zeros(ink.shape, bool)
    for edit in edits:
        window = edit.box.window
        excluded[window] = not edit.include
        if not edit.include:
            ink[window] = False
        elif dark[window].size:
            # The user vouches for this region, so marks half as dark as usual count, and lines too.
            ink[window] |= dark[window] > np.median(dark[window]) + INK // 2
    upright = turned(ink, sideways)
    boxes = [
        (box.turned(-sideways, upright.shape[1], upright.shape[0]), size)
        for part, size in by_size(upright, height)
        for box in split_words(part, size)
    ]
    words = [Word(box, white_point(look, paper, ink, box), size) for box, size in boxes]
    return Layout(words, height, inverted, sideways, paper, ink, edge_mask(dark, ink, height), excluded)


def white_point(look: np.ndarray, paper: np.ndarray, ink: np.ndarray, box: Box) -> float:
    """A grey just under the paper's grain. Models would otherwise know a page by its paper, not its hand."""
    level = float(np.median(to_grey(paper[box.window])))
    bare = to_grey(look[box.window])[cv2.dilate(ink[box.window].astype(np.uint8), disc(2)) == 0]
    grain = float(np.percentile(bare, 10)) if bare.size else level
    return max(DIMMEST_PAPER, 0.88 * level, min(level, grain))


def word_crops(grey: np.ndarray, words: Sequence[Word], turns: int = 0) -> list[np.ndarray]:
    """The words as a forger would cut them out: upright, with their paper made white."""
    return [
        turned(cv2.convertScaleAbs(grey[word.box.window], alpha=255 / word.paper), turns) for word in words
    ]
