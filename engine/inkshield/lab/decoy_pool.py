"""Builds the decoy pool from the training writers."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.numpy import save

from inkshield.documents.page import turned
from inkshield.files import atomic_write
from inkshield.lab.words import Word, by_writer
from inkshield.mimicry.crops import binarised, embed, repeated_to, to_height, unit
from inkshield.mimicry.embedded import CHECKER, SURROGATES
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.protection.surrogates import WORDS_A_ROW

WORDS_A_DECOY = 24
DECOY_WORD_WIDTH = 160


def write_decoy_pool(words: list[Word], folder: Path, device: torch.device) -> None:
    """Each training writer's mean style under every encoder in the folder. No image or name goes in."""
    rng = np.random.default_rng(0)
    groups = [rng.permutation(indices)[:WORDS_A_DECOY] for indices in by_writer(words).values()]
    images = [words[index].image for group in groups for index in group]
    ends = np.cumsum([len(group) for group in groups])[:-1]
    pools = {}
    for name in (*SURROGATES, CHECKER):
        if (path := folder / f"{name}.safetensors").exists():
            encoder = StyleEncoder.load(path).to(device)
            styles = embed(encoder, list(map(binarised, images)) if name == CHECKER else images)
            pools[f"{name}.upright"] = _upright_probe(
                *(embed(encoder, [turned(image, turns) for image in images[::4]]) for turns in (0, 2))
            )
            pools[name] = np.stack([part.mean(0) for part in np.split(styles, ends)]).astype(np.float16)
    with atomic_write(folder / "decoys.safetensors") as file:
        file.write(save(pools))


def write_decoy_words(words: list[Word], target: Path) -> None:
    """A sheet with a row for each writer, of the different words that best fit its cells."""
    rows = []
    for indices in by_writer(words).values():
        images = {words[i].text: to_height(words[i].image) for i in indices}.values()
        fitting = sorted(images, key=lambda image: (image.shape[1] > DECOY_WORD_WIDTH, -image.shape[1]))
        rows.append(np.hstack([repeated_to(image, DECOY_WORD_WIDTH) for image in fitting[:WORDS_A_ROW]]))
    if not rows:
        return
    with atomic_write(target) as file:
        Image.fromarray(np.vstack(rows)).save(file, "WEBP", quality=90)


def _upright_probe(upright: np.ndarray, inverted: np.ndarray) -> np.ndarray:
    """Fisher's direction in style space from upside-down words to upright ones."""
    ups, downs = unit(upright), unit(inverted)
    spread = np.cov(ups.T) + np.cov(downs.T)
    spread += 0.1 * np.eye(len(spread)) * spread.diagonal().mean()
    return np.linalg.solve(spread, ups.mean(0) - downs.mean(0)).astype(np.float32)
