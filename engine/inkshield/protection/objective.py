"""Eq. 9 as a list of terms. Each gives one value a word, and the optimiser maximises their sum."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.devices import mixed_precision
from inkshield.mimicry.crops import embed, hands, pads_with_white
from inkshield.mimicry.generator import Generator, Pause
from inkshield.protection.decoys import pick_decoy
from inkshield.protection.settings import Settings
from inkshield.protection.surrogates import Surrogates
from inkshield.protection.tiles import Crop, Tiles

# All equally wide for either generator, so that they go through it as one batch.
PSEUDO_TEXTS = ("quake", "dozen", "music", "gypsy", "thank", "vague", "major", "cloud")


class Batch(NamedTuple):
    words: list[int]  # indices among the page's words
    tiles: Tiles
    pens: Tensor
    rng: torch.Generator
    pause: Pause


# A term is given a batch once, and then scores it at every step, from the protected tiles and a crop of them.
Score = Callable[[Tensor, Crop], Tensor]
Term = Callable[[Batch], Score]


@dataclass(frozen=True)
class StyleTerm:
    """Eq. 7 for one encoder. Both cosines are with unit vectors, so they fold into one direction a word."""

    encoder: nn.Module
    directions: Tensor  # (words, components, size)

    def __call__(self, batch: Batch) -> Score:
        directions = self.directions[batch.words]

        def score(_protected: Tensor, crop: Crop) -> Tensor:
            with mixed_precision(crop.repeated.device):
                return (self.encoder(crop.repeated) * directions).sum((1, 2))

        return score


@dataclass(frozen=True)
class GeneratorTerm:
    """Eq. 7 and Eq. 8 for a generator, which reads each word once for both and for every text."""

    generator: Generator
    directions: Tensor
    settings: Settings

    def _seen(self, crop: Crop) -> Tensor:
        return crop.padded if pads_with_white(self.generator.encoder) else crop.repeated

    @torch.no_grad()
    def _pseudo_generations(self, batch: Batch) -> Tensor:
        """The latents of what the generator writes from the clean words, text by text."""
        generator, tiles = self.generator, batch.tiles
        clean = tiles.crop(tiles.grey, 0, batch.rng, self.settings.levelling)
        memory = generator.read(self._seen(clean)).memory
        steps = max(1, round(generator.sampling_steps * self.settings.sampling))
        latents = []
        for text in PSEUDO_TEXTS[: self.settings.texts]:
            drawn = generator.sample(memory, [text] * len(memory), batch.rng, steps, batch.pause)
            latents.append(generator.encode(generator.decode(drawn)))
        return torch.cat(latents)

    def __call__(self, batch: Batch) -> Score:
        settings, count, directions = self.settings, len(batch.words), self.directions[batch.words]
        texts = [text for text in PSEUDO_TEXTS[: settings.texts] for _ in range(count)]
        cached = self._pseudo_generations(batch) if settings.generation_weight else None

        def score(_protected: Tensor, crop: Crop) -> Tensor:
            style, memory = self.generator.read(self._seen(crop))
            value = (style * directions).sum((1, 2))
            if cached is None:
                return settings.generator_weight * value
            errors = self.generator.denoising_error(
                torch.cat([memory] * settings.texts), texts, cached, batch.rng
            )
            # Only its gradient counts: its value is mostly the draw's luck, and would hide the progress.
            errors = errors - errors.detach()
            return settings.generator_weight * (
                value + settings.generation_weight * errors.view(-1, count).mean(0)
            )

        return score


@dataclass(frozen=True)
class PerceptualTerm:
    """Eq. 6's hinge. `measure` takes clean tiles, and returns their distance to protected ones."""

    measure: Callable[[Tensor], Callable[[Tensor], Tensor]]
    threshold: float
    weight: float

    def __call__(self, batch: Batch) -> Score:
        distance = self.measure(batch.tiles.grey)
        return lambda protected, _crop: -self.weight * (distance(protected) - self.threshold).relu()


def mimicry_terms(
    surrogates: Surrogates, crops: list[np.ndarray], settings: Settings, pause: Pause
) -> list[Term]:
    """One decoy serves the whole page, so that averaging several words doesn't cancel the change."""
    generator = surrogates.generator
    styles = [embed(encoder, crops, pause) for encoder in surrogates.encoders]
    decoy = pick_decoy([own.mean(0) for own in styles], surrogates.pools, settings.decoy_percentile)
    terms: list[Term] = []
    for encoder, pool, own in zip(surrogates.encoders, surrogates.pools, styles, strict=True):
        toward = F.normalize(torch.from_numpy(pool[decoy]), dim=-1)
        away = F.normalize(torch.from_numpy(own + settings.page_share * hands(own)), dim=-1)
        aim = ((settings.attraction * toward - settings.repulsion * away) / len(styles)).to(generator.device)
        own_encoder = encoder is generator.encoder
        terms.append(GeneratorTerm(generator, aim, settings) if own_encoder else StyleTerm(encoder, aim))
    return terms
