"""What is worked out from a writer's ink, and kept so that a check needn't read the ink again."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from inkshield.ink.sample import Sample
from inkshield.writers.described import Described, rows_of, together
from inkshield.writers.evidence import Kind
from inkshield.writers.odd_samples import odd_signatures, odd_text
from inkshield.writers.signatures.outline import POINTS, outline
from inkshield.writers.signatures.recognition import could_be_signature, is_signature_sized, repeated

if TYPE_CHECKING:
    from inkshield.writers.model import WriterModel

FEWEST_POINTS = 10  # in a signature


@dataclass(frozen=True, eq=False)
class Profile:
    """Of one writer's ink from one tool. Samples go by their SHA-256."""

    description: np.ndarray  # of the text, by the model; empty if there is none
    signatures: list[str]
    outlines: np.ndarray  # of the signatures, a row each
    odd: list[str]  # samples that don't belong with the rest

    @property
    def letters(self) -> float:
        return float(self.description[-1]) if len(self.description) else 0.0

    def to_row(self) -> tuple[str | bytes, ...]:
        return (
            self.description.astype("<f4").tobytes(),
            " ".join(self.signatures),
            self.outlines.astype("<c8").tobytes(),
            " ".join(self.odd),
        )

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Profile:
        try:
            signatures = row["signatures"].split()
            outlines = np.frombuffer(row["outlines"], "<c8").reshape(len(signatures), POINTS)
            return cls(np.frombuffer(row["description"], "<f4"), signatures, outlines, row["odd"].split())
        except (AttributeError, TypeError, ValueError) as error:
            raise sqlite3.DatabaseError("a profile is damaged") from error


def is_writing(model: WriterModel, description: np.ndarray) -> bool:
    return bool(description[-1] > 0 and model.is_writing(description[None])[0])


def is_handwriting(model: WriterModel, samples: Sequence[Sample], kind: Kind | None) -> bool:
    """Whether ink may be enrolled: text, or signatures, which needn't look like letters."""
    if kind == "signature":
        return all(
            len(sample.points) >= FEWEST_POINTS and np.ptp(sample.points[:, :2], axis=0).any()
            for sample in samples
        )
    if is_writing(model, together(model.describe(samples)).row):
        return True
    return kind is None and bool(any(map(could_be_signature, samples)) or repeated(samples).any())


def build_profile(
    model: WriterModel, samples: Sequence[Sample], chosen: Sequence[Kind | None]
) -> tuple[Profile, bytes]:
    """Parts signatures from text, except where the user has `chosen` a sample's kind.

    The text's codes come apart from the profile, since they are large and a check needs few writers'.
    """
    signed = repeated(samples)
    if (
        len(samples) <= 2
        and not signed.any()
        and not is_writing(model, together(model.describe(samples)).row)
    ):
        signed = np.array([could_be_signature(sample) for sample in samples])  # a flourish, so far alone
    signed = np.array(
        [kind == "signature" if kind else found for kind, found in zip(chosen, signed, strict=True)]
    )
    signatures, text = list(compress(samples, signed)), list(compress(samples, ~signed))
    whole, odd = Described(np.zeros(0, np.float32)), odd_signatures(signatures)
    if text:
        described = model.describe(text)
        whole = together(described)
        odd += odd_text(model, text, rows_of(described))
    if len(text) == 1 and len(signatures) > 1 and not any(chosen) and is_signature_sized(text[0]):
        odd += text  # more likely someone else's signature than a word of text
    outlines = np.array([outline(sample) for sample in signatures]).reshape(-1, POINTS)
    signed_ones, odd_ones = ([each.sha256 for each in own] for own in (signatures, odd))
    return Profile(whole.row, signed_ones, outlines, odd_ones), whole.codes.astype("<f2").tobytes()


def codes_from(model: WriterModel, stored: bytes) -> np.ndarray:
    try:
        return np.frombuffer(stored, "<f2").reshape(-1, model.network.config.discriminator_width)
    except (TypeError, ValueError) as error:
        raise sqlite3.DatabaseError("a profile is damaged") from error
