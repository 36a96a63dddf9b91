"""CMAE's two stages: Eq. 5, then the heads on the frozen encoder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.devices import mixed_precision
from inkshield.lab.data.pen_batches import ROWS_A_WRITER, PenBatches
from inkshield.lab.data.pens import Group
from inkshield.lab.data.scribbles import KINDS, scribble
from inkshield.lab.fit import Schedule, fit
from inkshield.writers.cmae import EMBEDDED, PAPER, Cmae, CmaeConfig

HEAD_STEPS = 3000
STEPS_A_CACHED_BATCH = 6
WHITENING_FLOOR = 0.5


@dataclass(frozen=True)
class CmaeRecipe:
    config: CmaeConfig
    schedule: Schedule
    pretrain: bool = True  # or learn from the pair loss alone, as in the paper's Table II


CMAE_RECIPES = {
    "cmae": CmaeRecipe(EMBEDDED, Schedule(30_000, rate=1.5e-3, decay=0.15)),
    "cmae-paper": CmaeRecipe(PAPER, Schedule(100_000, rate=3e-4)),
}


def pair_loss(network: Cmae, pooled: Tensor, rng: np.random.Generator) -> Tensor:
    """The discriminator's cross-entropy: each row against one of its own writer, and one of another."""
    rows = pooled.unflatten(0, (-1, ROWS_A_WRITER))
    others = rows.roll(1, 1)
    if rng.random() < 0.5:  # known ink is usually the longer
        others = (rows.sum(1, keepdim=True) - rows) / (ROWS_A_WRITER - 1)
    partners = torch.cat([others.roll(int(rng.integers(1, len(rows))), 0), others]).flatten(0, 1)
    same = torch.arange(2, device=pooled.device).repeat_interleave(len(pooled))
    return F.cross_entropy(network.discriminator(pooled.repeat(2, 1), partners).float(), same)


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
        return pair_loss(network, network.pooled(patches, pieces), rng)

    reached = fit(network, batch_loss, recipe.schedule, checkpoint, log)
    log("discriminator and scribble head")
    # Its checkpoint is named for the encoder's steps, so that a longer first stage gets new heads.
    schedule = replace(recipe.schedule, steps=min(HEAD_STEPS, recipe.schedule.steps), rate=1e-3)
    _train_heads(network, batches, schedule, checkpoint.with_suffix(f".heads-{reached}"), log)
    return network.eval()


@torch.no_grad()
def _whiten(network: Cmae, pooled: Tensor) -> None:
    """Evens out how much one writer's ink varies in each direction, so that the steady directions count."""
    rows = pooled.cpu().double().unflatten(0, (-1, ROWS_A_WRITER))
    variances, directions = torch.linalg.eigh((rows - rows.mean(1, keepdim=True)).flatten(0, 1).T.cov())
    weight = (directions / (variances + WHITENING_FLOOR * variances.mean()).sqrt()).T
    network.whitening.weight.copy_(weight)
    network.whitening.bias.copy_(-weight @ rows.mean((0, 1)))


def _train_heads(
    network: Cmae, batches: PenBatches, schedule: Schedule, checkpoint: Path, log: Callable[[str], None]
) -> None:
    device, rng = network.encoder.norm.weight.device, np.random.default_rng(schedule.seed)
    count = -(-schedule.steps // STEPS_A_CACHED_BATCH)
    with torch.no_grad(), mixed_precision(device):
        writing = [network.pooled(*(t.to(device) for t in batches.draw(rng)[:2])) for _ in range(count)]
        drawn = [network.config.features(*scribble(kind, rng)) for kind in KINDS for _ in range(2 * count)]
        sums = network.read(drawn)
    _whiten(network, torch.cat(writing))
    kinds = [network.means(sums), torch.cat(writing)]

    def batch_loss(rng: np.random.Generator) -> Tensor:
        # Rows are averaged in twos half of the time, as sets of samples will be.
        picks = [own[rng.integers(len(own), size=(rng.integers(1, 3), 64))].mean(0) for own in kinds]
        is_scribble = torch.tensor([1.0, 0.0], device=device).repeat_interleave(64)
        scribble_loss = F.binary_cross_entropy_with_logits(
            network.scribble(torch.cat(picks))[:, 0].float(), is_scribble
        )
        return pair_loss(network, writing[rng.integers(count)], rng) + scribble_loss

    fit(nn.ModuleList([network.discriminator, network.scribble]), batch_loss, schedule, checkpoint, log)
