"""Recipes for the two generators. Each denoiser learns together with the encoder that it reads through."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from inkshield.lab.data.augment import Hands
from inkshield.lab.data.word_store import WordStore, batch_size
from inkshield.lab.models.mobile_encoder import MobileConfig, MobileEncoder
from inkshield.lab.models.proofreader import Proofreader
from inkshield.lab.train.encoders import StyleLoss
from inkshield.lab.train.fit import Schedule, fit
from inkshield.mimicry.autoencoder import CELL, Autoencoder
from inkshield.mimicry.denoiser import Denoiser, DenoiserConfig, noise_levels
from inkshield.mimicry.encoder import BranchConfig, EncoderConfig, StyleEncoder
from inkshield.mimicry.lettering import can_write, columns_of, lettering

WRITERS_A_BATCH = 128
COLUMNS_A_WRITER = 64  # so that a batch of long words costs about as much as one of short words
MOST_WORDS_A_WRITER = 6
MAX_COLUMNS = 36
UNGUIDED = 0.1
PROOFREADING = 0.02
STYLE_WEIGHT = 0.02


@dataclass(frozen=True)
class GeneratorRecipe:
    config: DenoiserConfig
    schedule: Schedule
    encoder: str
    encoder_config: EncoderConfig | MobileConfig
    views: int  # references a writer, in a batch
    # As in One-DM: one reference, and the denoiser's loss trains the encoder too. Otherwise, as in
    # DiffusionPen: the mean of several, and the encoder learns from the style loss alone.
    one_shot: bool


GENERATOR_RECIPES = {
    "generator": GeneratorRecipe(
        DenoiserConfig(256),
        Schedule(5400, 2.5e-3, 0.05, 6),
        "surrogate-a",
        EncoderConfig(
            low=BranchConfig(32, (48, 96, 192), (1, 1, 1), stem_kernel=3, residual=False),
            high=BranchConfig(16, (32, 64, 128), (1, 1, 1)),
        ),
        views=3,
        one_shot=True,
    ),
    "forger": GeneratorRecipe(
        DenoiserConfig(128, fine=96, coarse=160, coarse_depth=6),
        Schedule(5400, 2.5e-3, 0.05, 7),
        "forger-encoder",
        MobileConfig(),
        views=5,
        one_shot=False,
    ),
}


class Shelf:
    """The words of one canvas width."""

    def __init__(self, store: WordStore, words: np.ndarray, chances: np.ndarray) -> None:
        self.words = words[store.writer_of[words].argsort(kind="stable")]
        self.writers, starts = np.unique(store.writer_of[self.words], return_index=True)
        self._totals = chances[self.words].cumsum()
        self._starts = np.r_[0, self._totals][starts]
        self.shares = np.diff(np.r_[self._starts, self._totals[-1]])
        letterings = np.stack([lettering(store.words[word].text) for word in self.words])
        self.letterings, self.columns = torch.from_numpy(letterings).to(store.device), letterings.shape[2]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Writers, and places on this shelf (writers, words) of words by each."""
        chances = self.shares**0.7
        own = rng.choice(len(chances), count, replace=count > len(chances), p=chances / chances.sum())
        draws = rng.random((count, min(MOST_WORDS_A_WRITER, round(COLUMNS_A_WRITER / self.columns))))
        places = self._totals.searchsorted(self._starts[own, None] + draws * self.shares[own, None])
        return self.writers[own], places.clip(max=len(self.words) - 1)


def _shelves(store: WordStore) -> list[Shelf]:
    texts = [word.text for word in store.words]
    counts = Counter(texts)
    chances = np.array([counts[text] ** -0.4 for text in texts])  # another "the" teaches little
    columns = np.array([columns_of(text) if can_write(text) else MAX_COLUMNS + 1 for text in texts])
    return [
        Shelf(store, np.flatnonzero(columns == n), chances) for n in np.unique(columns) if n <= MAX_COLUMNS
    ]


def _reference_weights(usable: np.ndarray, one_shot: bool, rng: np.random.Generator) -> np.ndarray:
    """(writers, words, views): which references each word is written from, as shares."""
    order = (rng.random(usable.shape) - usable).argsort(2).argsort(2)
    most = 1 if one_shot else np.minimum(rng.integers(1, 2 * usable.shape[2], (*usable.shape[:2], 1)), 5)
    chosen = (order < most) & (usable | (order == 0))
    return (chosen / chosen.sum(2, keepdims=True)).astype(np.float32)


def train_generator(
    recipe: GeneratorRecipe,
    store: WordStore,
    autoencoder: Autoencoder,
    checkpoint: Path,
    log: Callable[[str], None],
) -> tuple[Denoiser, StyleEncoder | MobileEncoder]:
    torch.manual_seed(recipe.schedule.seed)
    device, config, shelves = store.device, recipe.encoder_config, _shelves(store)
    encoder = MobileEncoder(config) if isinstance(config, MobileConfig) else StyleEncoder(config)
    model, proofreader = Denoiser(recipe.config), Proofreader(recipe.config.channels)
    style_loss, count = StyleLoss(encoder, len(store.writers)), batch_size(WRITERS_A_BATCH, device)
    shares = np.array([shelf.shares.sum() * shelf.columns for shelf in shelves])

    def batch_loss(rng: np.random.Generator) -> Tensor:
        shelf = shelves[rng.choice(len(shelves), p=shares / shares.sum())]
        writers, places = shelf.draw(count, rng)
        picked, references = shelf.words[places], store.other_words(writers, recipe.views, rng)
        weights = _reference_weights(picked[..., None] != references[:, None], recipe.one_shot, rng)
        labels, weighting, letters = (torch.from_numpy(own).to(device) for own in (writers, weights, places))
        letters, hands = shelf.letterings[letters.flatten()], Hands.of_writers(count, device)
        with torch.no_grad():
            views = store.references(references.ravel(), hands.repeated(recipe.views))
            words, stretch = store.canvases(
                picked.ravel(), hands.repeated(picked.shape[1]), CELL * shelf.columns
            )
            clean = autoencoder.encode(words)

        styles = encoder(views)
        read = (styles if recipe.one_shot else styles.detach()).unflatten(0, (count, 1, -1))
        style = (weighting[..., None, None] * read).sum(2).flatten(0, 1)
        style = style + 0.015 * torch.randn_like(style)
        given, level = torch.rand_like(stretch) > UNGUIDED, noise_levels(torch.randn_like(stretch))
        noise = torch.randn_like(clean)
        noisy = torch.lerp(clean, noise, level[:, None, None, None])
        flow = model(noisy, level, letters, style, stretch, given)
        guessed = noisy - level[:, None, None, None] * flow
        texts = [store.words[word].text for word in picked.flat]
        return (
            (flow - (noise - clean)).square().mean()
            + 0.1 * (model.stretch(letters, style) - stretch).square().mean()
            + PROOFREADING * proofreader.loss(clean, guessed, texts, given)
            + STYLE_WEIGHT * style_loss(styles, labels)
        )

    parts = nn.ModuleList([model, encoder, proofreader, style_loss]).to(device)
    fit(parts, batch_loss, recipe.schedule, checkpoint, log)
    return model, encoder
