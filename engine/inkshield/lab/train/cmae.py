"""CMAE's two stages: Eq. 5, then the discriminator on the frozen encoder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inkshield.lab.data.pen_batches import ROWS_A_WRITER, PenBatches
from inkshield.lab.data.pens import Group
from inkshield.lab.fit import Schedule, fit
from inkshield.writers.cmae import EMBEDDED, PAPER, Cmae, CmaeConfig

HEAD_STEPS = 15_000


@dataclass(frozen=True)
class CmaeRecipe:
    config: CmaeConfig
    schedule: Schedule
    pretrain: bool = True  # or learn from the pair loss alone, as in the paper's Table II


CMAE_RECIPES = {
    "cmae": CmaeRecipe(EMBEDDED, Schedule(150_000, rate=1.5e-3, decay=0.15)),
    "cmae-paper": CmaeRecipe(PAPER, Schedule(100_000, rate=3e-4)),
}


def pair_loss(network: Cmae, features: Tensor, present: Tensor, rng: np.random.Generator) -> Tensor:
    """The discriminator's cross-entropy: each row against ink of its own writer, and of another."""
    assert network.discriminator
    known = int(rng.choice([1, ROWS_A_WRITER - 1]))  # rows; known ink is usually the longer
    writer = int(rng.integers(1, len(features) // ROWS_A_WRITER))

    def partners(values: Tensor) -> Tensor:
        rows = values.unflatten(0, (-1, ROWS_A_WRITER))
        others = torch.cat([rows.roll(shift, 1) for shift in range(1, known + 1)], 2)
        return torch.cat([others.roll(writer, 0), others]).flatten(0, 1)

    logits = network.discriminator(
        features.repeat(2, 1, 1), present.repeat(2, 1), partners(features), partners(present)
    )
    return F.cross_entropy(
        logits.float(), torch.arange(2, device=features.device).repeat_interleave(len(features))
    )


def train_cmae(
    recipe: CmaeRecipe,
    groups: list[Group],
    checkpoint: Path,
    device: torch.device,
    log: Callable[[str], None],
) -> Cmae:
    torch.manual_seed(recipe.schedule.seed)
    network, batches = Cmae(recipe.config).to(device), PenBatches(groups, recipe.config)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        patches, pieces, writers = (tensor.to(device) for tensor in batches.draw(rng))
        if recipe.pretrain:
            return network.pretraining_loss(patches, pieces, writers)
        return pair_loss(network, network.encoder(patches, pieces, pieces > 0), pieces > 0, rng)

    def frozen_loss(rng: np.random.Generator) -> Tensor:
        patches, pieces = (tensor.to(device) for tensor in batches.draw(rng)[:2])
        with torch.no_grad():
            features = network.encoder(patches, pieces, pieces > 0)
        return pair_loss(network, features, pieces > 0, rng)

    reached = fit(network, batch_loss, recipe.schedule, checkpoint, log)
    if network.discriminator:
        log("discriminator")
        # Its checkpoint is named for the encoder's steps, so that a longer first stage gets a new one.
        schedule = replace(recipe.schedule, steps=min(HEAD_STEPS, recipe.schedule.steps), rate=1e-3)
        fit(network.discriminator, frozen_loss, schedule, checkpoint.with_suffix(f".pairs-{reached}"), log)
    return network.eval()
