"""Eq. 9 as a list of terms. Each gives one value a word, and the optimiser maximises their sum."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import count as count_from
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inkshield.cancelling import CancelCheck
from inkshield.mimicry.crops import embed, hands, pads_with_white
from inkshield.mimicry.generator import Generator
from inkshield.protection.decoys import at_percentile, style_distances
from inkshield.protection.settings import Shield
from inkshield.protection.shield.surrogates import Surrogate
from inkshield.protection.shield.tiles import Crop, Tiles

# All equally wide for either generator, so that they go through it as one batch.
PSEUDO_TEXTS = ("quake", "dozen", "music", "gypsy", "thank", "vague", "major", "cloud")


class Batch(NamedTuple):
    words: list[int]  # indices among the page's words
    tiles: Tiles
    rng: torch.Generator
    check_cancelled: CancelCheck


# A term is given a batch once, and then scores it at every step, from the protected tiles and a crop of them.
Score = Callable[[Tensor, Crop], Tensor]
Term = Callable[[Batch], Score]


@dataclass(frozen=True)
class GeneratorTerm:
    """Eq. 7 and Eq. 8 for a generator, which reads each word once for both and for every text."""

    generator: Generator
    directions: Tensor
    settings: Shield

    def _seen(self, crop: Crop) -> Tensor:
        return crop.padded if pads_with_white(self.generator.encoder) else crop.repeated

    @torch.no_grad()
    def _pseudo_generations(self, batch: Batch) -> Tensor:
        """The latents of what the generator writes from the clean words, text by text."""
        generator, tiles = self.generator, batch.tiles
        clean = tiles.crop(tiles.grey)
        memory = generator.read(self._seen(clean)).memory
        steps = max(1, round(generator.sampling_steps * self.settings.sampling))
        latents = []
        for text in PSEUDO_TEXTS[: self.settings.texts]:
            drawn = generator.sample(memory, [text] * len(memory), batch.rng, steps, batch.check_cancelled)
            latents.append(generator.encode(generator.decode(drawn)))
        return torch.cat(latents)

    def __call__(self, batch: Batch) -> Score:
        settings, count, directions = self.settings, len(batch.words), self.directions[batch.words]
        texts = [text for text in PSEUDO_TEXTS[: settings.texts] for _ in range(count)]
        pseudo_generations = cache(lambda: self._pseudo_generations(batch))
        steps, slope = count_from(0), None

        def generation_slope(memory: Tensor) -> Tensor:
            """The gradient of Eq. 8 at this memory of the words."""
            memory = memory.detach().requires_grad_()
            errors = self.generator.denoising_error(
                torch.cat([memory] * settings.texts), texts, pseudo_generations(), batch.rng
            )
            return torch.autograd.grad(errors.sum() / settings.texts, memory)[0]

        def score(_protected: Tensor, crop: Crop) -> Tensor:
            nonlocal slope
            style, memory = self.generator.read(self._seen(crop))
            if settings.generation_weight and next(steps) % settings.generation_every == 0:
                slope = generation_slope(memory)
            value = (style * directions).sum((1, 2))
            if slope is None:
                return value
            # Only its gradient counts: its value is mostly the draw's luck, and would hide the progress.
            return value + settings.generation_weight * ((memory - memory.detach()) * slope).flatten(1).sum(1)

        return score


@dataclass(frozen=True)
class PerceptualTerm:
    """Eq. 6's hinge. `measure` takes clean words, and returns their distance to protected ones."""

    measure: Callable[[Tensor], Callable[[Tensor], Tensor]]
    threshold: float
    weight: float
    word_by_word: bool = True  # LPIPS is a mean over the picture, which padding would dilute

    def __call__(self, batch: Batch) -> Score:
        parts = batch.tiles.words if self.word_by_word else lambda tiles: [tiles]
        distances = [self.measure(clean) for clean in parts(batch.tiles.grey)]

        def score(protected: Tensor, _crop: Crop) -> Tensor:
            own = [distance(part) for distance, part in zip(distances, parts(protected), strict=True)]
            return -self.weight * (torch.cat(own) - self.threshold).relu()

        return score


def generator_term(
    surrogate: Surrogate, crops: list[np.ndarray], settings: Shield, check_cancelled: CancelCheck
) -> Term:
    """One decoy serves the whole page, so that averaging several words doesn't cancel the change."""
    generator, pool = surrogate.generator, surrogate.pool
    styles = embed(generator.encoder, crops, check_cancelled)
    decoy = at_percentile(style_distances([styles.mean(0)], [pool]), settings.decoy_percentile)
    toward = F.normalize(torch.from_numpy(pool[decoy]), dim=-1)
    away = F.normalize(torch.from_numpy(styles + settings.page_share * hands(styles)), dim=-1)
    # Both of Eq. 7's cosines are with unit vectors, so they fold into one direction a word.
    directions = settings.attraction * toward - settings.repulsion * away
    return GeneratorTerm(generator, directions.to(generator.device), settings)
