"""From a signature's measurements to a likelihood ratio against a practised imitation."""

from __future__ import annotations

import hashlib
import json
import math
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from inkshield.checksums import verified
from inkshield.files import atomic_write, resource

FILE_NAME = "signatures.calibration.json"
VERSION = 1  # raise it when the measurements change
FEWEST_TO_NAME = 3  # known signatures; fewer don't show how the signer varies
MOST_UNTIMED = 0.7  # a tracing has the right shape, so shape alone gives weak support at most


@dataclass(frozen=True)
class Errors:
    """Shares of the cross-validated trials."""

    genuine: int  # trials
    forged: int
    genuine_named: float
    genuine_ruled_out: float
    forged_named: float
    forged_ruled_out: float


@dataclass(frozen=True)
class Regression:
    """The calibration for so many known signatures, with timestamps or without."""

    timed: bool
    references: int
    weights: list[float]
    intercept: float
    lowest: list[float]  # of each term in the fit
    highest: list[float]
    naming: float  # the log10 ratio that names the signer
    errors: Errors | None = None

    def log10_lr(self, terms: np.ndarray) -> np.ndarray:
        """Unbounded. A term beyond what the fit saw counts further against the signer, but not for them."""
        support = np.minimum(terms * self.weights, terms.clip(self.lowest, self.highest) * self.weights)
        return np.minimum(support.sum(-1) + self.intercept, math.inf if self.timed else MOST_UNTIMED)

    def names(self, log10_lr: np.ndarray | float) -> np.ndarray:
        return (np.asarray(log10_lr) >= self.naming) & self.timed & (self.references >= FEWEST_TO_NAME)


@dataclass(frozen=True)
class SignatureCalibration:
    signers: int
    regressions: list[Regression]

    @property
    def bound(self) -> float:
        """N signers can't show that an imitation this good is rarer than one in N."""
        return math.log10(self.signers)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self._bytes()).hexdigest()

    def regression(self, timed: bool, references: int) -> Regression:
        """The one for the nearest number of references."""
        fitting = [each for each in self.regressions if each.timed == timed]
        return min(fitting, key=lambda each: abs(math.log(each.references / references)))

    def _bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def save(self, folder: Path) -> None:
        with atomic_write(folder / FILE_NAME) as file:
            file.write(self._bytes())


@cache
def load_calibration() -> SignatureCalibration:
    facts = json.loads(verified(resource("weights") / FILE_NAME).read_bytes())
    regressions = [Regression(**each | {"errors": Errors(**each["errors"])}) for each in facts["regressions"]]
    return SignatureCalibration(facts["signers"], regressions)
