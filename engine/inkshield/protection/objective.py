"""Eq. 9 as a list of terms. Each gives one value a word, and the optimiser maximises their sum."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inkshield.devices import mixed_precision
from inkshield.mimicry.crops import embed, hands
from inkshield.mimicry.embedded import Reader
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.protection.decoys import pick_decoy
from inkshield.protection.settings import Settings


class Trial(NamedTuple):
    """What the terms see at one step."""

    words: list[int]  # indices among the page's words
    clean: Tensor  # tiles
    protected: Tensor
    cropped: Tensor  # the protected words as a forger might cut them


Term = Callable[[Trial], Tensor]


@dataclass(frozen=True)
class StyleTerm:
    """Eq. 7 for one encoder. Both cosines are with unit vectors, so they fold into one direction a word."""

    encoder: StyleEncoder
    directions: Tensor  # (words, components, 128)

    def __call__(self, trial: Trial) -> Tensor:
        with mixed_precision(trial.cropped.device):
            styles = self.encoder(trial.cropped)
        return (styles * self.directions[trial.words]).sum((1, 2))


@dataclass(frozen=True)
class PerceptualTerm:
    """Eq. 6's hinge."""

    distance: Callable[[Tensor, Tensor], Tensor]
    threshold: float
    weight: float

    def __call__(self, trial: Trial) -> Tensor:
        return -self.weight * (self.distance(trial.clean, trial.protected) - self.threshold).relu()


def style_terms(
    surrogates: Sequence[Reader], crops: list[np.ndarray], settings: Settings, pause: Callable[[], None]
) -> list[Term]:
    """One decoy serves the whole page, so that averaging several words doesn't cancel the change."""
    styles = [embed(reader.encoder, crops, pause) for reader in surrogates]
    prototypes = [own.mean(0) for own in styles]
    decoy = pick_decoy(prototypes, [reader.pool for reader in surrogates], settings.decoy_percentile)
    terms: list[Term] = []
    for reader, own in zip(surrogates, styles, strict=True):
        toward = F.normalize(torch.from_numpy(reader.pool[decoy]), dim=-1)
        away = F.normalize(torch.from_numpy(own + settings.page_share * hands(own)), dim=-1)
        directions = (settings.attraction * toward - settings.repulsion * away) / len(surrogates)
        terms.append(StyleTerm(reader.encoder, directions.to(next(reader.encoder.parameters()).device)))
    return terms
