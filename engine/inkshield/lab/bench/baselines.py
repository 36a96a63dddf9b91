"""What our strengths are compared with: unoptimised controls, and adaptations of four image defences.

An adaptation is the published objective, on our surrogate generator and our optimiser, over the whole word.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inkshield.cancelling import CancelCheck
from inkshield.lab.data.sheets import Sheet
from inkshield.mimicry.autoencoder import CELL
from inkshield.mimicry.embedded import load_generator
from inkshield.mimicry.encoder import WORD_HEIGHT
from inkshield.mimicry.flow import FlowGenerator
from inkshield.mimicry.generator import noise
from inkshield.mimicry.lettering import can_write, columns_of
from inkshield.protection.settings import Settings
from inkshield.protection.shield.objective import PSEUDO_TEXTS, Batch, Score, Term
from inkshield.protection.shield.optimise import Shielder
from inkshield.protection.shield.surrogates import decoy_words
from inkshield.protection.shield.tiles import Crop

BASELINE = Settings().with_shield(steps=12, step_size=3 / 255, lpips=False, perceptual_weight=0)

Objective = Callable[[FlowGenerator, list[str], Batch], Score]


def photoguard(generator: FlowGenerator, _texts: list[str], _batch: Batch) -> Score:
    """Its encoder attack: make the word's encoding that of a grey image."""
    grey = generator.read(torch.full((1, 1, WORD_HEIGHT, 128), 0.5, device=generator.device)).memory
    return lambda _, crop: -(generator.read(crop.repeated).memory - grey).square().sum((1, 2))


def anti_dreambooth(generator: FlowGenerator, texts: list[str], batch: Batch) -> Score:
    """FSMG: raise a frozen model's error in denoising the protected word itself."""

    def score(_: Tensor, crop: Crop) -> Tensor:
        memory, errors = generator.read(crop.repeated).memory, []
        for row, index in enumerate(batch.words):
            text = texts[index] if can_write(texts[index]) else PSEUDO_TEXTS[0]
            word = crop.repeated[row : row + 1, ..., crop.first[row, 0, 0]]
            canvas = F.interpolate(word, (WORD_HEIGHT, CELL * columns_of(text)), mode="area")
            errors.append(
                generator.denoising_error(memory[row : row + 1], [text], generator.encode(canvas), batch.rng)
            )
        return torch.cat(errors)

    return score


def diffusionguard(generator: FlowGenerator, _texts: list[str], batch: Batch) -> Score:
    """Raise the size of what the denoiser predicts at its first step."""

    def score(_: Tensor, crop: Crop) -> Tensor:
        texts = [PSEUDO_TEXTS[int(torch.randint(4, (), generator=batch.rng, device=batch.rng.device))]] * len(
            batch.words
        )
        start = noise(generator.latent_shape(texts), batch.rng, generator.device)
        conditions = generator.conditions(generator.read(crop.repeated).memory, texts)
        return generator.flow(start, 1.0, conditions).square().mean((1, 2, 3))

    return score


def styleguard(generator: FlowGenerator, texts: list[str], batch: Batch) -> Score:
    """Move the latent's mean and spread toward another style's, and raise the denoising error.

    Its third term, against upscalers, is left out.
    """

    def moments(words: Tensor) -> Tensor:
        return torch.cat(torch.std_mean(generator.encode(words), (2, 3)), 1)

    own = moments(batch.tiles.crop(batch.tiles.grey).repeated)
    other = moments(torch.from_numpy(decoy_words()[0])[None, None].to(generator.device) / 255)
    denoising = anti_dreambooth(generator, texts, batch)

    def score(protected: Tensor, crop: Crop) -> Tensor:
        now = moments(crop.repeated)
        return denoising(protected, crop) + 10 * ((now - own).square() - (now - other).square()).mean(1)

    return score


ADAPTATIONS: dict[str, Objective] = {
    "PhotoGuard": photoguard,
    "Anti-DreamBooth": anti_dreambooth,
    "DiffusionGuard": diffusionguard,
    "StyleGuard": styleguard,
}


@dataclass
class Adapted(Shielder):
    objective: Objective = photoguard
    texts: tuple[str, ...] = ()
    masked: bool = False
    replays: bool = False  # their steps ask the host what to do

    def terms(self, crops: list[np.ndarray], check_cancelled: CancelCheck) -> list[Term]:
        return [
            lambda batch: self.objective(load_generator(self.device, self.weights), list(self.texts), batch)
        ]


def _shaded(sheet: Sheet, shade: np.ndarray | float) -> np.ndarray:
    change = 255 * BASELINE.shield.budget * shade * sheet.analysis.mask()
    return (sheet.page.look + change).round().clip(0, 255).astype(np.uint8)


def random_noise(sheet: Sheet) -> np.ndarray:
    return _shaded(sheet, np.random.default_rng(0).choice([-1, 1], sheet.page.look.shape))


def paler_edges(sheet: Sheet) -> np.ndarray:
    """It shows how much of the paper's measure is the pen, and not the hand."""
    return _shaded(sheet, 1)


# Both use all of the paper's budget, within its mask.
CONTROLS = {"random noise": random_noise, "paler edges": paler_edges}
