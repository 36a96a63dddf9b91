"""A stand-in for LPIPS in Eq. 6, for the strengths that download nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.nn import functional as F


def _band_energies(image: Tensor) -> Iterator[Tensor]:
    for _ in range(3):
        coarse = F.avg_pool2d(image, 2, ceil_mode=True)
        band = image - F.interpolate(coarse, image.shape[2:], mode="bilinear")
        yield F.avg_pool2d(band.square(), 4, ceil_mode=True)
        image = coarse


def contrast_from(clean: Tensor) -> Callable[[Tensor], Tensor]:
    """The change's energy in three frequency bands, relative to the contrast there to hide it."""
    weights = []
    for contrast in _band_energies(clean):
        inked = (contrast / (contrast + 1e-3)).sum((1, 2, 3), keepdim=True) + 1
        weights.append(1 / ((contrast + 1e-3) * inked))

    def distance(protected: Tensor) -> Tensor:
        pairs = zip(_band_energies(protected - clean), weights, strict=True)
        return torch.stack([(error * weight).sum((1, 2, 3)) for error, weight in pairs]).mean(0)

    return distance
