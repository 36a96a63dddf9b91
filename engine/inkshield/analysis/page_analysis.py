"""A page's handwriting, found once, and what the user wants done with each word."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inkshield.analysis.box import Box
from inkshield.analysis.mask import edge_mask
from inkshield.analysis.planes import backdrop_of, shown_on, writable, write_planes
from inkshield.analysis.word import State, Word
from inkshield.cancelling import CancelCheck
from inkshield.documents.page import Page


@dataclass(frozen=True)
class Edit:
    """A region whose writing is protected, kept as it is, or covered (lifted off). Later edits win."""

    box: Box
    include: bool
    cover: bool = False

    @property
    def state(self) -> State:
        return "cover" if self.cover else "protect" if self.include else "keep"

    def takes(self, word: Word) -> bool:
        """A word moves as a whole, so a region to keep takes any word that reaches into it."""
        common = self.box.overlap(word.box)
        if common.area in (0, word.box.area):
            return bool(common.area)
        inked = word.layer.share() > 127
        inside = inked[common.inside(word.layer.box).window].sum()
        return bool(inside > inked.sum() * {"keep": 0, "cover": 0.2, "protect": 0.5}[self.state])


@dataclass(frozen=True, eq=False)
class PageAnalysis:
    size: tuple[int, int]  # width and height
    found: tuple[Word, ...]
    edits: tuple[Edit, ...] = ()

    def edited(self, edits: Sequence[Edit]) -> PageAnalysis:
        """The unedited analysis with these edits."""
        return replace(self, edits=tuple(edits))

    def completed(
        self, page: Callable[[], Page], check_cancelled: CancelCheck = lambda: None
    ) -> PageAnalysis:
        """Also with what the finder left in a region to cover, or in one to protect that has no word.

        The user has said that there is writing there. Only then is `page` called, and that region looked at.
        """
        found, clicks = list(self.found), {word.box for word in self.found}
        for edit in self.edits:
            own = [word for word in found if edit.box.overlap(word.box).area]
            if edit.box not in clicks and (edit.cover or (edit.include and not own)):
                from inkshield.analysis.vouching import vouched_words  # it needs torch

                found += vouched_words(page(), edit.box, own, check_cancelled)
        return replace(self, found=tuple(found))

    @cached_property
    def words(self) -> list[Word]:
        """Every word found, with its state after the edits. An edit with a word's own box is for it alone."""
        words, by_box = list(self.found), {word.box: index for index, word in enumerate(self.found)}
        for edit in self.edits:
            clicked = by_box.get(edit.box)
            taken = (n for n, word in enumerate(words) if edit.takes(word)) if clicked is None else [clicked]
            for index in taken:
                words[index] = replace(words[index], state=edit.state)
        return words

    def having(self, *states: State) -> list[Word]:
        return [word for word in self.words if word.state in states]

    def untouchable(self) -> list[Box]:
        """The regions left as they are, which not even a neighbour's moved stroke may enter."""
        clicks = {word.box for word in self.found}
        return [
            edit.box
            for index, edit in enumerate(self.edits)
            if edit.state == "keep"
            and edit.box not in clicks
            and not any(e.state != "keep" and e.box.overlap(edit.box).area for e in self.edits[index + 1 :])
        ]

    def mask(self) -> np.ndarray:
        """The stroke edges of the words to protect, as booleans (height, width)."""
        mask = np.zeros(self.size[::-1], bool)
        for word in self.having("protect"):
            mask[word.layer.box.window] |= edge_mask(word.layer.share(), word.height)
        return mask

    def ink(self) -> np.ndarray:
        """Each pixel's share of the ink to protect or cover, 0 to 255 (height, width)."""
        ink = np.zeros(self.size[::-1], np.uint8)
        for word in self.having("protect", "cover"):
            ink[word.layer.box.window] |= word.layer.share()
        return ink

    def emptied(self, page: Page, states: tuple[State, ...] = ("protect", "cover")) -> Page:
        """A copy of the page with those words lifted off."""
        page, kept = writable(page), self.untouchable()
        for layer in (word.layer for word in self.having(*states)):
            lifted, free = layer.lifted, layer.lifted
            for box in kept:
                free[box.inside(layer.box).window] = False
            write_planes(page, layer.box, free, layer.paper[free[lifted]])
        return page


def analyse(page: Page, check_cancelled: CancelCheck = lambda: None) -> PageAnalysis:
    """`check_cancelled` is called between the slow parts, and may raise to stop."""
    words = _find_words(page, check_cancelled)
    turns = int(
        np.bincount([word.turns for word in words], [max(word.box[2:]) for word in words], 4).argmax()
    )
    if turns:  # the finder is at its best on upright writing
        upright = page.turned(-turns)
        again = [word.turned(turns, *upright.size) for word in _find_words(upright, check_cancelled)]
        # A column of upright characters only looks turned, so what the first look alone found is kept.
        taken = np.zeros(page.size[::-1], bool)
        for word in again:
            taken[word.layer.box.window] |= word.layer.lifted
        words = again + [
            word
            for word in words
            if word.state == "protect" and not taken[word.layer.box.window][word.layer.lifted].any()
        ]
    return PageAnalysis(page.size, tuple(words))


def _find_words(page: Page, check_cancelled: CancelCheck) -> list[Word]:
    # Imported here, since torch would slow the window's start.
    from inkshield.analysis.direction import right_way_up, without_show_through
    from inkshield.analysis.finding import find_ink
    from inkshield.analysis.grouping import group_words
    from inkshield.analysis.lifting import lift

    maps = find_ink(shown_on(page, backdrop_of(page)), check_cancelled)
    labels, groups = group_words(maps)
    words = []
    for group in groups:
        check_cancelled()
        words.append(lift(page, maps, labels, group))
    return without_show_through(right_way_up([word for word in words if word]))
