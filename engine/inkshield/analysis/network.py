"""The ink finder: a small U-Net that tells handwriting from everything else on a page."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.mimicry.encoder import Conv, folded
from inkshield.weights import load_frozen

STRIDE = 32  # a picture's sides must be multiples of this
FAINTEST = 3 / 255  # differences of shade above this are read on a log scale


@dataclass(frozen=True)
class FinderConfig:
    widths: tuple[int, ...] = (16, 48, 64, 96, 128)  # at 1/2, 1/4, ... of the picture's size


class Logits(NamedTuple):
    ink: Tensor  # (N, H, W): handwriting
    marks: Tensor  # (N, H, W): print, rules and drawings
    cores: Tensor  # (N, H/2, W/2): the middle band of each handwritten word
    turns: Tensor  # (N, 4, H/8, W/8): the quarter turns anticlockwise by which the writing lies turned


def _contrast(pictures: Tensor) -> Tensor:
    """Each colour against its surroundings, so that faint pencil shows as well as a marker does."""
    around = F.avg_pool2d(F.pad(F.avg_pool2d(pictures, 8), (1,) * 4, mode="replicate"), 3, 1)
    difference = (pictures - F.interpolate(around, scale_factor=8, mode="bilinear")) / FAINTEST
    return (1 + difference.abs()).log().copysign(difference) / 3


class InkFinder(nn.Module):
    """Takes RGB pictures (N, 3, H, W) from 0 to 1, with words about 14 to 120 pixels high."""

    def __init__(self, config: FinderConfig) -> None:
        super().__init__()
        self.config, widths = config, config.widths
        self.down = nn.ModuleList([nn.ModuleList([Conv(3, widths[0], 5, 2)])])
        for inputs, width in pairwise(widths):
            self.down.append(nn.ModuleList([Conv(inputs, width, 3, 2), Conv(width, width, 3)]))
        self.narrow = nn.ModuleList(nn.Conv2d(wide, width, 1) for width, wide in pairwise(widths))
        self.up = nn.ModuleList(Conv(width, width, 3) for width in widths[:-1])
        self.pixels = nn.Conv2d(widths[0], 9, 3, padding=1)
        self.turns = nn.Conv2d(widths[2], 4, 1)

    def forward(self, pictures: Tensor) -> Logits:
        x, levels = _contrast(pictures.contiguous(memory_format=torch.channels_last)), []
        for stage in self.down:
            first, *rest = stage.children()
            x = first(x).relu_()
            for layer in rest:
                x = x + layer(x).relu_()
            levels.append(x)
        for level in reversed(range(len(self.up))):
            x = levels[level] + F.interpolate(self.narrow[level](x), scale_factor=2)
            x = levels[level] = self.up[level](x).relu_()
        fine = self.pixels(x).float()
        ink, marks = F.pixel_shuffle(fine[:, :8].contiguous(), 2).unbind(1)
        return Logits(ink, marks, fine[:, 8], self.turns(levels[2]).float())

    @classmethod
    def load(cls, path: Path) -> InkFinder:
        return folded(load_frozen(path, lambda config: cls(FinderConfig(**config))))
