"""From the encoder's features to a description of ink, and from two descriptions to a score.

A description is one row of numbers, so that rows can be added to describe a set, and stored. Beside the
features' sum it has their sums by shape, so that a loop is compared with loops and a stem with stems.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TypeVar

import numpy as np
from safetensors.numpy import load_file, save
from scipy.special import softmax
from torch import Tensor

from inkshield.files import atomic_write

SHAPES_SHARE = 0.8  # of the score; the rest is the cosine between averages
SHRINKING = 2.0  # patches; a shape that was seen about this often counts half
LEAST_WRITING = 0.1  # letters; dots alone are less
CONTENTS = ("running text", "small letters", "capitals", "digits and signs", "Chinese")

Array = TypeVar("Array", np.ndarray, Tensor)


@dataclass(frozen=True, eq=False)
class Description:
    """The parts of some rows. Each is a sum over ink."""

    features: np.ndarray  # (rows, width)
    by_shape: np.ndarray  # (rows, shapes, size): how the features differ from those usual for each shape
    shapes: np.ndarray  # (rows, shapes): the patches of each
    noise: np.ndarray  # (rows,), times the letters
    doubt: np.ndarray  # (rows,): about which way is up, from 0 to 1, times the letters
    letters: np.ndarray  # (rows,)

    @property
    def mean(self) -> np.ndarray:
        return self.features / np.maximum(self.shapes.sum(1, keepdims=True), 1e-6)


def affine(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The last row of `weights` is the bias."""
    return rows @ weights[:-1] + weights[-1]


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def shape_cosines(first: Array, in_first: Array, second: Array, in_second: Array) -> Array:
    """Cosines (first rows, second rows) over the shapes that both have, each by how well both know it.

    Takes each side's `by_shape` and `shapes`: as arrays, or as tensors in training.
    """
    means = first / (in_first + SHRINKING)[..., None], second / (in_second + SHRINKING)[..., None]
    trust = in_first / (in_first + SHRINKING), in_second / (in_second + SHRINKING)
    one, other = ((m * t[..., None]).reshape(len(m), -1) for m, t in zip(means, trust, strict=True))
    sizes = [(own * own).sum(2) for own in means]
    norms = (sizes[0] @ trust[1].T ** 2) * (trust[0] ** 2 @ sizes[1].T)
    return one @ other.T / (norms + 1e-12) ** 0.5


@dataclass(frozen=True, eq=False)
class Scorer:
    """Small maps that are fitted on training writers once the encoder is trained."""

    pose_weights: np.ndarray  # for `find_poses`
    centre: np.ndarray  # (width,)
    whitening: np.ndarray  # (width, width): toward the directions in which a writer is steady
    to_shapes: np.ndarray  # (width + 1, shapes): logits of a patch's shape
    to_residual: np.ndarray  # (width, size)
    usual: np.ndarray  # (shapes, size): each shape's mean, after `to_residual`
    to_content: np.ndarray  # (width + 1, contents): each of `CONTENTS`' share of the ink
    to_hidden: np.ndarray  # (width + 1, hidden), then a ReLU
    to_scribble: np.ndarray  # (hidden + 1,): the logit that ink is not writing

    def summarise(self, patches: np.ndarray) -> np.ndarray:
        """A description's first three parts, as one row, for features (patches, width)."""
        shapes = softmax(affine(patches, self.to_shapes), 1).clip(1e-9)
        counts = shapes.sum(0)
        by_shape = shapes.T @ (patches @ self.to_residual) - counts[:, None] * self.usual
        return np.concatenate([patches.sum(0), by_shape.ravel(), counts])

    def unpack(self, rows: np.ndarray) -> Description:
        ends = np.cumsum([len(self.centre), self.usual.size, len(self.usual)])
        features, by_shape, shapes, amounts = np.split(rows, ends, 1)
        return Description(features, by_shape.reshape(len(rows), *self.usual.shape), shapes, *amounts.T)

    def scores(self, questioned: np.ndarray, known: np.ndarray) -> np.ndarray:
        """(questioned, known), from -1 to 1."""
        sides = self.unpack(questioned), self.unpack(known)
        first, second = (unit_rows((side.mean - self.centre) @ self.whitening) for side in sides)
        matched = shape_cosines(sides[0].by_shape, sides[0].shapes, sides[1].by_shape, sides[1].shapes)
        return SHAPES_SHARE * matched + (1 - SHAPES_SHARE) * first @ second.T

    def content(self, described: Description) -> np.ndarray:
        """(rows, contents), from 0 to 1."""
        return affine(described.mean, self.to_content).clip(0, 1)

    def is_writing(self, described: Description) -> np.ndarray:
        scribble = affine(affine(described.mean, self.to_hidden).clip(0), self.to_scribble)
        return (scribble < 0) & (described.letters > LEAST_WRITING)

    def save(self, path: Path) -> None:
        arrays = {
            field.name: np.ascontiguousarray(getattr(self, field.name), "<f4") for field in fields(self)
        }
        with atomic_write(path) as file:
            file.write(save(arrays))

    @classmethod
    def load(cls, path: Path) -> Scorer:
        return cls(**load_file(path))
