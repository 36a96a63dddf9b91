"""Builds the decoy pool from the training writers."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save

from inkshield.documents.page import turned
from inkshield.files import atomic_write
from inkshield.lab.train_encoders import RECIPES
from inkshield.lab.words import Word, by_writer
from inkshield.mimicry.crops import embed, unit
from inkshield.mimicry.encoder import StyleEncoder

WORDS_A_DECOY = 24


def write_decoy_pool(words: list[Word], folder: Path, device: torch.device) -> None:
    """Each training writer's mean style under every encoder in the folder. No image or name goes in."""
    rng = np.random.default_rng(0)
    groups = [rng.permutation(indices)[:WORDS_A_DECOY] for indices in by_writer(words).values()]
    images = [words[index].image for group in groups for index in group]
    ends = np.cumsum([len(group) for group in groups])[:-1]
    pools = {}
    for name in RECIPES:
        if (path := folder / f"{name}.safetensors").exists():
            encoder = StyleEncoder.load(path).to(device)
            styles = embed(encoder, images)
            pools[f"{name}.upright"] = _upright_probe(
                styles[::4], embed(encoder, [turned(i, 2) for i in images[::4]])
            )
            pools[name] = np.stack([part.mean(0) for part in np.split(styles, ends)]).astype(np.float16)
    with atomic_write(folder / "decoys.safetensors") as file:
        file.write(save(pools))


def _upright_probe(upright: np.ndarray, inverted: np.ndarray) -> np.ndarray:
    """Fisher's direction in style space from upside-down words to upright ones."""
    ups, downs = unit(upright), unit(inverted)
    spread = np.cov(ups.T) + np.cov(downs.T)
    spread += 0.1 * np.eye(len(spread)) * spread.diagonal().mean()
    return np.linalg.solve(spread, ups.mean(0) - downs.mean(0)).astype(np.float32)
