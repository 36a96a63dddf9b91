"""What a generator writes from one word of a page, and from its protected twin.

It is a demonstration: the texts are fixed, and every picture leaves here with a watermark in its pixels.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from inkshield.analysis import PageAnalysis, Word
from inkshield.cancelling import CancelCheck
from inkshield.documents.page import Page
from inkshield.mimicry.crops import to_height
from inkshield.mimicry.generator import Generator

TEXTS = ("paper", "cloud", "stone")  # equally wide, and of no use in a letter or a signature
WATERMARK = "AI DEMO   "
WATERMARK_COLOUR = (214, 31, 105)


@dataclass(frozen=True)
class Imitation:
    reference: np.ndarray  # grey
    written: list[np.ndarray]  # RGB


class ForgersView:
    def __init__(self, generator: Generator, clean: Page, protected: Page, analysis: PageAnalysis) -> None:
        self.generator, self._pages = generator, (clean, protected)
        self.words = analysis.having("protect")
        usual = float(np.median([word.height for word in self.words]))
        self.first = min(range(len(self.words)), key=lambda index: _oddness(self.words[index], usual))

    @torch.no_grad()
    def imitate(self, index: int, check_cancelled: CancelCheck) -> list[Imitation]:
        """From the clean word and from the protected one, with the same noise."""
        pair = []
        for page in self._pages:
            word = self.words[index].grey(page)
            memory = torch.cat([self.generator.remember(word)] * len(TEXTS))
            written = self.generator.write(memory, TEXTS, torch.Generator().manual_seed(0), check_cancelled)
            pair.append(Imitation(to_height(word), [watermarked(each) for each in written]))
        return pair


def _oddness(word: Word, usual_height: float) -> float:
    """Least for a word of about five letters, which is what a forger would pick."""
    box = word.upright_box()
    return float(abs(np.log(box.width / box.height / 2.8)) + abs(np.log(box.height / usual_height)))


def watermarked(word: np.ndarray) -> np.ndarray:
    mark = np.zeros(word.shape, np.uint8)
    for start, baseline in ((2, 24), (-40, 52)):
        cv2.putText(
            mark, WATERMARK * 12, (start, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,), 1, cv2.LINE_AA
        )
    cover = 0.3 * mark[..., None] / 255
    return (word[..., None] * (1 - cover) + cover * WATERMARK_COLOUR).astype(np.uint8)
