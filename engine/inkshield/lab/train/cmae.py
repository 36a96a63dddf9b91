"""CMAE's two stages: Eq. 5, then the discriminator on the frozen encoder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.lab.data.pen_batches import ROWS_A_WRITER, PenBatches
from inkshield.lab.data.pens import Group
from inkshield.lab.models.shape_matcher import ShapeMatcher
from inkshield.lab.train.fit import Schedule, fit
from inkshield.writers.cmae import EMBEDDED, PAPER, Cmae, CmaeConfig, Discriminator

HEAD_STEPS, WHITENING_BATCHES = 1500, 40
QUESTIONED_PATCHES = 32
BLOCKS_SHARE = 0.3  # of what they learned to add, since they overrate the training writers' habits


@dataclass(frozen=True)
class CmaeRecipe:
    config: CmaeConfig
    schedule: Schedule
    pretrain: bool = True  # or learn from the pair loss alone, as in the paper's Table II
    matching: bool = False  # whether the encoder also learns from `ShapeMatcher`, which the paper lacks


CMAE_RECIPES = {
    "cmae": CmaeRecipe(EMBEDDED, Schedule(150_000, rate=1.5e-3, decay=0.15), matching=True),
    "cmae-paper": CmaeRecipe(PAPER, Schedule(100_000, rate=3e-4)),
}


def pair_loss(
    discriminator: Discriminator, features: Tensor, pieces: Tensor, rng: np.random.Generator
) -> Tensor:
    """Eq. 4's cross-entropy: some of each row against other ink of its own writer, and of another."""
    known = int(rng.integers(1, ROWS_A_WRITER))  # rows; known ink is usually the longer
    writer = int(rng.integers(1, len(features) // ROWS_A_WRITER))
    codes, present = discriminator.codes(features), (pieces > 0).float()
    asked = (present * (pieces <= rng.choice([1, 1, 2, 5])))[:, :QUESTIONED_PATCHES]

    def partners(values: Tensor) -> Tensor:
        rows = values.unflatten(0, (-1, ROWS_A_WRITER))
        others = torch.cat([rows.roll(shift, 1) for shift in range(1, known + 1)], 2)
        return torch.cat([others.roll(writer, 0), others]).flatten(0, 1)

    questioned = codes[:, :QUESTIONED_PATCHES].repeat(2, 1, 1)
    odds = discriminator(questioned, asked.repeat(2, 1), partners(codes), partners(present))
    same = torch.arange(2.0, device=odds.device).repeat_interleave(len(features))
    return F.binary_cross_entropy_with_logits(odds, same)


@torch.no_grad()
def start_by_matching(discriminator: Discriminator, features: Tensor) -> None:
    """Whitens these features (patches, width) into codes, and silences all but the nearest patch's cosine."""
    variances, directions = torch.linalg.eigh(features.T.cov())
    to_codes, last = discriminator.to_codes, discriminator.out.get_submodule("1.2")
    to_codes.weight.copy_((directions / (variances.clamp(min=0) + 1e-3).sqrt()).T[-to_codes.out_features :])
    to_codes.bias.copy_(-to_codes.weight @ features.mean(0))
    for weight in last.parameters():
        weight.zero_()


def train_cmae(
    recipe: CmaeRecipe,
    groups: list[Group],
    checkpoint: Path,
    device: torch.device,
    log: Callable[[str], None],
) -> tuple[Cmae, ShapeMatcher]:
    torch.manual_seed(recipe.schedule.seed)
    network, batches = Cmae(recipe.config).to(device), PenBatches(groups, recipe.config)

    matcher = ShapeMatcher(recipe.config.width).to(device)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        patches, pieces, writers = (tensor.to(device) for tensor in batches.draw(rng))
        if recipe.pretrain:
            loss, features = network.pretraining_loss(patches, pieces, writers)
        else:
            assert network.discriminator
            features = network.encoder(patches, pieces, pieces > 0) * (pieces > 0)[..., None]
            loss = pair_loss(network.discriminator, features, pieces, rng)
        return loss + matcher.loss(features if recipe.matching else features.detach(), pieces)

    reached = fit(nn.ModuleList([network, matcher]), batch_loss, recipe.schedule, checkpoint, log)
    log("discriminator")
    schedule = replace(recipe.schedule, steps=min(HEAD_STEPS, recipe.schedule.steps), rate=1e-3)
    # Its checkpoint is named for the encoder's steps, so that a longer first stage gets a new one.
    train_discriminator(network, batches, schedule, checkpoint.with_suffix(f".pairs-{reached}"), log)
    return network.eval(), matcher


def train_discriminator(
    network: Cmae, batches: PenBatches, schedule: Schedule, checkpoint: Path, log: Callable[[str], None]
) -> None:
    if (discriminator := network.discriminator) is None:
        return

    @torch.no_grad()
    def read(rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        patches, pieces = (tensor.to(discriminator.sides.device) for tensor in batches.draw(rng)[:2])
        return network.encoder(patches, pieces, pieces > 0), pieces

    some = (read(np.random.default_rng(seed)) for seed in range(min(WHITENING_BATCHES, schedule.steps)))
    start_by_matching(discriminator, torch.cat([features[pieces > 0] for features, pieces in some]))
    fit(discriminator, lambda rng: pair_loss(discriminator, *read(rng), rng), schedule, checkpoint, log)
    for weight in discriminator.out.get_submodule("1.2").parameters():
        weight.data *= BLOCKS_SHARE
