"""The trained CMAE with its calibration."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch

from inkshield.checksums import verified
from inkshield.files import resource
from inkshield.ink.sample import Sample
from inkshield.weights import load_frozen, loading_from
from inkshield.writers.calibration import Calibration
from inkshield.writers.cmae import Cmae, CmaeConfig
from inkshield.writers.features import letters_in

VERSION = 1  # raise it when the weights or the features change, so that libraries embed their ink again


def load_cmae(path: Path) -> Cmae:
    return load_frozen(path, lambda config: Cmae(CmaeConfig(**config)))


def describe_ink(network: Cmae, inks: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """A row for each (points, stroke lengths): `Cmae.read`, then the letters. Rows add up."""
    features = [network.config.features(xy, lengths) for xy, lengths in inks]
    letters = [0.0 if network.config.raw_points else letters_in(own) for own in features]
    return np.column_stack([network.read(features), letters]).astype(np.float32)


@torch.no_grad()
def compare(
    network: Cmae, questioned: np.ndarray, known: np.ndarray, discriminator_share: float
) -> np.ndarray:
    """Scores (questioned, known), from -1 to 1, between descriptions of ink."""
    scores = network.project(questioned[:, :-1]) @ network.project(known[:, :-1]).T
    if discriminator_share:
        first, second = network.means(questioned[:, :-1]), network.means(known[:, :-1])
        logits = network.discriminator(first.repeat_interleave(len(second), 0), second.repeat(len(first), 1))
        judged = torch.tanh(logits.diff() / 8).view(scores.shape).cpu().numpy()
        scores = scores + discriminator_share * (judged - scores)
    return scores


@dataclass(frozen=True, eq=False)
class WriterModel:
    network: Cmae
    calibration: Calibration
    sha256: str  # of the weight file
    version: int = VERSION

    @property
    def key(self) -> str:
        return f"{self.version}:{self.sha256}"

    def describe(self, samples: Sequence[Sample]) -> np.ndarray:
        """A row for each sample, whose last value is its amount in letters. Rows add up to describe a set."""
        return describe_ink(self.network, [(sample.points[:, :2], sample.lengths) for sample in samples])

    def scores(self, questioned: np.ndarray, known: np.ndarray) -> np.ndarray:
        return compare(self.network, questioned, known, self.calibration.discriminator_share)

    def log10_lrs(self, scores: np.ndarray, questioned: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Unbounded ratios (questioned, known) for `scores` of the same descriptions."""
        return self.calibration.log10_lr(scores, questioned[:, -1:], known[:, -1])

    @torch.no_grad()
    def is_writing(self, descriptions: np.ndarray) -> np.ndarray:
        return (self.network.scribble(self.network.means(descriptions[:, :-1]))[:, 0] < 0).cpu().numpy()


@cache
def load_model(folder: Path | None = None) -> WriterModel:
    folder = folder or resource("weights")
    path = folder / "cmae.safetensors"
    with loading_from(folder):
        calibration = Calibration.load(verified(folder / "cmae.calibration.json"))
        return WriterModel(load_cmae(path), calibration, hashlib.sha256(path.read_bytes()).hexdigest())
