"""What the optimiser may do to a word: a few bounded fields, each on a grid of its own."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from inkshield.protection.settings import Settings
from inkshield.protection.tiles import Tiles, sample

# Grid spacings in tile pixels. A finer shift looks like tremor; swell and tone vary this fast in real ink.
SHIFT_CELL = 16
SWELL_CELL = 6
TONE_CELL = 6
# Pale ink has room to darken further than dark ink may pale. It must: generators draw it paler than it is,
# so a little darkening would only help them.
DARKENING = 2.4


@dataclass
class Field:
    """Values from -1 to 1, scaled by `limit` when they are applied."""

    values: Tensor
    limit: Tensor | float
    velocity: Tensor

    def spread(self, size: torch.Size) -> Tensor:
        if self.values.shape[2:] == size:
            return self.values * self.limit
        rows, columns = (
            _spline(n, cells, self.values.device)
            for n, cells in zip(size, self.values.shape[2:], strict=True)
        )
        return rows @ (self.values * self.limit) @ columns.T


def _spline(pixels: int, cells: int, device: torch.device) -> Tensor:
    """Quadratic B-spline weights (pixels, cells): smooth, and never beyond the values that they blend."""
    places = torch.linspace(0.5, cells - 1.5, pixels, device=device)
    distance = (places[:, None] - torch.arange(cells, device=device)).abs()
    return torch.where(distance < 0.5, 0.75 - distance**2, 0.5 * (1.5 - distance).relu() ** 2)


def _inward(grey: Tensor) -> Tensor:
    """Vectors (N, 2, H, W) that point into a stroke at its edges and vanish along its middle."""
    soft = grey
    for _ in range(2):
        soft = F.avg_pool2d(F.pad(soft, (1, 1, 1, 1), mode="replicate"), 3, 1)
    slope = -torch.cat(torch.gradient(soft, dim=(3, 2)), 1)
    size = slope.square().sum(1, keepdim=True)
    return slope / (size + 0.15 * size.amax((2, 3), keepdim=True) + 1e-6).sqrt()


class Change:
    """The change to one batch of tiles: its start, its step and its projection (Eq. 5 and 10)."""

    def __init__(self, tiles: Tiles, settings: Settings, pens: Tensor, generator: torch.Generator) -> None:
        self.tiles, self.settings = tiles, settings
        self._bolder, self._darker = pens[..., None, None].split(1, 1)
        count, _, height, width = tiles.grey.shape

        def grid(channels: int, cell: int) -> Tensor:
            return tiles.grey.new_zeros(count, channels, height // cell + 2, width // cell + 2)

        if settings.smooth_shade:
            shade = grid(1, 1) - self._darker
        else:
            shade = torch.rand(tiles.grey.shape, generator=generator, device=generator.device) * 2 - 1
            shade = shade.to(tiles.grey.device) * (tiles.mask > 0)
        self.fields = {
            name: Field(start.requires_grad_(), limit * scale, torch.zeros_like(start))
            for name, start, limit, scale in (
                ("shade", shade, settings.budget, 1.0),
                ("shift", grid(2, SHIFT_CELL), settings.shift, tiles.unit),
                ("swell", grid(1, SWELL_CELL), settings.swell, tiles.unit),
                ("tone", grid(1, TONE_CELL), settings.tone, 1.0),
            )
            if limit
        }
        self._inward = _inward(tiles.grey) if settings.swell or settings.pen_swell else None

    def planes(self) -> Tensor:
        """(N, 4, H, W): where each pixel reads from (x, y), its tone, and its shade."""
        grey, settings = self.tiles.grey, self.settings
        spread = {name: field.spread(grey.shape[2:]) for name, field in self.fields.items()}
        flow = spread.get("shift", grey.new_zeros(()).expand(len(grey), 2, *grey.shape[2:]))
        if self._inward is not None:
            swell = spread.get("swell", 0) + self._bolder * settings.pen_swell * self.tiles.unit
            flow = flow + swell * self._inward
        pen_tone = settings.pen_tone * self._darker.where(self._darker < 0, DARKENING * self._darker)
        tone = spread.get("tone", 0) + pen_tone.expand_as(grey)
        return torch.cat([flow, tone, spread["shade"]], 1)

    def protected(self) -> Tensor:
        """The tiles with the change. `render.Canvas.applied` does the same at the page's resolution."""
        across, down, tone, shade = self.planes().split(1, 1)
        grey = self.tiles.grey
        inked = 1 - grey - self.tiles.mask * shade
        if self.settings.moves_edges:
            rows, columns = (torch.arange(side, device=grey.device) for side in grey.shape[2:])
            inked = sample(inked, columns + across[:, 0], rows[:, None] + down[:, 0])
        return (1 - inked * (1 + tone)).clamp(0, 1)

    def ascend(self, objective: Tensor) -> None:
        fields = list(self.fields.values())
        gradients = torch.autograd.grad(objective, [field.values for field in fields])
        with torch.no_grad():
            for field, gradient in zip(fields, gradients, strict=True):
                field.velocity.mul_(self.settings.momentum).add_(gradient / _typical(gradient))
                slack = self.settings.softness * _typical(field.velocity) + 1e-12
                direction = field.velocity / (field.velocity.abs() + slack)
                field.values.add_(direction, alpha=self.settings.step_size / self.settings.budget).clamp_(
                    -1, 1
                )


def _typical(values: Tensor) -> Tensor:
    """Each word's root mean square."""
    return values.square().mean((1, 2, 3), keepdim=True).sqrt() + 1e-20
