"""Each word with a margin of its page, scaled as a forger would scale it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inkshield.mimicry.crops import LEVELLED_INK, resized
from inkshield.mimicry.encoder import WORD_HEIGHT
from inkshield.protection.layout import Layout, Word
from inkshield.protection.words import Box

MARGIN = 8
TILE_HEIGHT = WORD_HEIGHT + 2 * MARGIN
NARROWEST_VIEW = 64


def tile_box(word: Word) -> Box:
    """The part of the page that a word's tile shows. It can reach past the page's edge."""
    margin = max(1, round(word.box.height * MARGIN / WORD_HEIGHT))
    return word.box.grown(margin, margin)


def tile_width(word: Word) -> int:
    box = tile_box(word)
    return max(2 * MARGIN + 4, round(box.width * TILE_HEIGHT / box.height))


def cut(image: np.ndarray, box: Box, outside: float) -> np.ndarray:
    """The box's pixels as floats, with `outside` where it overhangs the image."""
    part = np.full((box.height, box.width), outside, np.float32)
    inside = box.within(image.shape[1], image.shape[0])
    part[inside._replace(x=inside.x - box.x, y=inside.y - box.y).window] = image[inside.window]
    return part


def sample(images: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Reads images (N, C, H, W) at pixel positions that broadcast to (N, height, width)."""
    height, width = images.shape[2:]
    grid = torch.stack(torch.broadcast_tensors((2 * x + 1) / width - 1, (2 * y + 1) / height - 1), 3)
    return F.grid_sample(images, grid, padding_mode="border", align_corners=False)


class Crop(NamedTuple):
    """Words (N, 1, 64, width) as a forger cuts them out."""

    repeated: Tensor  # a short word repeats to fill the width, as in `repeated_to`
    first: Tensor  # the columns before it does

    @property
    def padded(self) -> Tensor:
        return self.repeated.where(self.first, 1)


def _levelled(words: Tensor) -> Tensor:
    """Like `crops.levelled`, with a gradient. The paper is white already."""
    flat, floor = words.flatten(1), LEVELLED_INK / 255
    darkest = flat <= flat.kthvalue(flat.shape[1] // 33, 1, keepdim=True).values + 0.08
    contrast = 1 - ((flat * darkest).sum(1) / darkest.sum(1)).view(-1, 1, 1, 1)
    return (1 - (1 - words) * (1 - floor) / contrast.clamp(min=0.1)).clamp(min=floor)


@dataclass(frozen=True)
class Tiles:
    """A batch, padded on the right to one width."""

    grey: Tensor  # (N, 1, 80, width); paper is 1
    mask: Tensor
    widths: Tensor  # (N, 1, 1): of the words, without margin or padding
    unit: Tensor  # (N, 1, 1, 1): tile pixels to one pixel of a typical word at 64 px

    @classmethod
    def of(cls, grey: np.ndarray, layout: Layout, words: list[Word], device: torch.device) -> Tiles:
        widths = [tile_width(word) for word in words]
        planes = np.zeros((2, len(words), 1, TILE_HEIGHT, max(widths)), np.float32)
        planes[0] = 1
        for index, (word, width) in enumerate(zip(words, widths, strict=True)):
            box = tile_box(word)
            planes[0, index, 0, :, :width] = resized(
                cut(grey, box, word.paper) / word.paper, width, TILE_HEIGHT
            )
            planes[1, index, 0, :, :width] = cv2.resize(
                cut(layout.mask, box, 0), (width, TILE_HEIGHT), interpolation=cv2.INTER_AREA
            )
        tensors = torch.from_numpy(planes.clip(0, 1)).to(device)
        # Small print moves less than the writing around it, and a large heading no more.
        units = [min(1.5, word.size / word.box.height) for word in words]
        return cls(
            tensors[0],
            tensors[1],
            torch.tensor(widths, device=device).view(-1, 1, 1) - 2.0 * MARGIN,
            torch.tensor(units, device=device).view(-1, 1, 1, 1),
        )

    def crop(self, images: Tensor, jitter: float, generator: torch.Generator, levelled: bool = False) -> Crop:
        """A forger's 64 px crop of each word, with every side off by up to `jitter` word heights."""
        draws = torch.rand(4, len(images), 1, 1, generator=generator, device=generator.device).to(
            images.device
        )
        # People leave a margin more often than they cut into a word.
        top, bottom, left = (draws[:3] * 1.4 - 0.4) * jitter * WORD_HEIGHT
        zoom = 1 + (top + bottom) / WORD_HEIGHT
        width = max(NARROWEST_VIEW, -(-(images.shape[3] - 2 * MARGIN) // 16) * 16)
        columns = torch.arange(width, device=images.device) + (draws[3] * 16 if jitter else 0)
        rows = torch.arange(WORD_HEIGHT, device=images.device).view(-1, 1)
        along, length = columns * zoom, (self.widths + 2 * left).clamp(min=2)
        repeated = sample(images, MARGIN - left + along % length, MARGIN - top + rows * zoom)
        return Crop(_levelled(repeated) if levelled else repeated, (along < length)[:, None])
