"""Did it work? An encoder that took no part looks for the writer in the saved page."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from inkshield.documents.page import Page
from inkshield.mimicry.crops import embed, unit
from inkshield.mimicry.embedded import Reader
from inkshield.protection.layout import Layout, levelled_crop, writing_grey
from inkshield.protection.report import Found, PageReport
from inkshield.protection.sharing import halved, recompressed


class PageCheck:
    """Remembers a clean page's style, but none of its pixels, until the saved page can be read back."""

    def __init__(self, checker: Reader, clean: Page, layout: Layout, pause: Callable[[], None]) -> None:
        self._checker, self._pause = checker, pause
        self._words, self._inverted = layout.words, layout.inverted
        self._has_exclusions = bool(layout.excluded.any())
        styles = self._styles(writing_grey(clean, layout.inverted))
        # Each word's writer is the page's other clean words, or the word itself if it is alone.
        self._writers = unit(styles.sum(0) - styles) if len(styles) > 1 else styles
        self._before = self._found(styles)

    def _styles(self, grey: np.ndarray) -> np.ndarray:
        return unit(
            embed(self._checker.encoder, [levelled_crop(grey, word) for word in self._words], self._pause)
        )

    def _found(self, styles: np.ndarray) -> np.ndarray:
        """Whether each word is more like its writer than like anyone in the decoy pool."""
        return (styles * self._writers).sum(1) > (styles @ unit(self._checker.pool).T).max(1)

    def report(self, saved: Page) -> PageReport:
        grey = writing_grey(saved, self._inverted)
        after = [self._found(self._styles(shared)) for shared in (grey, recompressed(grey), halved(grey))]
        return PageReport(
            len(self._words),
            Found(*(int(found.sum()) for found in (self._before, *after))),
            tuple(word.box for word, found in zip(self._words, after[0], strict=True) if found),
            self._has_exclusions,
        )
