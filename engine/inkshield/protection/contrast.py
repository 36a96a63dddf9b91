"""A stand-in for LPIPS in Eq. 6, for the strengths that download nothing."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional as F


def contrast_distance(clean: Tensor, protected: Tensor) -> Tensor:
    """The change's energy in three frequency bands, relative to the contrast there to hide it."""
    pair = torch.cat([clean, protected - clean], 1)
    total = torch.zeros(len(clean), device=clean.device)
    for _ in range(3):
        coarse = F.avg_pool2d(pair, 2, ceil_mode=True)
        band = pair - F.interpolate(coarse, pair.shape[2:], mode="bilinear")
        contrast, error = F.avg_pool2d(band.square(), 4, ceil_mode=True).split(1, 1)
        contrast = contrast.detach()
        inked = (contrast / (contrast + 1e-3)).sum((1, 2, 3)) + 1
        total = total + (error / (contrast + 1e-3)).sum((1, 2, 3)) / inked
        pair = coarse
    return total / 3
