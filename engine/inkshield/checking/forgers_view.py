"""What a generator writes from one word of a page, and from its protected twin.

It is a demonstration: the texts are fixed, and every picture leaves here with a watermark in its pixels.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from inkshield.analysis import PageAnalysis
from inkshield.documents.page import Page
from inkshield.mimicry.crops import to_height
from inkshield.mimicry.generator import Pause
from inkshield.protection.layout import Word, word_crops, writing_grey
from inkshield.protection.settings import Settings
from inkshield.protection.surrogates import chosen_generator
from inkshield.protection.upright import turns_of

TEXTS = ("paper", "cloud", "stone")  # equally wide, and of no use in a letter or a signature
WATERMARK = "AI DEMO   "
WATERMARK_COLOUR = (214, 31, 105)


@dataclass(frozen=True)
class Imitation:
    reference: np.ndarray  # grey
    written: list[np.ndarray]  # RGB


class ForgersView:
    def __init__(
        self, settings: Settings, device: torch.device, clean: Page, protected: Page, analysis: PageAnalysis
    ) -> None:
        self.generator, layout = chosen_generator(settings, device), analysis.layout
        self._greys = [writing_grey(page, layout.inverted) for page in (clean, protected)]
        self._turns = turns_of(clean, layout)
        self.words = layout.words
        self.first = min(
            range(len(self.words)), key=lambda index: self._oddness(self.words[index], layout.height)
        )

    def _oddness(self, word: Word, usual_height: float) -> float:
        """Least for a word of about five letters, which is what a forger would pick."""
        width, height = word.box[2:] if self._turns % 2 == 0 else word.box[:1:-1]
        return float(abs(np.log(width / height / 2.8)) + abs(np.log(height / usual_height)))

    @torch.no_grad()
    def imitate(self, index: int, pause: Pause) -> list[Imitation]:
        """From the clean word and from the protected one, with the same noise."""
        pair = []
        for grey in self._greys:
            word = word_crops(grey, [self.words[index]], self._turns)[0]
            memory = torch.cat([self.generator.remember(word)] * len(TEXTS))
            written = self.generator.write(memory, TEXTS, torch.Generator().manual_seed(0), pause)
            pair.append(Imitation(to_height(word), [watermarked(each) for each in written]))
        return pair


def watermarked(word: np.ndarray) -> np.ndarray:
    mark = np.zeros(word.shape, np.uint8)
    for start, baseline in ((2, 24), (-40, 52)):
        cv2.putText(
            mark, WATERMARK * 12, (start, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,), 1, cv2.LINE_AA
        )
    cover = 0.3 * mark[..., None] / 255
    return (word[..., None] * (1 - cover) + cover * WATERMARK_COLOUR).astype(np.uint8)
