"""Trains models by name into a folder laid out like the embedded weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save

from inkshield.documents.page import turned
from inkshield.errors import InkShieldError
from inkshield.files import atomic_write
from inkshield.lab.train_encoders import RECIPES, train_encoder
from inkshield.lab.words import Word, by_writer, read_split
from inkshield.mimicry.crops import embed, unit
from inkshield.mimicry.encoder import StyleEncoder

WORDS_A_DECOY = 24


def train_models(
    names: list[str],
    data: Path,
    folder: Path,
    steps: int | None,
    device: torch.device,
    log: Callable[[str], None],
) -> None:
    if unknown := set(names) - set(RECIPES):
        raise InkShieldError(f"Unknown model {min(unknown)!r}. Choose from {', '.join(RECIPES)}.")
    words = read_split(data, "train")
    for name in names or RECIPES:
        log(f"{name}, on {device.type}")
        recipe = RECIPES[name]
        recipe = replace(recipe, schedule=replace(recipe.schedule, steps=steps or recipe.schedule.steps))
        encoder = train_encoder(recipe, words, folder / f"{name}.checkpoint", device, log)
        with atomic_write(folder / f"{name}.safetensors") as file:
            file.write(encoder.to_bytes())
    log("decoy pool")
    write_decoy_pool(words, folder, device)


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
