"""Recipes for the models that read traced words: the encoders of a hand, and the recogniser."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.lab.data.traced import PEN_SETS, TracedWords
from inkshield.lab.train.fit import Schedule, fit
from inkshield.mimicry.encoder import STYLE_SIZE, BranchConfig, EncoderConfig, StyleEncoder
from inkshield.mimicry.recogniser import ALPHABET, Recogniser, RecogniserConfig, misreading
from inkshield.mimicry.tracing import Traces, drawn_width, hand_styles

BATCH = 96
VIEW_WIDTH = 112
PEN_WEIGHT = 0.45  # users bring scans, so drawn trajectories are sampled less
SHARPNESS, MARGIN = 18, 0.1  # of the cosine softmax over writers


@dataclass(frozen=True)
class Variation:
    """The most by which a training word is changed at random. A model learns to ignore that much."""

    slant: float = 0.05  # a tangent
    stretch: float = 0.07  # a logarithm
    zones: float = 0.08  # the share by which a band of the word grows or shrinks
    bend: float = 0.012  # word heights


RESHAPED = Variation(0.45, 0.35, 0.35, 0.025)


@dataclass(frozen=True)
class HandRecipe:
    config: EncoderConfig
    schedule: Schedule
    variation: Variation = Variation()


# They differ in shape and seed, so that what fools one says something about another.
HAND_RECIPES = {
    "hand-a": HandRecipe(
        EncoderConfig(BranchConfig(16, (48, 96, 160), (1, 2, 1))), Schedule(7000, 6e-3, seed=21), RESHAPED
    ),
    "hand-b": HandRecipe(
        EncoderConfig(BranchConfig(16, (32, 80, 128), (1, 1, 1), stem_kernel=7)),
        Schedule(4500, 6e-3, seed=22),
        Variation(0.12, 0.12, 0.15, 0.02),
    ),
    "checker": HandRecipe(
        EncoderConfig(BranchConfig(16, (48, 96, 192), (1, 1, 1), residual=False)),
        Schedule(5000, 6e-3, seed=23),
    ),
    "judge": HandRecipe(
        EncoderConfig(BranchConfig(32, (48, 112, 160), (1, 1, 2), stem_kernel=3)),
        Schedule(6000, 6e-3, seed=24),
    ),
}
RECOGNISER_SCHEDULE = Schedule(5000, 6e-3, seed=25)


def varied(traces: Traces, most: Variation) -> Traces:
    """Each word slanted, stretched, turned and bent at random. It is drawn afterwards, so the pen stays."""
    low, size = traces.bounds()
    draws = 2 * torch.rand(traces.count, 12, device=low.device) - 1
    facts = torch.cat([low, size[:, 1:].clamp(min=1), draws], 1)[traces.owners].T[..., None]
    left, top, height, slant, stretch, zones, band, turn, *waves = facts
    x, y = (traces.ends[..., 0] - left) / height, (traces.ends[..., 1] - top) / height
    y = y + most.zones * zones * torch.sin(math.tau * (y + band)) / math.tau
    across = torch.sin(6 * x + 7 * waves[0] * y + 9 * waves[1]) * waves[2] * 2
    down = torch.sin((5 + 3 * waves[3]) * x + 5 * waves[4] * y + 9 * waves[5]) * waves[6] * 2
    x = x * torch.exp(most.stretch * stretch) + most.slant * slant * y + most.bend * across
    return traces.at(torch.stack([x, y + 0.03 * turn * x + most.bend * down], 2))


class WriterLoss(nn.Module):
    """Names the writer from the angle between a style and that writer's centre."""

    def __init__(self, writers: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(0.1 * torch.randn(writers * STYLE_SIZE))  # flat, so Muon leaves it alone

    def forward(self, styles: Tensor, writers: Tensor) -> Tensor:
        with torch.autocast(styles.device.type, enabled=False):
            cosines = styles[:, 0] @ F.normalize(self.centres.view(-1, STYLE_SIZE), dim=1).T
            cosines = cosines - MARGIN * F.one_hot(writers, cosines.shape[1])
            return F.cross_entropy(SHARPNESS * cosines, writers)


def train_hand_encoder(
    recipe: HandRecipe,
    words: TracedWords,
    checkpoint: Path,
    device: torch.device,
    log: Callable[[str], None],
    start: dict[str, Tensor] | None = None,
) -> StyleEncoder:
    """`start` holds weights to go on from."""
    torch.manual_seed(recipe.schedule.seed)
    names, writers, counts = np.unique(words.writers, return_inverse=True, return_counts=True)
    encoder, loss = StyleEncoder(recipe.config), WriterLoss(len(names))
    if start:
        encoder.load_state_dict(start)
        firsts = [np.flatnonzero(writers == writer)[:6] for writer in range(len(names))]
        centres = [hand_styles(encoder.eval(), words.where(own).traces).mean(0) for own in firsts]
        loss.centres.data = torch.from_numpy(np.concatenate(centres))
    chances = np.cumsum(np.where(np.isin(words.sets, PEN_SETS), PEN_WEIGHT, 1) / np.sqrt(counts[writers]))

    def batch_loss(rng: np.random.Generator) -> Tensor:
        picked = np.searchsorted(chances, rng.random(BATCH) * chances[-1])
        traces = varied(Traces.of([words.traces[index] for index in picked], device), recipe.variation)
        pictures = traces.drawn(VIEW_WIDTH, torch.rand(BATCH, device=device))
        return loss(encoder(1 - pictures), torch.from_numpy(writers[picked]).to(device))

    fit(nn.ModuleList([encoder, loss]).to(device), batch_loss, recipe.schedule, checkpoint, log)
    return encoder


def train_recogniser(
    schedule: Schedule, words: TracedWords, checkpoint: Path, device: torch.device, log: Callable[[str], None]
) -> Recogniser:
    torch.manual_seed(schedule.seed)
    words = words.where(np.array([bool(text) and set(text) <= set(ALPHABET[1:]) for text in words.texts]))
    widths = np.array([min(256, drawn_width(own.astype(np.float32))) for own in words.traces])
    # Common words are sampled less, or it would learn them in place of their letters.
    _, texts, counts = np.unique(words.texts, return_inverse=True, return_counts=True)
    chances = counts[texts] ** -0.3
    model = Recogniser(RecogniserConfig()).to(device)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        width = int(rng.choice(widths))
        alike = np.flatnonzero(widths == width)
        picked = rng.choice(alike, 64 * VIEW_WIDTH // width, p=chances[alike] / chances[alike].sum())
        traces = Traces.of([words.traces[index] for index in picked], device)
        pictures = varied(traces, Variation(0.25, 0.2, 0.12, 0.01)).drawn(width, repeat=False)
        return misreading(model(pictures), words.texts[picked].tolist()).mean()

    fit(model, batch_loss, schedule, checkpoint, log)
    return model
