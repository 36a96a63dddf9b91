"""Training batches for CMAE: several rows of ink from each of several writers on one device."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from inkshield.lab.data.pens import Group, Ink
from inkshield.writers.cmae import CmaeConfig
from inkshield.writers.features import GAP_CHANNEL, SHAPE_CHANNELS, SPEED_CHANNELS
from inkshield.writers.path import steadied

SHARES = {"iam-ondb": 30, "unipen": 44, "digilets": 10, "chinese-107": 8, "ibm-ub-1": 5, "e-biodigit": 3}
FEWEST_WRITERS = 8
ROWS_A_WRITER = 4
PATCHES_A_BATCH = 4096
ROW_PATCHES = {"character": (16, 32, 32), "word": (32, 48, 64), "line": (48, 64)}


@dataclass(frozen=True)
class Hand:
    """A distortion of all of a writer's ink, which makes a new writer of them."""

    matrix: np.ndarray  # slant and width
    gains: np.ndarray  # on the features: how much the speed varies, and how wide the gaps are

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Hand:
        gains = np.ones(SHAPE_CHANNELS, np.float32)
        gains[SPEED_CHANNELS], gains[GAP_CHANNEL] = rng.lognormal(0, 0.08, 2)
        return cls(np.array([[rng.lognormal(0, 0.08), rng.normal(0, 0.1)], [0, 1]]), gains)


@dataclass(frozen=True)
class Recording:
    """How another tablet or program might have stored a row's ink. Its writer must still be found."""

    halved: bool  # at half the rate
    grid: float  # the step of its coordinates, in the ink's vertical spread; 0 for none
    evenly_spaced: bool

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Recording:
        return cls(rng.random() < 0.2, rng.uniform(0.02, 0.14) * (rng.random() < 0.22), rng.random() < 0.07)


def vary(
    ink: Ink, hand: Hand, recording: Recording, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The ink as that hand might write it on another day."""
    xy, lengths = ink.xy, ink.lengths
    if len(xy) > 500 and len(lengths) > 12:  # a row has room for only part of a line
        first = int(rng.integers(-3, len(lengths) - 7))
        ends = np.concatenate([[0], np.cumsum(lengths)])[max(0, first) : first + 14]
        xy, lengths = xy[ends[0] : ends[-1]], np.diff(ends)
    if recording.halved and len(xy) > 30 * len(lengths):
        ends = np.cumsum(lengths)
        keep = np.arange(len(xy)) % 2 == 0
        keep[ends - 1] = keep[ends - lengths] = True
        xy, lengths = xy[keep], np.add.reduceat(keep.astype(int), ends - lengths)
    z, stroke = steadied(xy, lengths)  # while the device's own grid can still be seen
    day = np.eye(2) + rng.normal(0, (0.04, 0.03, 0.02, 0)).reshape(2, 2)
    xy = z.view(float).reshape(-1, 2) @ (day @ hand.matrix).T
    if recording.grid:
        xy = np.rint(xy / (recording.grid * xy[:, 1].std() + 1e-6))
    return xy, np.bincount(stroke)


class PenBatches:
    def __init__(self, groups: list[Group], config: CmaeConfig) -> None:
        self._config = config
        # Devices with a handful of writers are pooled, or they would teach nothing.
        pooled: dict[tuple[str, str, str], list[list[Ink]]] = defaultdict(list)
        for group in groups:
            device = group.device if len(group.writers) >= FEWEST_WRITERS else ""
            pooled[group.dataset, device, group.kind] += group.writers.values()
        self._groups = [(key, writers) for key, writers in pooled.items() if len(writers) > 1]
        sizes = defaultdict[str, int](int)
        for (dataset, _, _), writers in self._groups:
            sizes[dataset] += len(writers)
        chances = np.array([SHARES[key[0]] * len(writers) / sizes[key[0]] for key, writers in self._groups])
        self._chances = chances / chances.sum()

    def _row(self, inks: list[Ink], hand: Hand, patches: int, rng: np.random.Generator) -> list[np.ndarray]:
        config, row, room = self._config, [], patches
        recording = Recording.draw(rng)
        while room > 3:
            features = config.features(*vary(inks[rng.integers(len(inks))], hand, recording, rng))
            if not config.raw_points:
                features *= hand.gains
                features[:, SPEED_CHANNELS] *= not recording.evenly_spaced
            most = min(room * config.patch, config.points)
            start = int(rng.integers(max(0, len(features) - most) + 1))
            row.append(features[start : start + most])
            room -= -(-len(row[-1]) // config.patch) + 1
            if config.raw_points:  # the paper has one sample a row
                break
        return row

    def draw(self, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """Patches, their pieces, and each row's writer."""
        config = self._config
        (_, _, kind), writers = self._groups[rng.choice(len(self._groups), p=self._chances)]
        patches = config.points // config.patch if config.raw_points else int(rng.choice(ROW_PATCHES[kind]))
        count = min(len(writers), 32, max(8, PATCHES_A_BATCH // (patches * ROWS_A_WRITER)))
        rows = []
        for writer in rng.choice(len(writers), count, replace=False):
            hand = Hand.draw(rng)
            rows += [self._row(writers[writer], hand, patches, rng) for _ in range(ROWS_A_WRITER)]
        return *config.pack(rows, patches), torch.arange(count).repeat_interleave(ROWS_A_WRITER)
