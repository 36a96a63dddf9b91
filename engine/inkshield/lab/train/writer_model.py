"""Everything that `load_model` needs, in one go: the network, its scorer and its calibration."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import torch

from inkshield.lab.data.pens import read_groups
from inkshield.lab.metrics.pen_trials import Trials, cmae_method
from inkshield.lab.train.calibrate import calibrate_cmae
from inkshield.lab.train.cmae import CmaeRecipe, train_cmae
from inkshield.lab.train.scorer import fit_scorer
from inkshield.weights import save_weights
from inkshield.writers.model import load_cmae


def train_writer_model(
    name: str, recipe: CmaeRecipe, data: Path, folder: Path, device: torch.device, log: Callable[[str], None]
) -> None:
    groups, target = read_groups(data, "train"), folder / f"{name}.safetensors"
    network, matcher = train_cmae(recipe, groups, folder / f"{name}.checkpoint", device, log)
    save_weights(target, network, recipe.config)
    network = load_cmae(target).to(device)  # as saved, in half precision
    log("scorer")
    scorer = fit_scorer(network, matcher, groups)
    scorer.save(folder / f"{name}.scorer.safetensors")
    log("calibration")
    trials = Trials(read_groups(data, "val"), cmae_method(network, scorer))
    calibrate_cmae(trials, scorer).save(folder / f"{name}.calibration.json")
