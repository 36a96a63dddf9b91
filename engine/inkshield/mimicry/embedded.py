"""The models that ship with InkShield."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file

from inkshield.checksums import verified
from inkshield.files import resource
from inkshield.mimicry.autoencoder import Autoencoder
from inkshield.mimicry.denoiser import Denoiser
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.mimicry.flow import FlowGenerator
from inkshield.mimicry.recogniser import Recogniser
from inkshield.weights import loading_from

SURROGATE = "surrogate-a"  # the generator's encoder: it reads grey words, for the shield
HAND_ENCODERS = ("hand-a", "hand-b")  # they read traces, for the disguise
CHECKER = "checker"  # it reads traces too, and takes no part in the optimising


@dataclass(frozen=True, eq=False)
class Reader:
    """An encoder and its decoy pool: (writers, components, 128), or (writers, 128) for traces."""

    encoder: StyleEncoder
    pool: np.ndarray


@cache
def load_pool(name: str, folder: Path | None = None) -> np.ndarray:
    """A row for each decoy writer: their mean style under that encoder, or their `proportions`."""
    folder = folder or resource("weights")
    with loading_from(folder):
        return load_file(verified(folder / "decoys.safetensors"))[name].astype(np.float32)


@cache
def load_reader(name: str, device: torch.device, folder: Path | None = None) -> Reader:
    folder = folder or resource("weights")
    with loading_from(folder):
        encoder = StyleEncoder.load(folder / f"{name}.safetensors")
    return Reader(encoder.to(device), load_pool(name, folder))


@cache
def load_recogniser(device: torch.device, folder: Path | None = None) -> Recogniser:
    folder = folder or resource("weights")
    with loading_from(folder):
        return Recogniser.load(folder / "recogniser.safetensors").to(device)


@cache
def load_generator(device: torch.device, folder: Path | None = None) -> FlowGenerator:
    """It reads a style through the surrogate encoder."""
    encoder = load_reader(SURROGATE, device, folder).encoder
    folder = folder or resource("weights")
    with loading_from(folder):
        denoiser = Denoiser.load(folder / "generator.safetensors")
        autoencoder = Autoencoder.load(folder / "autoencoder.safetensors")
    return FlowGenerator(encoder, denoiser.to(device), autoencoder.to(device))
