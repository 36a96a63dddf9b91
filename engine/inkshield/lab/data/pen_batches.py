"""Training batches for CMAE: several rows of ink from each of several writers on one device."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np
import torch
from torch import Tensor

from inkshield.lab.data.pens import Group, Ink
from inkshield.lab.data.recordings import draw_faults, transformed
from inkshield.writers.cmae import CmaeConfig
from inkshield.writers.features import GAP_CHANNEL, SHAPE_CHANNELS, SPEED_CHANNELS

SHARES = {"iam-ondb": 30, "unipen": 40, "digilets": 13, "chinese-107": 9, "ibm-ub-1": 5, "e-biodigit": 3}
FEWEST_WRITERS = 8
ROWS_A_WRITER = 4
PATCHES_A_BATCH = 4096
INVENTED = 0.25  # of a batch's writers: distorted twins of others in it
EVENLY_SPACED = 0.07  # of rows: as a program leaves them that resamples by length
QUARTER_LOOP = 4  # points, roughly
ROW_PATCHES = {"character": (16, 32, 32), "word": (32, 48, 64), "line": (48, 64)}
# The share of batches in which all write the same few texts, so that like is compared with like.
SAME_TEXT, SHARED_TEXTS = {"character": 0.6, "word": 0, "line": 0}, 7
FRESH = 0.15  # of batches
FEWEST_KEPT, MOST_KEPT = 200, 3000  # batches

Rng = np.random.Generator
Row = list[np.ndarray]  # the features of its pieces of ink


@dataclass(frozen=True)
class Hand:
    """A distortion of all of a writer's ink. A strong one makes another writer of them."""

    matrix: np.ndarray  # slant and width
    roundness: float  # x lags or leads y, which opens or closes loops
    zones: float  # the power to which heights are raised: tall letters against small ones
    gains: np.ndarray  # on the features: how much the speed varies, and how wide the gaps are

    @classmethod
    def draw(cls, rng: np.random.Generator, invented: bool = False) -> Hand:
        # An invented hand keeps clear of the real one in every trait, since they are told apart.
        traits = rng.choice([-1, 1], 6) * rng.uniform(2, 3.5, 6) if invented else rng.normal(size=6)
        width, slant, roundness, zones, speed, gaps = traits * (0.08, 0.1, 0.08, 0.05, 0.08, 0.08)
        gains = np.ones(SHAPE_CHANNELS, np.float32)
        gains[SPEED_CHANNELS], gains[GAP_CHANNEL] = np.exp([speed, gaps])
        return cls(np.array([[np.exp(width), slant], [0, 1]]), roundness, np.exp(zones), gains)

    def write(self, ink: Ink, rng: np.random.Generator) -> Ink:
        """The ink as this hand might write it on another day."""
        x, y = (ink.xy - np.median(ink.xy, 0)).astype(float).T
        spread, ends = y.std() + 1e-6, ink.lengths.cumsum()
        stroke = np.repeat(np.arange(len(ends)), ink.lengths)
        places, first = np.arange(len(x)), (ends - ink.lengths)[stroke]
        x = np.interp((places + self.roundness * QUARTER_LOOP).clip(first, ends[stroke] - 1), places, x)
        y = y * (1 + (y / spread) ** 2) ** ((self.zones - 1) / 2)
        day = np.eye(2) + rng.normal(0, (0.04, 0.03, 0.02, 0)).reshape(2, 2)
        return transformed(replace(ink, xy=np.column_stack([x, y])), day @ self.matrix)


def _part_of_line(ink: Ink, rng: np.random.Generator) -> Ink:
    """A row has room for only some strokes."""
    if len(ink.xy) <= 500 or len(ink.lengths) <= 12:
        return ink
    first = int(rng.integers(-3, len(ink.lengths) - 7))
    ends = np.concatenate([[0], np.cumsum(ink.lengths)])[max(0, first) : first + 14]
    return ink.part(ends[0], ends[-1])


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
        self._made = deque[tuple[list[Row], int]](maxlen=MOST_KEPT)

    def _row(self, inks: Iterator[Ink], hand: Hand, patches: int, rng: Rng) -> Row:
        config, row, room = self._config, [], patches
        faults, evenly_spaced = draw_faults(rng), rng.random() < EVENLY_SPACED
        while room > 3:
            ink = hand.write(next(inks) if config.raw_points else _part_of_line(next(inks), rng), rng)
            for fault in faults:
                ink = fault(ink, rng)
            features = config.features(ink.points, ink.lengths)
            if not config.raw_points:
                features *= hand.gains
                features[:, SPEED_CHANNELS] *= not evenly_spaced
            most = min(room * config.patch, config.points)
            start = int(rng.integers(max(0, len(features) - most) + 1))
            row.append(features[start : start + most].astype(np.float16))
            room -= -(-len(row[-1]) // config.patch) + 1
            if config.raw_points:  # the paper has one sample a row
                break
        return row

    def _new_rows(self, rng: Rng) -> tuple[list[Row], int]:
        """Rows, writer by writer, and the patches that each has room for."""
        config = self._config
        (_, _, kind), writers = self._groups[rng.choice(len(self._groups), p=self._chances)]
        patches = config.points // config.patch if config.raw_points else int(rng.choice(ROW_PATCHES[kind]))
        count = min(32, max(8, PATCHES_A_BATCH // (patches * ROWS_A_WRITER)))
        real = rng.choice(len(writers), min(len(writers), round(count * (1 - INVENTED))), replace=False)
        twins = real[: round(len(real) * INVENTED / (1 - INVENTED))]
        hands = [(writer, Hand.draw(rng)) for writer in real]
        hands += [(writer, Hand.draw(rng, invented=True)) for writer in twins]
        texts = sorted({ink.text for ink in writers[real[0]]})
        shared = set(rng.permutation(texts)[:SHARED_TEXTS]) if rng.random() < SAME_TEXT[kind] else set()
        rows = []
        for writer, hand in hands:
            # No ink comes twice, or it would be known by itself and not by its hand.
            inks = [writers[writer][index] for index in rng.permutation(len(writers[writer]))]
            unused = cycle(sorted(inks, key=lambda ink: ink.text not in shared))
            rows += [self._row(unused, hand, patches, rng) for _ in range(ROWS_A_WRITER)]
        return rows, patches

    def draw(self, rng: Rng) -> tuple[Tensor, Tensor, Tensor]:
        """Patches, their pieces, and each row's writer.

        Making rows costs more than learning from them, so most batches are earlier ones, cut anew.
        """
        if len(self._made) < FEWEST_KEPT or rng.random() < FRESH:
            self._made.append(self._new_rows(rng))
            rows, patches = self._made[-1]
        else:
            rows, patches = self._made[rng.integers(len(self._made))]
        if not self._config.raw_points:
            blank = np.zeros((self._config.patch, SHAPE_CHANNELS), np.float16)
            shifts = iter(rng.integers(len(blank), size=sum(map(len, rows))))
            rows = [[np.concatenate([blank[: next(shifts)], piece]) for piece in row] for row in rows]
        writers = torch.arange(len(rows) // ROWS_A_WRITER).repeat_interleave(ROWS_A_WRITER)
        return *self._config.pack(rows, patches), writers
