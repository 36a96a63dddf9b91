"""A page's handwriting, found once, and what the user wants done with each word."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkshield.documents.page import Page
from inkshield.protection.layout import Edit, Layout, find_layout
from inkshield.protection.levelling import dark_on_light, disc
from inkshield.protection.words import Box


@dataclass(frozen=True)
class Word:
    box: Box
    state: str  # "protect", "keep", "cover" or "unsure"


@dataclass(frozen=True, eq=False)
class PageAnalysis:
    found: Layout
    edits: tuple[Edit, ...] = ()

    def edited(self, edits: Sequence[Edit]) -> PageAnalysis:
        """The unedited analysis with these edits. Later ones win."""
        return replace(self, edits=tuple(edits))

    @property
    def words(self) -> list[Word]:
        return [Word(word.box, self._state(word.box)) for word in self.found.words]

    def _state(self, box: Box) -> str:
        x, y = box.x + box.width // 2, box.y + box.height // 2
        for edit in reversed(self.edits):
            if 0 <= x - edit.box.x < edit.box.width and 0 <= y - edit.box.y < edit.box.height:
                return "cover" if edit.cover else "protect" if edit.include else "keep"
        return "protect"

    def _area(self, *states: str) -> np.ndarray:
        area, kept = np.zeros((2, *self.found.ink.shape), bool)
        for word in self.words:
            area[word.box.window] |= word.state in states
        for edit in self.edits:
            kept[edit.box.window] = not (edit.include or edit.cover)
        return area & ~kept

    @property
    def layout(self) -> Layout:
        """The words to protect."""
        found, area = self.found, self._area("protect")
        excluded = np.zeros(area.shape, bool)
        for edit in self.edits:
            excluded[edit.box.window] = not edit.include or edit.cover
        words = [word for word in found.words if self._state(word.box) == "protect"]
        return replace(found, words=words, ink=found.ink & area, mask=found.mask & area, excluded=excluded)

    def mask(self) -> np.ndarray:
        """The stroke edges of the words to protect, as booleans (height, width)."""
        return self.layout.mask

    def ink(self) -> np.ndarray:
        """Each pixel's share of the ink to protect or cover, 0 to 255 (height, width)."""
        return (self.found.ink & self._area("protect", "cover")).view(np.uint8) * np.uint8(255)

    def emptied(self, page: Page, states: tuple[str, ...] = ("protect", "cover")) -> Page:
        """The page with those words lifted off."""
        where = cv2.dilate((self.found.ink & self._area(*states)).view(np.uint8), disc(3)).view(bool)
        pixels, alpha = page.pixels.copy(), None if page.alpha is None else page.alpha.copy()
        paper = dark_on_light(self.found.paper, self.found.inverted)[where].astype(pixels.dtype)
        pixels[where] = paper * (np.iinfo(pixels.dtype).max // 255)
        if alpha is not None:
            alpha[where] = 255
        return replace(page, pixels=pixels, alpha=alpha)


def analyse(page: Page, pause: Callable[[], None] = lambda: None) -> PageAnalysis:
    """`pause` is called between the slow parts, and may raise to stop."""
    return PageAnalysis(find_layout(page, (), pause))
