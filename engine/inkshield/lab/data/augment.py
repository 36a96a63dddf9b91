"""Turns writers into invented ones, so that a model learns to read styles and not to recall them."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inkshield.mimicry.crops import resized
from inkshield.mimicry.encoder import WORD_HEIGHT

WRITERS_A_HAND = 4  # they share a slant and a pen, so that these alone can't tell them apart
FLAT_INK = 70  # the grey of ink that was binarised
LOWEST_SCAN = 16  # pixels


def sometimes(values: Tensor, chance: float) -> Tensor:
    return values * (torch.rand_like(values) < chance)


class Hands(NamedTuple):
    """One (N, 1, 1, 1) tensor each. All zeros leave a word as it is."""

    slant: Tensor
    stretch: Tensor  # a logarithm, like `gain` and `gamma`
    weight: Tensor  # the share of a pixel added to each side of a stroke
    gain: Tensor
    gamma: Tensor
    coarseness: Tensor  # the share of the scan's resolution that is lost
    flat: Tensor  # 1 for ink that was binarised and redrawn in one grey

    @classmethod
    def drawn(cls, count: int, device: torch.device) -> Hands:
        normal = torch.randn(5, count, 1, 1, 1, device=device).clamp(-2.3, 2.3)
        invented, coarse, flat = torch.rand(3, count, 1, 1, 1, device=device)
        spreads = zip(normal * (invented < 0.8), (0.16, 0.1, 0.4, 0.2, 0.18), strict=True)
        slant, stretch, weight, gain, gamma = (draw * spread for draw, spread in spreads)
        coarseness = sometimes(0.3 + 0.3 * coarse, 0.6)
        return cls(slant, stretch, weight, gain, gamma, coarseness, (flat < 0.06).float())

    @classmethod
    def of_writers(cls, count: int, device: torch.device) -> Hands:
        shared = cls.drawn(-(-count // WRITERS_A_HAND), device).repeated(WRITERS_A_HAND)
        return cls(*(values[:count] for values in shared))

    def repeated(self, times: int) -> Hands:
        return Hands(*(values.repeat_interleave(times, 0) for values in self))

    def inked(self, ink: Tensor, scan_heights: Tensor) -> Tensor:
        """Words (N, 1, 64, width; ink 1, paper 0) as these pens and scanners would give them."""
        sign = self.weight.sign()
        ink = ink.lerp(sign * _dilated(sign * ink), 0.85 * self.weight.abs())
        ink = 1 - (1 - ink * self.gain.exp()).clamp(0, 1) ** self.gamma.exp()
        ink = softened(ink, scan_heights * (1 - self.coarseness))
        strokes = (ink > 0.4 * ink.amax((2, 3), keepdim=True)) * (1 - FLAT_INK / 255)
        for _ in range(3):
            strokes = F.avg_pool2d(strokes, 3, 1, 1).lerp(strokes, 0.5)
        return ink.lerp(strokes, self.flat)


def _dilated(image: Tensor) -> Tensor:
    return F.max_pool2d(image, 3, 1, 1)


@cache
def _softenings(side: int, device: torch.device) -> Tensor:
    """(65, side, side): for each scan height, the matrix that shrinks a line and enlarges it again."""
    same = np.eye(side, dtype=np.float32)
    sizes = (round(side * max(LOWEST_SCAN, height) / WORD_HEIGHT) for height in range(WORD_HEIGHT + 1))
    return torch.from_numpy(np.stack([resized(resized(same, side, n), side, side) for n in sizes])).to(device)


def softened(ink: Tensor, heights: Tensor) -> Tensor:
    """As if each word had been scanned at that height, then enlarged."""
    picked = heights.view(-1, 1).clamp(max=WORD_HEIGHT).long()
    down, across = (_softenings(side, ink.device)[picked] for side in ink.shape[2:])
    with torch.autocast(ink.device.type, enabled=False):
        return (down @ ink @ across.mT).clamp(0, 1)


def worn(ink: Tensor, scan_heights: Tensor) -> Tensor:
    """What sharing and a forger's clean-up do to a reference, but not to the hand behind it."""
    halving, whitening, noise = torch.rand(3, len(ink), 1, 1, 1, device=ink.device)
    ink = softened(ink, torch.where(halving < 0.15, scan_heights / 2, WORD_HEIGHT))
    ink = 1 - (1 - ink) / (1 - sometimes(0.08 * whitening, 0.2))
    return (ink + sometimes(0.04 * noise, 0.2) * torch.randn_like(ink) * (ink > 0.08)).clamp(0, 1)
