"""Trains models by name into a folder laid out like the embedded weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import torch

from inkshield.errors import InkShieldError
from inkshield.lab.bench_writers import write_validation
from inkshield.lab.calibrate import calibrate_cmae
from inkshield.lab.decoy_pool import write_decoy_pool
from inkshield.lab.pens import read_groups
from inkshield.lab.train_cmae import CMAE_RECIPES, CmaeRecipe, train_cmae
from inkshield.lab.train_encoders import RECIPES, Recipe, train_encoder
from inkshield.lab.words import read_split
from inkshield.weights import save_weights
from inkshield.writers.model import load_cmae

AnyRecipe = TypeVar("AnyRecipe", Recipe, CmaeRecipe)


def _lasting(recipe: AnyRecipe, steps: int | None) -> AnyRecipe:
    return replace(recipe, schedule=replace(recipe.schedule, steps=steps or recipe.schedule.steps))


def train_models(
    names: list[str],
    data: Path,
    folder: Path,
    steps: int | None,
    device: torch.device,
    log: Callable[[str], None],
) -> None:
    """With no names, every model that ships."""
    known = [*RECIPES, *CMAE_RECIPES]
    if unknown := set(names) - set(known):
        raise InkShieldError(f"Unknown model {min(unknown)!r}. Choose from {', '.join(known)}.")
    names = names or [*RECIPES, "cmae"]
    words = read_split(data, "train") if set(names) & set(RECIPES) else []
    for name in names:
        log(f"{name}, on {device.type}")
        checkpoint, target = folder / f"{name}.checkpoint", folder / f"{name}.safetensors"
        if name in RECIPES:
            encoder = train_encoder(_lasting(RECIPES[name], steps), words, checkpoint, device, log)
            save_weights(target, encoder, encoder.config)
        else:
            network = train_cmae(
                _lasting(CMAE_RECIPES[name], steps), read_groups(data, "train"), checkpoint, device, log
            )
            save_weights(target, network, network.config)
        if name == "cmae":
            log("calibration")  # of the weights as saved, in half precision
            calibrate_cmae(load_cmae(target), read_groups(data, "val"), log).save(
                folder / "cmae.calibration.json"
            )
            write_validation(data, folder)
    if words:
        log("decoy pool")
        write_decoy_pool(words, folder, device)
