"""Draws of questioned and known ink from writers on one device, scored by any method."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from inkshield.lab.data.pens import Group, Ink
from inkshield.mimicry.crops import unit
from inkshield.writers.cmae import Cmae
from inkshield.writers.features import letters_in, shape_features
from inkshield.writers.model import compare, describe_ink

WRITERS_A_DRAW = 20
MOST_SAMPLES = 120  # of a writer, to bound the time that describing takes
Paths = Sequence[tuple[np.ndarray, np.ndarray]]


class Method(NamedTuple):
    describe: Callable[[Paths], np.ndarray]  # rows that add up, ending in the letters
    scores: Callable[[np.ndarray, np.ndarray], np.ndarray]


def cmae_method(network: Cmae, discriminator_share: float) -> Method:
    return Method(
        partial(describe_ink, network), partial(compare, network, discriminator_share=discriminator_share)
    )


def _histograms(paths: Paths) -> np.ndarray:
    rows = []
    for path in paths:
        features = shape_features(*path)
        down = features[features[:, 11] > 0]
        direction = np.histogram(np.arctan2(down[:, 1], down[:, 0]), 24, (-np.pi, np.pi))[0]
        curvature = np.histogram(np.cbrt(np.arctan2(down[:, 2] / 2, 1 - down[:, 3])), 16, (-1.47, 1.47))[0]
        rows.append([*direction, *curvature, letters_in(features)])
    return np.array(rows)


def _histogram_scores(questioned: np.ndarray, known: np.ndarray) -> np.ndarray:
    overlap = unit(np.sqrt(questioned[:, :-1])) @ unit(np.sqrt(known[:, :-1])).T
    return 1 - 2 * np.sqrt(np.maximum(1 - overlap, 0))  # the Hellinger distance, from 1 down to -1


BASELINE = Method(_histograms, _histogram_scores)


class Draw(NamedTuple):
    """Row and column i are the same writer."""

    scores: np.ndarray  # (questioned, known)
    questioned: np.ndarray  # letters, as a column
    known: np.ndarray  # letters, as a row


def _first_points(ink: Ink, most: int | None) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.diff(np.minimum(np.cumsum(ink.lengths), most or len(ink.xy)), prepend=0)
    return ink.xy[:most], lengths[lengths > 0]


@dataclass(frozen=True)
class Described:
    """A group's samples as a method describes them, with each one's sitting."""

    group: Group
    rows: list[np.ndarray]
    sessions: list[np.ndarray]

    @classmethod
    def of(cls, group: Group, method: Method, most_points: int | None = None) -> Described:
        rng = np.random.default_rng(0)
        writers = [
            [inks[i] for i in rng.permutation(len(inks))[:MOST_SAMPLES]] for inks in group.writers.values()
        ]
        return cls(
            group,
            [method.describe([_first_points(ink, most_points) for ink in inks]) for inks in writers],
            [np.unique([ink.session for ink in inks], return_inverse=True)[1] for inks in writers],
        )

    def _split(
        self, writer: int, questioned: int, known: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Descriptions of the two inks, from different sittings if the writer has two."""
        sessions = self.sessions[writer]
        order = rng.permutation(len(sessions))
        asked, rest = order[:questioned], order[questioned:]
        if sessions.max() > 0:
            place = rng.permutation(sessions.max() + 1)[sessions]
            order = order[np.argsort(place[order], kind="stable")]
            last = min(place[order[questioned - 1]], place.max() - 1)  # leaves the known ink a sitting
            asked, rest = (
                order[place[order] <= last][:questioned],
                rng.permutation(order[place[order] > last]),
            )
        return self.rows[writer][asked].sum(0), self.rows[writer][rest[:known]].sum(0)

    def draws(
        self, method: Method, questioned: int, known: int, count: int, writers: int = WRITERS_A_DRAW
    ) -> Iterator[Draw]:
        """Seeded draws among the writers who have that many samples; none if there are under five."""
        rng = np.random.default_rng([questioned, known])
        able = [index for index, rows in enumerate(self.rows) if len(rows) >= questioned + known]
        for _ in range(count if len(able) >= 5 else 0):
            pairs = np.array(
                [self._split(writer, questioned, known, rng) for writer in rng.permutation(able)[:writers]]
            )
            yield Draw(method.scores(pairs[:, 0], pairs[:, 1]), pairs[:, 0, -1:], pairs[None, :, 1, -1])


def rank_1(draws: Sequence[Draw]) -> float:
    return float(np.mean([draw.scores.argmax(1) == np.arange(len(draw.scores)) for draw in draws]))


def cllr(same: np.ndarray, different: np.ndarray) -> float:
    """The cost of log10 ratios: 0 is perfect, and 1 is no better than saying nothing."""
    return float(np.log2(1 + 10.0**-same).mean() + np.log2(1 + 10.0**different).mean()) / 2


def impostors(matrix: np.ndarray) -> np.ndarray:
    """Each row without its own writer: a stranger against a library of the others."""
    return matrix[~np.eye(len(matrix), dtype=bool)].reshape(len(matrix), -1)
