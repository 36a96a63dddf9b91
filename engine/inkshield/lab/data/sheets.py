"""A writer's references on one small page, so that the product's own stages protect them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkshield.analysis import Box, PageAnalysis
from inkshield.analysis import Word as PageWord
from inkshield.analysis.word import InkLayer
from inkshield.documents.page import Page
from inkshield.lab.data.pages import compose
from inkshield.lab.data.words import Word
from inkshield.mimicry.encoder import WORD_HEIGHT

SHEET_WIDTH = 900
ROOM = 14  # pixels around a word


@dataclass(frozen=True)
class Sheet:
    """As in the paper, the words are 64 px high and their boxes are given, so nothing has to be found."""

    page: Page
    analysis: PageAnalysis
    texts: list[str]

    @classmethod
    def of(cls, words: list[Word]) -> Sheet:
        known = compose([replace(word, scan_height=WORD_HEIGHT) for word in words], SHEET_WIDTH)
        found = tuple(_lifted(known.page.look, box) for box in known.boxes)
        return cls(known.page, PageAnalysis(known.page.size, found), known.texts)

    def cut(self, image: np.ndarray | None = None) -> list[np.ndarray]:
        """The words of this sheet, or of a changed copy of it."""
        return [(self.page.look if image is None else image)[word.box.window] for word in self.analysis.words]


def _lifted(look: np.ndarray, box: Box) -> PageWord:
    outer = box.grown(ROOM, ROOM).within(*look.shape[::-1])
    colour, ground = np.percentile(look[box.window], (1, 70))
    share = (255 * (ground - look[outer.window]) / max(ground - colour, 1)).clip(0, 255).astype(np.uint8)
    lifted = cv2.dilate((share > 30).view(np.uint8), np.ones((5, 5))).view(bool)
    paper = np.full((lifted.sum(), 1), ground, np.uint8)
    ends = np.array([min(colour, ground - 1)]), np.array([ground])
    return PageWord(
        box, 0, InkLayer(outer, np.packbits(lifted), share[lifted], paper, *ends, np.zeros((0, 2), int))
    )
