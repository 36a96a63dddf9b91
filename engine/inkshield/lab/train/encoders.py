"""The referee's recipe, and the loss that all encoders of grey words share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.lab.data.augment import Hands
from inkshield.lab.data.word_store import WordStore, batch_size
from inkshield.lab.models.mobile_encoder import MobileEncoder
from inkshield.lab.train.fit import Schedule, fit
from inkshield.mimicry.encoder import STYLE_SIZE, BranchConfig, EncoderConfig, StyleEncoder
from inkshield.writers.cmae import contrastive_loss

WRITERS_A_BATCH = 128
VIEWS = 4
NAMING = 0.3  # the weight of the real writer's name, which only letter shapes give away


@dataclass(frozen=True)
class Recipe:
    config: EncoderConfig
    schedule: Schedule


RECIPES = {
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


def train_encoder(
    recipe: Recipe, store: WordStore, checkpoint: Path, log: Callable[[str], None]
) -> StyleEncoder:
    torch.manual_seed(recipe.schedule.seed)
    device, encoder = store.device, StyleEncoder(recipe.config)
    style_loss, count = StyleLoss(encoder, len(store.writers)), batch_size(WRITERS_A_BATCH, device)
    chances = np.sqrt([len(own) for own in store.writers])

    def batch_loss(rng: np.random.Generator) -> Tensor:
        writers = rng.choice(len(chances), count, replace=count > len(chances), p=chances / chances.sum())
        labels, hands = torch.from_numpy(writers).to(device), Hands.of_writers(count, device).repeated(VIEWS)
        views = store.references(store.other_words(writers, VIEWS, rng).ravel(), hands)
        return style_loss(encoder(views), labels)

    fit(nn.ModuleList([encoder, style_loss]).to(device), batch_loss, recipe.schedule, checkpoint, log)
    return encoder
