"""Did it work? An encoder that took no part looks for the writer in the saved page."""

from __future__ import annotations

import zlib
from collections.abc import Callable

import numpy as np

from inkshield.documents.page import Page
from inkshield.mimicry.crops import binarised, embed, hands, unit
from inkshield.mimicry.embedded import Reader
from inkshield.protection.layout import Layout, word_crops, writing_grey
from inkshield.protection.report import Found, PageReport
from inkshield.protection.sharing import halved, recompressed

STROKE_MARGIN = 3.5  # beyond where any of the four strengths moves an edge


class PageCheck:
    """Remembers a clean page's style, but none of its pixels, until the saved page can be read back."""

    def __init__(
        self,
        checker: Reader,
        clean: Page,
        layout: Layout,
        turns: int,
        pause: Callable[[], None],
        reach: float = 0,
    ) -> None:
        self._checker, self._turns, self._pause = checker, turns, pause
        self._words, self._inverted = layout.words, layout.inverted
        # Compressed, since one is kept for each of a file's pages.
        self._paper = zlib.compress(np.packbits(~layout.near_ink(max(reach, STROKE_MARGIN))).tobytes(), 1)
        self._has_exclusions = bool(layout.excluded.any())
        clean_styles = self._shared_styles(clean)
        self._writers = [hands(own) for own in clean_styles]
        self._before = [self._found(*pair) for pair in zip(clean_styles, self._writers, strict=True)]

    def _shared_styles(self, page: Page) -> list[np.ndarray]:
        """The words' styles as the page is, after JPEG, and at half size."""
        grey = writing_grey(page, self._inverted)
        # Rules and shadows are blanked: the copy shares them with the original, but they are not the hand.
        blank = np.unpackbits(np.frombuffer(zlib.decompress(self._paper), np.uint8), count=grey.size)
        blank = blank.reshape(grey.shape) * np.uint8(255)
        crops = (
            word_crops(shared | blank, self._words, self._turns)
            for shared in (grey, recompressed(grey), halved(grey))
        )
        # Binarised, since a fade or fine texture, which a forger can remove, must not pass for protection.
        plain = ([binarised(word) for word in own] for own in crops)
        return [unit(embed(self._checker.encoder, own, self._pause)) for own in plain]

    def _found(self, styles: np.ndarray, writers: np.ndarray) -> np.ndarray:
        """Whether each word is more like its writer than like anyone in the decoy pool."""
        return (styles * writers).sum(1) > (styles @ unit(self._checker.pool).T).max(1)

    def report(self, saved: Page) -> PageReport:
        # Like is compared with like, or blur alone would pass for protection.
        after = [self._found(*pair) for pair in zip(self._shared_styles(saved), self._writers, strict=True)]
        return PageReport(
            len(self._words),
            Found(*(int(found.sum()) for pair in zip(self._before, after, strict=True) for found in pair)),
            tuple(word.box for word, found in zip(self._words, after[0], strict=True) if found),
            self._has_exclusions,
        )
