"""Each word upright, and scaled as a forger would scale it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from inkshield.analysis import Word
from inkshield.analysis.mask import edge_mask
from inkshield.analysis.planes import read_planes, write_planes
from inkshield.documents.page import Page, turned
from inkshield.mimicry.crops import resized
from inkshield.mimicry.encoder import WORD_HEIGHT

WIDTHS = (16, 1024)  # a word outside these is stretched to them


def word_width(word: Word) -> int:
    """At 64 px high."""
    box = word.upright_box()
    return int(np.clip(round(box.width * WORD_HEIGHT / box.height), *WIDTHS))


def view_width(width: int) -> int:
    """The width that a word is repeated to. Words of one such width share a batch."""
    return max(96, -(-width // 32) * 32)


def _at_64(word: Word, patch: np.ndarray) -> np.ndarray:
    return resized(word.upright(patch)[word.upright_box().window], word_width(word), WORD_HEIGHT)


def add_shade(page: Page, word: Word, shade: np.ndarray, masked: bool = True) -> None:
    """Eq. 5 on the page, in place. `shade` (64, word width) is how much lighter the word gets."""
    layer, box = word.layer, word.upright_box()
    full = turned(resized(shade, box.width, box.height).clip(shade.min(), shade.max()), word.turns)
    mask = edge_mask(layer.share(), word.height)[word.box.inside(layer.box).window] | (not masked)
    write_planes(page, word.box, mask, read_planes(page, word.box)[mask] - full[mask, None] * layer.fuller)


class Crop(NamedTuple):
    """Words (N, 1, 64, width) as a forger cuts them out."""

    repeated: Tensor  # a short word repeats to fill the width, as in `repeated_to`
    first: Tensor  # the columns before it does

    @property
    def padded(self) -> Tensor:
        return self.repeated.where(self.first, 1)


@dataclass(frozen=True)
class Tiles:
    """A batch, padded on the right to one width."""

    grey: Tensor  # (N, 1, 64, width); paper is 1
    mask: Tensor  # Eq. 4, of each word alone
    widths: tuple[int, ...]  # of the words, without padding
    lengths: Tensor  # (N, 1, 1, 1): the same, on the device

    @classmethod
    def of(cls, page: Page, words: Sequence[Word], device: torch.device, masked: bool = True) -> Tiles:
        widths = tuple(word_width(word) for word in words)
        ink, mask = np.zeros((2, len(words), 1, WORD_HEIGHT, view_width(max(widths))), np.float32)
        for index, (word, width) in enumerate(zip(words, widths, strict=True)):
            ink[index, 0, :, :width] = depth = _at_64(word, word.layer.depth(page)).clip(0, 1)
            # Faint ink is deepened first, or the paper's threshold would miss it.
            own = cv2.convertScaleAbs(depth, alpha=255 / min(1, 2 * float(depth.max()) + 1e-3))
            mask[index, 0, :, :width] = edge_mask(own * (_at_64(word, word.layer.share()) > 0)) | (not masked)
        planes = (torch.from_numpy(own).to(device) for own in (1 - ink, mask))
        return cls(next(planes), next(planes), widths, torch.tensor(widths, device=device).view(-1, 1, 1, 1))

    def words(self, images: Tensor) -> list[Tensor]:
        """Each word (1, 1, 64, its width), without padding."""
        return [own[..., :width] for own, width in zip(images.split(1), self.widths, strict=True)]

    def crop(self, images: Tensor) -> Crop:
        columns = torch.arange(images.shape[3], device=images.device)
        return Crop(images.gather(3, (columns % self.lengths).expand_as(images)), columns < self.lengths)
