"""Trains models by name into a folder laid out like the embedded weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import torch

from inkshield.errors import InkShieldError
from inkshield.lab.bench.writers import write_validation
from inkshield.lab.data.inking import inked_words
from inkshield.lab.data.signatures import read_signers
from inkshield.lab.data.traced import TracedWords, traced_words
from inkshield.lab.data.word_store import WordStore
from inkshield.lab.data.words import Word, read_split, read_words
from inkshield.lab.models.held_out import find_weights
from inkshield.lab.train.autoencoder import SCHEDULE, train_autoencoder
from inkshield.lab.train.cmae import CMAE_RECIPES, CmaeRecipe
from inkshield.lab.train.decoy_pool import write_decoy_pool, write_decoy_words
from inkshield.lab.train.encoders import RECIPES, Recipe, train_encoder
from inkshield.lab.train.evaluators import EVALUATOR_RECIPES, EvaluatorRecipe, train_evaluator
from inkshield.lab.train.finder import FINDER_SCHEDULE, train_finder
from inkshield.lab.train.fit import Schedule
from inkshield.lab.train.generators import GENERATOR_RECIPES, GeneratorRecipe, train_generator
from inkshield.lab.train.hands import (
    HAND_RECIPES,
    RECOGNISER_SCHEDULE,
    HandRecipe,
    train_hand_encoder,
    train_recogniser,
)
from inkshield.lab.train.informed import INFORMED_SCHEDULE, disguised_words, train_informed
from inkshield.lab.train.signatures import calibrate_signatures
from inkshield.lab.train.writer_model import train_writer_model
from inkshield.mimicry.autoencoder import Autoencoder
from inkshield.mimicry.embedded import CHECKER, HAND_ENCODERS
from inkshield.weights import save_weights

AnyRecipe = TypeVar("AnyRecipe", Recipe, HandRecipe, CmaeRecipe, GeneratorRecipe, EvaluatorRecipe)

# surrogate-a comes with the generator.
SHIPPED = (
    "finder",
    *HAND_ENCODERS,
    CHECKER,
    "recogniser",
    "autoencoder",
    "generator",
    "cmae",
    "signatures",
)
# In an order in which each finds what it builds on.
KNOWN = (
    "finder",
    *HAND_RECIPES,
    "recogniser",
    "informed",
    *RECIPES,
    "autoencoder",
    *GENERATOR_RECIPES,
    *EVALUATOR_RECIPES,
    *CMAE_RECIPES,
    "signatures",
)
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
    def store(self) -> WordStore:
        return WordStore(self.words + inked_words(self.data), self.device)

    @cached_property
    def traces(self) -> TracedWords:
        return traced_words(self.data, "train", self.folder)

    def _schedule(self, usual: Schedule) -> Schedule:
        return replace(usual, steps=self.steps or usual.steps, minutes=self.minutes or usual.minutes)

    def _lasting(self, recipe: AnyRecipe) -> AnyRecipe:
        return replace(recipe, schedule=self._schedule(recipe.schedule))

    def _save(self, name: str, model: torch.nn.Module) -> None:
        save_weights(self.folder / f"{name}.safetensors", model, model.config)

    def train(self, name: str) -> None:
        checkpoint, target = self.folder / f"{name}.checkpoint", self.folder / f"{name}.safetensors"
        log = self.log
        where = checkpoint, self.device, log
        if name == "finder":
            self._save(name, train_finder(self._schedule(FINDER_SCHEDULE), self.data, *where))
        elif name in HAND_RECIPES:
            self._save(name, train_hand_encoder(self._lasting(HAND_RECIPES[name]), self.traces, *where))
        elif name == "recogniser":
            self._save(name, train_recogniser(self._schedule(RECOGNISER_SCHEDULE), self.traces, *where))
        elif name == "informed":
            judge, disguised = find_weights(self.folder, "judge"), disguised_words(self.data, self.device)
            self._save(
                name, train_informed(self._schedule(INFORMED_SCHEDULE), judge, self.traces, disguised, *where)
            )
        elif name in EVALUATOR_RECIPES:
            train_evaluator(self._lasting(EVALUATOR_RECIPES[name]), self.data, target, self.device, log)
        elif name in RECIPES:
            self._save(name, train_encoder(self._lasting(RECIPES[name]), self.store, checkpoint, log))
        elif name == "signatures":
            calibrate_signatures(read_signers(self.data), log).save(self.folder)
        elif name == "autoencoder":
            self._save(name, train_autoencoder(self._schedule(SCHEDULE), self.store, checkpoint, log))
        elif name in GENERATOR_RECIPES:
            recipe = self._lasting(GENERATOR_RECIPES[name])
            log(f"together with {recipe.encoder}")
            autoencoder = Autoencoder.load(find_weights(self.folder, "autoencoder")).to(self.device)
            denoiser, encoder = train_generator(recipe, self.store, autoencoder, checkpoint, log)
            self._save(name, denoiser)
            self._save(recipe.encoder, encoder)
        else:
            pen_recipe = self._lasting(CMAE_RECIPES[name])
            train_writer_model(name, pen_recipe, self.data, self.folder, self.device, log)
            log("validation figures")
            write_validation(name, self.data, self.folder, self.device)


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
    if wanted & {*HAND_ENCODERS, CHECKER, "generator"}:
        log("decoy pool")
        write_decoy_pool(trainer.words, trainer.traces, folder, device)
        write_decoy_words(
            [w for w in read_words(data, "csafe") if w.split == "train"], folder / "decoy-words.webp"
        )
