"""Trains models by name into a folder laid out like the embedded weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import torch

from inkshield.errors import InkShieldError
from inkshield.lab.data.signatures import read_signers
from inkshield.lab.decoy_pool import write_decoy_pool, write_decoy_words
from inkshield.lab.fit import Schedule
from inkshield.lab.held_out import find_weights
from inkshield.lab.inking import inked_words
from inkshield.lab.stock import Stock
from inkshield.lab.train.cmae import CMAE_RECIPES, CmaeRecipe
from inkshield.lab.train.signatures import calibrate_signatures
from inkshield.lab.train.writer_model import train_writer_model
from inkshield.lab.train_autoencoder import SCHEDULE, train_autoencoder
from inkshield.lab.train_encoders import RECIPES, Recipe, train_encoder
from inkshield.lab.train_evaluators import EVALUATOR_RECIPES, EvaluatorRecipe, train_evaluator
from inkshield.lab.train_generators import GENERATOR_RECIPES, GeneratorRecipe, train_generator
from inkshield.lab.words import Word, read_split, read_words
from inkshield.mimicry.autoencoder import Autoencoder
from inkshield.mimicry.embedded import CHECKER, SURROGATES
from inkshield.weights import save_weights

AnyRecipe = TypeVar("AnyRecipe", Recipe, CmaeRecipe, GeneratorRecipe, EvaluatorRecipe)

SHIPPED = (
    *SURROGATES[1:],
    CHECKER,
    "autoencoder",
    "generator",
    "cmae",
    "signatures",
)  # surrogate-a comes with the generator
# In an order in which each finds what it builds on.
KNOWN = (*RECIPES, "autoencoder", *GENERATOR_RECIPES, *EVALUATOR_RECIPES, *CMAE_RECIPES, "signatures")
TRAINED_WITH = {recipe.encoder: name for name, recipe in GENERATOR_RECIPES.items()}


@dataclass
class Trainer:
    data: Path
    folder: Path
    steps: int | None
    minutes: float | None
    device: torch.device
    log: Callable[[str], None]

    @cached_property
    def words(self) -> list[Word]:
        return read_split(self.data, "train")

    @cached_property
    def stock(self) -> Stock:
        return Stock(self.words + inked_words(self.data), self.device)

    def _schedule(self, usual: Schedule) -> Schedule:
        return replace(usual, steps=self.steps or usual.steps, minutes=self.minutes or usual.minutes)

    def _lasting(self, recipe: AnyRecipe) -> AnyRecipe:
        return replace(recipe, schedule=self._schedule(recipe.schedule))

    def _save(self, name: str, model: torch.nn.Module) -> None:
        save_weights(self.folder / f"{name}.safetensors", model, model.config)

    def train(self, name: str) -> None:
        checkpoint, target = self.folder / f"{name}.checkpoint", self.folder / f"{name}.safetensors"
        log = self.log
        if name in EVALUATOR_RECIPES:
            train_evaluator(self._lasting(EVALUATOR_RECIPES[name]), self.data, target, self.device, log)
        elif name in RECIPES:
            self._save(name, train_encoder(self._lasting(RECIPES[name]), self.stock, checkpoint, log))
        elif name == "signatures":
            calibrate_signatures(read_signers(self.data), log).save(self.folder)
        elif name == "autoencoder":
            self._save(name, train_autoencoder(self._schedule(SCHEDULE), self.stock, checkpoint, log))
        elif name in GENERATOR_RECIPES:
            recipe = self._lasting(GENERATOR_RECIPES[name])
            log(f"together with {recipe.encoder}")
            autoencoder = Autoencoder.load(find_weights(self.folder, "autoencoder")).to(self.device)
            denoiser, encoder = train_generator(recipe, self.stock, autoencoder, checkpoint, log)
            self._save(name, denoiser)
            self._save(recipe.encoder, encoder)
        else:
            pen_recipe = self._lasting(CMAE_RECIPES[name])
            train_writer_model(name, pen_recipe, self.data, self.folder, self.device, log)


def train_models(
    names: list[str],
    data: Path,
    folder: Path,
    steps: int | None,
    minutes: float | None,
    device: torch.device,
    log: Callable[[str], None],
) -> None:
    """With no names, every model that ships."""
    wanted = {TRAINED_WITH.get(name, name) for name in names or SHIPPED}
    if unknown := wanted - set(KNOWN):
        raise InkShieldError(
            f"Unknown model {min(unknown)!r}. Choose from {', '.join([*KNOWN, *TRAINED_WITH])}."
        )
    trainer = Trainer(data, folder, steps, minutes, device, log)
    for name in KNOWN:
        if name in wanted:
            log(f"{name}, on {device.type}")
            trainer.train(name)
    if wanted & {*SURROGATES, CHECKER, "generator"}:
        log("decoy pool")
        write_decoy_pool(trainer.words, folder, device)
        write_decoy_words(
            [w for w in read_words(data, "csafe") if w.split == "train"], folder / "decoy-words.webp"
        )
