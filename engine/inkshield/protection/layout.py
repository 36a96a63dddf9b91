"""Where a page's handwriting is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from inkshield.documents.page import Page, to_grey
from inkshield.protection.ink import INK, find_ink, writing_height
from inkshield.protection.levelling import DIMMEST_PAPER, darkness, is_light_on_dark, paper_colour
from inkshield.protection.mask import edge_mask
from inkshield.protection.words import Box, split_words


@dataclass(frozen=True)
class Edit:
    """A region that the user adds to the handwriting, or leaves as it is. Later edits win."""

    box: Box
    include: bool


@dataclass(frozen=True)
class Word:
    box: Box
    paper: float  # the grey of the paper around it


@dataclass(frozen=True, eq=False)
class Layout:
    words: list[Word]
    height: float  # of a typical word, in pixels
    paper: np.ndarray  # the page without its strokes
    ink: np.ndarray
    mask: np.ndarray
    excluded: np.ndarray
    inverted: bool  # light writing on a dark ground


def dark_on_light(look: np.ndarray, inverted: bool) -> np.ndarray:
    return ~look if inverted else look


def writing_grey(page: Page, inverted: bool) -> np.ndarray:
    return dark_on_light(to_grey(page.look), inverted)


def find_layout(page: Page, edits: Sequence[Edit] = (), pause: Callable[[], None] = lambda: None) -> Layout:
    """`pause` is called between the slow parts, and may raise to stop."""
    inverted = is_light_on_dark(page.look)
    look = dark_on_light(page.look, inverted)
    height = writing_height(look)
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
    words = [
        Word(box, max(DIMMEST_PAPER, float(np.median(to_grey(paper[box.window])))))
        for box in split_words(ink, height)
    ]
    return Layout(words, height, paper, ink, edge_mask(dark, ink, height), excluded, inverted)


def levelled_crop(grey: np.ndarray, word: Word) -> np.ndarray:
    """A word as a forger would cut it out, with its paper made white."""
    return np.minimum(grey[word.box.window] * (255 / word.paper) + 0.5, 255).astype(np.uint8)
