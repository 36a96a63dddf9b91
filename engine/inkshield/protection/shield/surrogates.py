"""The generator that the shield aims at."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

from inkshield.cancelling import CancelCheck
from inkshield.files import resource
from inkshield.mimicry.crops import embed
from inkshield.mimicry.embedded import SURROGATE, load_generator, load_pool
from inkshield.mimicry.encoder import WORD_HEIGHT
from inkshield.mimicry.generator import Generator
from inkshield.protection.settings import Settings

DECOY_WORDS = "samples/decoy-words.webp"  # a row a writer
WORDS_A_ROW = 2


@dataclass(frozen=True)
class Surrogate:
    generator: Generator
    pool: np.ndarray  # the decoy writers in its encoder's space: (writers, components, size)


def chosen_generator(
    settings: Settings,
    device: torch.device,
    weights: Path | None = None,
    on_download: Callable[[float], None] = lambda _: None,
) -> Generator:
    if settings.one_dm is None:
        return load_generator(device, weights)
    from inkshield.mimicry.one_dm import load_one_dm  # diffusers is slow to load

    return load_one_dm(
        Path(settings.one_dm), Path(settings.vae) if settings.vae else None, device, on_download
    )


def load_surrogate(
    settings: Settings, device: torch.device, weights: Path | None, check_cancelled: CancelCheck
) -> Surrogate:
    generator = chosen_generator(settings, device, weights)
    if settings.one_dm:
        return Surrogate(generator, _pool_from_words(generator.encoder, check_cancelled))
    return Surrogate(generator, load_pool(SURROGATE, weights))


def decoy_words() -> list[np.ndarray]:
    with Image.open(resource(DECOY_WORDS)) as image:
        sheet = np.array(image.convert("L"))
    return [
        word for row in np.vsplit(sheet, len(sheet) // WORD_HEIGHT) for word in np.hsplit(row, WORDS_A_ROW)
    ]


def _pool_from_words(encoder: nn.Module, check_cancelled: CancelCheck) -> np.ndarray:
    """One-DM's space can't be known without its weights, so its decoys come from sample words."""
    styles = embed(encoder, decoy_words(), check_cancelled)
    return styles.reshape(-1, WORDS_A_ROW, *styles.shape[1:]).mean(1)
