"""Builds the decoy pool from the training writers."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.numpy import save

from inkshield.files import atomic_write
from inkshield.lab.data.traced import TracedWords
from inkshield.lab.data.words import Word, by_writer
from inkshield.lab.models.held_out import find_weights
from inkshield.mimicry.crops import embed, repeated_to, to_height
from inkshield.mimicry.embedded import CHECKER, HAND_ENCODERS, SURROGATE
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.mimicry.tracing import darkness, hand_styles, trace
from inkshield.protection.disguise.proportions import measure
from inkshield.protection.shield.surrogates import WORDS_A_ROW

WORDS_A_DECOY = 24
DECOY_WORD_WIDTH = 160


def write_decoy_pool(words: list[Word], traced: TracedWords, folder: Path, device: torch.device) -> None:
    """Each writer's proportions, and mean style under every encoder that ships. No image or name goes in."""
    rng = np.random.default_rng(0)
    groups = [rng.permutation(indices)[:WORDS_A_DECOY] for indices in by_writer(words).values()]
    images = [[words[index].image for index in group] for group in groups]
    traces = [[trace(darkness(to_height(image))) for image in own] for own in images]
    pools = {"proportions": np.array([measure(own) for own in traces])}
    for name in (SURROGATE, *HAND_ENCODERS, CHECKER):
        encoder = StyleEncoder.load(find_weights(folder, name)).to(device)
        read, inputs = (embed, images) if name == SURROGATE else (hand_styles, traces)
        pools[name] = np.stack([read(encoder, own).mean(0) for own in inputs])
        if name == CHECKER:
            # Without other photos to be like, any photo's words would seem to be its own writer's.
            others = traced.where(np.isin(traced.sets, ("hdbpmn", "copiste-lines")))
            for writer in np.unique(others.writers):
                own = others.where(rng.permutation(np.flatnonzero(others.writers == writer))[:WORDS_A_DECOY])
                pools[name] = np.vstack([pools[name], hand_styles(encoder, own.traces).mean(0)])
    with atomic_write(folder / "decoys.safetensors") as file:
        file.write(save({name: pool.astype(np.float16) for name, pool in pools.items()}))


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
