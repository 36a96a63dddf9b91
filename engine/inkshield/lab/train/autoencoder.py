"""The recipe for the generators' autoencoder."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from inkshield.lab.data.augment import Hands
from inkshield.lab.data.word_store import WordStore, batch_size
from inkshield.lab.train.fit import Schedule, fit
from inkshield.mimicry.autoencoder import CELL, Autoencoder, AutoencoderConfig
from inkshield.mimicry.lettering import can_write, columns_of

SCHEDULE = Schedule(4000, rate=2e-3, decay=0.02, seed=4)
BATCH = 160
COLUMNS = (8, 12, 16, 22)
LATENT_NOISE = 0.25  # so that the decoder forgives a denoiser's errors


def train_autoencoder(
    schedule: Schedule, store: WordStore, checkpoint: Path, log: Callable[[str], None]
) -> Autoencoder:
    torch.manual_seed(schedule.seed)
    device, count = store.device, batch_size(BATCH, store.device)
    model = Autoencoder(AutoencoderConfig()).to(device)
    columns = np.array([columns_of(word.text) if can_write(word.text) else 0 for word in store.words])
    fitting = {n: own for n in COLUMNS if len(own := np.flatnonzero(abs(columns - n) <= 0.25 * n))}

    def batch_loss(rng: np.random.Generator) -> Tensor:
        width = int(rng.choice(list(fitting)))
        pixels = store.canvases(rng.choice(fitting[width], count), Hands.drawn(count, device), CELL * width)[
            0
        ]
        latents = model.encode(pixels)
        noise = LATENT_NOISE * torch.rand(count, 1, 1, 1, device=device) * torch.randn_like(latents)
        drawn = model.decode(latents + noise)
        error = torch.where((pixels > 0.998) & (drawn > 1), 0, drawn - pixels)  # whiter than white is clipped
        edges = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
        return 10 * (error.abs().mean() + 4 * error.square().mean() + edges)

    fit(model, batch_loss, schedule, checkpoint, log)
    return model
