"""The models that only benchmarks use. Only the lab may import them, so no strength can aim at them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from inkshield.errors import InkShieldError
from inkshield.files import resource
from inkshield.lab.models.evaluators import features, load_evaluator
from inkshield.lab.models.mobile_encoder import MobileEncoder
from inkshield.lab.options import BenchOptions
from inkshield.mimicry.crops import embed
from inkshield.mimicry.denoiser import Denoiser
from inkshield.mimicry.embedded import load_generator
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.mimicry.flow import FlowGenerator

REFEREE = "referee"

Judge = Callable[[Sequence[np.ndarray]], np.ndarray]


def find_weights(folder: Path | None, *names: str) -> Path:
    """The first of these models in the folder, or else among those that are committed."""
    folders = [own for own in (folder, resource("lab"), resource("weights")) if own]
    for path in (own / f"{name}.safetensors" for own in folders for name in names):
        if path.exists():
            return path
    raise InkShieldError(f"The weights of {names[-1]} are not in the wheel. Run benchmarks in a checkout.")


def load_forger(setup: BenchOptions) -> FlowGenerator:
    encoder = MobileEncoder.load(find_weights(setup.weights, "forger-encoder")).to(setup.device)
    denoiser = Denoiser.load(find_weights(setup.weights, "forger")).to(setup.device)
    return FlowGenerator(encoder, denoiser, load_generator(setup.device, setup.weights).autoencoder)


def load_judges(setup: BenchOptions) -> dict[str, Judge]:
    """The paper's two evaluators and, for test writers alone, an encoder that no tuning has used."""
    paths = {
        "ResNet": find_weights(setup.weights, "resnet-50", "resnet"),
        "DeepWriter": find_weights(setup.weights, "deepwriter"),
    }
    judges: dict[str, Judge] = {
        name: partial(features, load_evaluator(path).to(setup.device)) for name, path in paths.items()
    }
    if not setup.val:
        referee = StyleEncoder.load(find_weights(setup.weights, REFEREE))
        judges[REFEREE] = partial(embed, referee.to(setup.device))
    return judges
