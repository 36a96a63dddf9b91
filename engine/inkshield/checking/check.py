"""Did it work? An encoder that took no part looks for the writer in the saved page."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
import torch

from inkshield.analysis import PageAnalysis
from inkshield.checking.report import Found, PageReport
from inkshield.documents.page import Page
from inkshield.mimicry.crops import binarised, embed, hands, unit
from inkshield.mimicry.embedded import CHECKER, Reader, load_reader
from inkshield.protection.layout import Layout, word_crops, writing_grey
from inkshield.protection.sharing import halved, recompressed
from inkshield.protection.upright import turns_of

STROKE_MARGIN = 3.5  # beyond where any of the four strengths moves an edge
WEAK_SHARE = 2 / 3  # of the words that gave the writer away, and still do
FEWEST_FOUND = 0.2  # of the original's words; a checker that finds fewer can't show anything


def verdict_of(words: int, found: Found) -> str:
    if found.before < FEWEST_FOUND * words:
        return "unclear"
    return "weak" if found.after > WEAK_SHARE * found.before else "protected"


class LayoutCheck:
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
        counts = Found(
            *(int(found.sum()) for pair in zip(self._before, after, strict=True) for found in pair)
        )
        return PageReport(
            len(self._words),
            counts,
            tuple(word.box for word, found in zip(self._words, after[0], strict=True) if found),
            self._has_exclusions,
            verdict=verdict_of(len(self._words), counts),
        )


class PageCheck:
    def __init__(
        self, page: Page, analysis: PageAnalysis, device: torch.device, pause: Callable[[], None]
    ) -> None:
        layout, states = analysis.layout, [word.state for word in analysis.words]
        self._size, self._covered, self._kept = page.size, states.count("cover"), "keep" in states
        self._check = None
        if layout.words:
            self._check = LayoutCheck(
                load_reader(CHECKER, device), page, layout, turns_of(page, layout), pause
            )

    def report(self, saved: Page) -> PageReport:
        """`saved` may be a uniformly resized copy."""
        if saved.size != self._size:
            saved = Page(cv2.resize(saved.look, self._size, interpolation=cv2.INTER_CUBIC))
        report = self._check.report(saved) if self._check else PageReport()
        return replace(report, covered=self._covered, has_exclusions=self._kept)
