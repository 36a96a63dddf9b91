"""Recipes for the style encoders that no generator reads through, and the loss that all encoders share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.lab.augment import Hands
from inkshield.lab.fit import Schedule, fit
from inkshield.lab.mobile_encoder import MobileEncoder
from inkshield.lab.stock import Stock, batch_size
from inkshield.mimicry.encoder import STYLE_SIZE, BranchConfig, EncoderConfig, StyleEncoder
from inkshield.protection.tiles import sample
from inkshield.writers.cmae import contrastive_loss

WRITERS_A_BATCH = 128
VIEWS = 4
NAMING = 0.3  # the weight of the real writer's name, which only letter shapes give away
BEND_CELL = 6


@dataclass(frozen=True)
class Recipe:
    config: EncoderConfig
    schedule: Schedule
    hardening: float = 0.0  # how far, in pixels, a worst-case bend moves the strokes that it learns from
    binarised: bool = False  # it will only ever see such words


# They differ in shape and seed, so that what fools the surrogates is likelier to fool a stranger.
RECIPES = {
    "surrogate-b": Recipe(
        EncoderConfig(BranchConfig(32, (48, 112, 160), (1, 2, 1), stem_kernel=7)),
        Schedule(3950, rate=6e-3, seed=2),
        hardening=0.5,
    ),
    "checker": Recipe(
        EncoderConfig(BranchConfig(24, (40, 96, 192), (1, 1, 1), residual=False)),
        Schedule(4300, rate=6e-3, seed=3),
        hardening=0.4,
        binarised=True,
    ),
    "referee": Recipe(
        EncoderConfig(BranchConfig(24, (48, 96, 192), (1, 1, 1))), Schedule(1770, rate=6e-3, seed=10)
    ),
}


class StyleLoss(nn.Module):
    """Pulls the views of one invented hand together, and names the real writer behind it."""

    def __init__(self, encoder: StyleEncoder | MobileEncoder, writers: int) -> None:
        super().__init__()
        self.names = nn.Linear(encoder.components * STYLE_SIZE, writers)

    def forward(self, styles: Tensor, writers: Tensor) -> Tensor:
        """Takes styles (writers x views, components, 128), and one label a writer."""
        views = len(styles) // len(writers)
        hands = torch.arange(len(styles), device=styles.device) // views
        # Each component must stand alone.
        together = torch.stack([contrastive_loss(part, hands) for part in styles.unbind(1)]).mean()
        scores = self.names(styles.flatten(1) * STYLE_SIZE**0.5).float()
        return together + NAMING * F.cross_entropy(scores, writers[hands], label_smoothing=0.1)


def _bent(views: Tensor, field: Tensor, reach: float) -> Tensor:
    across, down, tone = F.interpolate(field, views.shape[2:], mode="bilinear").unbind(1)
    rows, columns = (torch.arange(side, device=views.device) for side in views.shape[2:])
    moved = sample(views, columns + reach * across, rows[:, None] + reach * down)
    return (1 - (1 - moved) * (1 + 0.2 * reach * tone[:, None])).clamp(0, 1)


def _hardened(views: Tensor, loss: Callable[[Tensor], Tensor], reach: float) -> Tensor:
    """One step toward the worst bend. An encoder that withstands it relies on what other models see too."""
    cells = (side // BEND_CELL for side in views.shape[2:])
    field = (torch.rand(len(views), 3, *cells, device=views.device) - 0.5).requires_grad_()
    (gradient,) = torch.autograd.grad(loss(_bent(views, field, reach)), field)
    return _bent(views, (field.detach() + gradient.sign()).clamp(-1, 1), reach)


def train_encoder(recipe: Recipe, stock: Stock, checkpoint: Path, log: Callable[[str], None]) -> StyleEncoder:
    torch.manual_seed(recipe.schedule.seed)
    device, encoder = stock.device, StyleEncoder(recipe.config)
    style_loss, count = StyleLoss(encoder, len(stock.writers)), batch_size(WRITERS_A_BATCH, device)
    chances = np.sqrt([len(own) for own in stock.writers])

    def batch_loss(rng: np.random.Generator) -> Tensor:
        writers = rng.choice(len(chances), count, replace=count > len(chances), p=chances / chances.sum())
        labels, hands = torch.from_numpy(writers).to(device), Hands.of_writers(count, device).repeated(VIEWS)
        views = stock.references(
            stock.other_words(writers, VIEWS, rng).ravel(),
            hands._replace(flat=torch.ones_like(hands.flat)) if recipe.binarised else hands,
        )

        def loss(views: Tensor) -> Tensor:
            return style_loss(encoder(views), labels)

        return loss(_hardened(views, loss, recipe.hardening) if recipe.hardening else views)

    fit(nn.ModuleList([encoder, style_loss]).to(device), batch_loss, recipe.schedule, checkpoint, log)
    return encoder
