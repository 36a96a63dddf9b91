"""Did it work? An encoder that took no part traces the saved page's words, and looks for their writer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from inkshield.analysis import Box, PageAnalysis, Word
from inkshield.analysis.planes import backdrop_of, shown_on
from inkshield.cancelling import CancelCheck
from inkshield.checking.report import Found, PageReport
from inkshield.checking.sharing import recompressed, shrunk_by_a_chat_app
from inkshield.documents.page import Page
from inkshield.mimicry.crops import hands, unit
from inkshield.mimicry.embedded import CHECKER, load_reader
from inkshield.mimicry.tracing import hand_styles, trace

SHORTLIST = 0.01  # a word gives its writer away if at most this share of the decoy pool is more like it
MOST_KEPT = 1 / 3  # of the words that gave the writer away: if more still do, the copy is weak
FEWEST_FOUND = 0.2  # of the original's words; a checker that finds fewer can't show anything
STRAY = 0.3  # word heights: how far from where they were a word's strokes are looked for


def verdict_of(words: int, found: Found) -> str:
    """The worst of the saved copy, its JPEG and its halved JPEG counts."""
    if found.before < FEWEST_FOUND * words or not found.before:
        return "unclear"
    kept = max(found.after, found.after_jpeg, found.after_halving)
    return "weak" if kept > MOST_KEPT * found.before else "protected"


@dataclass(frozen=True)
class _Place:
    """Where a word lies, and what is there besides it."""

    box: Box
    turns: int
    toward_ink: np.ndarray  # (channels,)
    without: np.ndarray  # how inked the place looks without the word; 255 out of the word's reach

    @classmethod
    def of(cls, word: Word, clean: np.ndarray, emptied: np.ndarray) -> _Place:
        box, share = word.layer.box, word.layer.share()
        strokes = share >= max(1, share.max() // 2)
        change = (
            np.atleast_3d(clean[box.window])[strokes].astype(float)
            - np.atleast_3d(emptied[box.window])[strokes]
        )
        toward_ink = change.sum(0) / (abs(change.sum(0)).sum() + 1e-6)
        without = _inked(emptied[box.window], toward_ink)
        without[
            cv2.distanceTransform((~strokes).view(np.uint8), cv2.DIST_L2, 3) > STRAY * word.height + 2
        ] = 255
        return cls(box, word.turns, toward_ink, without)

    def trace(self, picture: np.ndarray) -> np.ndarray:
        ink = cv2.subtract(_inked(picture[self.box.window], self.toward_ink), self.without)
        return trace(np.ascontiguousarray(np.rot90(ink, -self.turns)))


def _inked(patch: np.ndarray, toward_ink: np.ndarray) -> np.ndarray:
    """8 bits that rise with the ink, whatever its colour."""
    return np.asarray(cv2.transform(patch, np.append(toward_ink, -255 * toward_ink.clip(max=0).sum())[None]))


class PageCheck:
    """Learns a clean page's hand, and looks for it in copies of the page."""

    def __init__(
        self,
        page: Page,
        analysis: PageAnalysis,
        device: torch.device,
        check_cancelled: CancelCheck = lambda: None,
        weights: Path | None = None,
    ) -> None:
        self._size, self._backdrop = page.size, backdrop_of(page)
        self._checker, self._pause = load_reader(CHECKER, device, weights), check_cancelled
        self._boxes = [word.box for word in analysis.having("protect")]
        self._unchecked = {
            state: tuple(word.box for word in analysis.having(state)) for state in ("keep", "unsure", "cover")
        }
        if self._boxes:
            clean, emptied = (shown_on(own, self._backdrop) for own in (page, analysis.emptied(page)))
            self._places = [_Place.of(word, clean, emptied) for word in analysis.having("protect")]
            self._clean, self._clean_styles = clean, self._styles(clean)
            self._hands = hands(self._clean_styles[0])

    def _styles(self, picture: np.ndarray) -> list[np.ndarray]:
        """The traced words' styles as the page is, after JPEG, and halved."""
        styles = []
        for shared in (lambda same: same, recompressed, shrunk_by_a_chat_app):
            self._pause()
            seen = cv2.resize(shared(picture), self._size)
            styles.append(hand_styles(self._checker.encoder, [place.trace(seen) for place in self._places]))
        return styles

    def _found(self, styles: np.ndarray) -> np.ndarray:
        """Whether each word puts its writer on a shortlist, among the decoy pool's."""
        others = np.quantile(styles @ unit(self._checker.pool).T, 1 - SHORTLIST, axis=1)
        return (styles * self._hands).sum(1) > others

    def report(self, saved: Page) -> PageReport:
        """`saved` may be a uniformly resized copy."""
        found, weak = Found(), []
        if self._boxes:
            picture = shown_on(saved, self._backdrop)
            if picture.ndim != self._clean.ndim:
                picture = cv2.cvtColor(
                    picture, cv2.COLOR_RGB2GRAY if picture.ndim == 3 else cv2.COLOR_GRAY2RGB
                )
            clean = self._clean_styles
            if (
                saved.size != self._size
            ):  # like is compared with like, or blur alone would pass for protection
                clean = self._styles(cv2.resize(self._clean, saved.size, interpolation=cv2.INTER_AREA))
            before, after = ([self._found(own) for own in each] for each in (clean, self._styles(picture)))
            found = Found(*(int(own.sum()) for pair in zip(before, after, strict=True) for own in pair))
            weak = [box for box, still in zip(self._boxes, after[0], strict=True) if still]
        return PageReport(
            len(self._boxes),
            found,
            tuple(weak),
            has_exclusions=bool(self._unchecked["keep"]),
            unsure_words=self._unchecked["unsure"],
            covered=len(self._unchecked["cover"]),
            verdict=verdict_of(len(self._boxes), found),
        )
