"""The change of shade for one batch of tiles: its start, its step and its projection (Eq. 5 and 10)."""

from __future__ import annotations

import torch
from torch import Tensor

from inkshield.protection.settings import Shield
from inkshield.protection.shield.tiles import Tiles


class Change:
    def __init__(self, tiles: Tiles, settings: Shield, generator: torch.Generator) -> None:
        self._tiles, self._settings = tiles, settings
        start = torch.rand(tiles.grey.shape, generator=generator, device=generator.device) * 2 - 1
        self._values = (start.to(tiles.grey.device) * tiles.mask).requires_grad_()
        self._velocity = torch.zeros_like(self._values)

    def shade(self) -> Tensor:
        """Delta (N, 1, 64, width), within the budget, before the mask."""
        return self._values * self._settings.budget

    def protected(self) -> Tensor:
        return (self._tiles.grey + self._tiles.mask * self.shade()).clamp(0, 1)

    def ascend(self, objective: Tensor) -> None:
        settings = self._settings
        (gradient,) = torch.autograd.grad(objective, self._values)
        with torch.no_grad():
            velocity = self._velocity.mul_(settings.momentum).add_(gradient / _typical(gradient))
            direction = velocity / (velocity.abs() + settings.softness * _typical(velocity) + 1e-12)
            self._values.add_(direction, alpha=settings.step_size / settings.budget).clamp_(-1, 1)


def _typical(values: Tensor) -> Tensor:
    """Each word's root mean square."""
    return values.square().mean((1, 2, 3), keepdim=True).sqrt() + 1e-20
