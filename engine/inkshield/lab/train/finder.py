"""The ink finder's recipe."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inkshield.analysis.network import FinderConfig, InkFinder
from inkshield.lab.data.composed import INK, TURNS, Composer, Example
from inkshield.lab.train.fit import Schedule, fit

FINDER_SCHEDULE = Schedule(36_000, rate=5e-3, decay=0.05, seed=30)
SIDE = 192
BATCH = 12
FRESH = 6  # examples made for each batch; the rest are hard ones seen again
REMEMBERED = 1500
REAL_SHARE = 0.3
FAINTEST = 10  # levels of 255


def _cross_entropy(logits: Tensor, truth: Tensor, weights: Tensor | float = 1) -> Tensor:
    """Binary, for each example. It is written out, since torch's own takes a tenth of a step on a CPU."""
    logits = logits.clamp(max=60)
    losses = (1 + logits.exp()).log() - logits * truth
    # Less what a soft edge costs even when it is exactly right.
    least = 4 * math.log(2) * truth * (1 - truth)
    return (weights * (losses - least)).mean((1, 2))


def _can_be_seen(example: Example) -> bool:
    """Writing that is lost in its ground would teach the finder to see writing in any blotchy paper."""
    ink, bare = example.truth[..., INK] > 200, ~example.truth[..., :TURNS].any(2)
    if not (ink.any() and bare.any()):
        return True
    detail = abs(example.picture.astype(int) - cv2.medianBlur(example.picture, 21)).max(2)
    return bool(np.median(detail[ink]) > max(FAINTEST, 3 * np.median(detail[bare])))


def _composed(composer: Composer, rng: np.random.Generator) -> Example:
    while not _can_be_seen(example := composer.composed(rng, SIDE)):
        pass
    return example


def finder_losses(model: InkFinder, examples: list[Example], device: torch.device) -> Tensor:
    """(examples,)."""
    pictures = torch.from_numpy(np.stack([own.picture for own in examples])).to(device).permute(0, 3, 1, 2)
    truth = torch.from_numpy(np.stack([own.truth.transpose(2, 0, 1) for own in examples])).to(device)
    ink, marks, cores, _, known = (truth / 255).unbind(1)
    composed = torch.tensor([not own.is_real for own in examples], device=device).view(-1, 1, 1)
    logits, turns = model(pictures / 255), truth[:, 3, 4::8, 4::8].long() - 1
    # Bare paper is easy, so marks of either kind weigh more, and so does whatever is taken for ink.
    weights = known * (1 + 2 * torch.maximum(torch.maximum(ink, marks), logits.ink.detach() > -1))
    return (
        4 * _cross_entropy(logits.ink, ink, weights)
        + _cross_entropy(logits.marks, marks, composed * (1 + ink))  # also where strokes hide them
        + 2 * _cross_entropy(logits.cores, F.avg_pool2d(cores, 2))
        + 0.3 * F.cross_entropy(logits.turns, turns, ignore_index=-1, reduction="none").mean((1, 2))
    )


def train_finder(
    schedule: Schedule, data: Path, checkpoint: Path, device: torch.device, log: Callable[[str], None]
) -> InkFinder:
    torch.manual_seed(schedule.seed)
    composer, model = Composer(data, "train"), InkFinder(FinderConfig()).to(device)
    seen: list[Example] = []
    hardness = np.zeros(REMEMBERED)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        places = []
        for draw in rng.random(FRESH):
            places.append(len(seen) if len(seen) < REMEMBERED else int(rng.integers(REMEMBERED)))
            example = composer.real(rng, SIDE) if draw < REAL_SHARE else _composed(composer, rng)
            seen[places[-1] : places[-1] + 1] = [example]
        chances = hardness[: len(seen)] + 1e-3
        places += rng.choice(len(seen), BATCH - FRESH, p=chances / chances.sum()).tolist()
        losses = finder_losses(model, [seen[place] for place in places], device)
        # For each bit of ink, so that one misread word counts as much as a page of ordinary ones.
        inked = np.array([seen[place].truth[::4, ::4, INK].mean() / 255 for place in places])
        hardness[places] = (losses.detach().cpu().numpy() / (inked + 0.03)).clip(0, 15)
        hardness[places[FRESH:]] /= 2
        return losses.mean()

    fit(model, batch_loss, schedule, checkpoint, log)
    return model
