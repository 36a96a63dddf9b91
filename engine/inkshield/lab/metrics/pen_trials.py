"""Seeded draws of questioned and known ink from writers on one device, described by any method."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from inkshield.lab.data.pens import Group, Ink
from inkshield.lab.data.recordings import CLEAN, suffering
from inkshield.writers.cmae import Cmae
from inkshield.writers.described import Described, rows_of, together
from inkshield.writers.model import describe_sets
from inkshield.writers.scoring import Scorer
from inkshield.writers.shortlist import rescored

WRITERS_A_DRAW = 20
FEWEST_WRITERS = 5
# Of a writer, to bound the time that describing takes.
MOST_SAMPLES = {"line": 28, "word": 40, "character": 62}
ENROLLED_TOGETHER = 10  # words or characters


class Method(NamedTuple):
    describe: Callable[[Sequence[Sequence[Ink]]], list[list[Described]]]  # for each set, each ink
    scores: Callable[[np.ndarray, np.ndarray], np.ndarray]  # between rows
    network: Cmae | None = None  # whose discriminator takes a closer look at the best few

    def compare(self, draw: Draw) -> np.ndarray:
        """Scores (questioned, known)."""
        scores = self.scores(rows_of(draw.questioned), rows_of(draw.known))
        if self.network is None:
            return scores
        codes = [own.codes for own in draw.known]
        asked = zip(scores, draw.questioned, strict=True)
        return np.stack([rescored(self.network, *own, codes.__getitem__) for own in asked])


def cmae_method(network: Cmae, scorer: Scorer) -> Method:
    return Method(partial(describe_sets, network, scorer), scorer.scores, network)


@dataclass(frozen=True)
class Task:
    kind: str
    questioned: int  # samples
    known: int
    dataset: str | None = None  # by default, all that have the kind
    # "unlike" is capitals, digits and signs against small letters; "each" is a small letter against
    # `known` of every one; "words" is characters against words.
    content: Literal["any", "unlike", "each", "words"] = "any"
    most_points: int | None = None
    questions: int = 6  # different questioned sets of each writer


@dataclass(frozen=True, eq=False)
class Question:
    inks: list[Ink]
    described: Described
    known: list[Ink]  # that it may be checked against


@dataclass(frozen=True, eq=False)
class Draw:
    """Entry i of each is the same writer's."""

    questioned: list[Described]
    known: list[Described]
    questioned_inks: list[list[Ink]]
    known_inks: list[list[Ink]]


def _apart(inks: list[Ink], count: int, rng: np.random.Generator) -> tuple[list[Ink], list[Ink]]:
    """So many questioned samples, and the rest: from other sittings, if the writer has two."""
    sessions = np.unique([ink.session for ink in inks], return_inverse=True)[1]
    order = rng.permutation(len(inks))
    asked, rest = order[:count], order[count:]
    if sessions.max() > 0:
        place = rng.permutation(sessions.max() + 1)[sessions]
        order = order[np.argsort(place[order], kind="stable")]
        last = min(place[order[count - 1]], place.max() - 1)  # leaves the known ink a sitting
        asked, rest = order[place[order] <= last][:count], order[place[order] > last]
    return [inks[i] for i in asked], [inks[i] for i in rest]


def _shuffled(inks: list[Ink], rng: np.random.Generator) -> list[Ink]:
    return [inks[i] for i in rng.permutation(len(inks))]


def _some_of_each(inks: list[Ink], count: int) -> list[Ink]:
    by_text: dict[str, list[Ink]] = {}
    for ink in inks:
        by_text.setdefault(ink.text, []).append(ink)
    return [ink for own in by_text.values() for ink in own[:count]]


class Trials:
    """One method on one split. Questioned ink is described by itself, as when a user checks it."""

    def __init__(self, groups: list[Group], method: Method) -> None:
        self.groups, self.method = groups, method
        self._enrolled: dict[tuple[Ink, int | None], Described] = {}
        self._questions: dict[tuple[Group, Task, str], list[list[Question]]] = {}

    def without_discriminator(self) -> Trials:
        """The same draws and descriptions, ranked by the score alone."""
        other = copy(self)
        other.method = self.method._replace(network=None)
        return other

    def groups_for(self, task: Task) -> list[Group]:
        """With a named data set: those with a full draw of writers, or the fullest if none has."""
        groups = [g for g in self.groups if g.kind == task.kind and task.dataset in (None, g.dataset)]
        if task.dataset and groups:
            fewest = min(WRITERS_A_DRAW, max(len(group.writers) for group in groups))
            groups = [group for group in groups if len(group.writers) >= fewest]
        return [group for group in groups if len(group.writers) >= FEWEST_WRITERS]

    def _pools(self, group: Group, writer: str, task: Task) -> tuple[list[Ink], list[Ink] | None]:
        """The inks that may be questioned, and those that may be known if they are others."""

        def pool(inks: list[Ink], kind: str = task.kind) -> list[Ink]:
            return _shuffled(inks, np.random.default_rng(len(inks)))[: MOST_SAMPLES[kind]]

        inks = group.writers[writer]
        small = [ink for ink in inks if ink.text.islower()]
        if task.content == "each":
            return small, None
        if task.content == "unlike":
            return pool([ink for ink in inks if not ink.text.islower()]), pool(small)
        if task.content == "words":
            same_device = (g for g in self.groups if (g.device, g.kind) == (group.device, "word"))
            return pool(inks), pool([ink for g in same_device for ink in g.writers.get(writer, [])], "word")
        return pool(inks), None

    def _described(self, sets: list[list[Ink]], task: Task, condition: str) -> list[list[Described]]:
        """A line is a file of its own; shorter samples are recorded together."""
        cut = [[ink.part(0, task.most_points or len(ink.xy)) for ink in inks] for inks in sets]
        faulty = [suffering(inks, condition) for inks in cut]
        if task.kind != "line":
            return self.method.describe(faulty)
        rows = iter(self.method.describe([[ink] for inks in faulty for ink in inks]))
        return [[next(rows)[0] for _ in inks] for inks in sets]

    def _enrol(self, inks: list[Ink], task: Task) -> None:
        new = [ink for ink in dict.fromkeys(inks) if (ink, task.most_points) not in self._enrolled]
        if new:
            count = -(-len(new) // ENROLLED_TOGETHER)
            sets = [new[start::count] for start in range(count)]
            for own, rows in zip(sets, self._described(sets, task, CLEAN), strict=True):
                self._enrolled |= {(ink, task.most_points): row for ink, row in zip(own, rows, strict=True)}

    def _sum(self, inks: list[Ink], task: Task) -> Described:
        return together([self._enrolled[ink, task.most_points] for ink in inks])

    def _ask(self, group: Group, writer: str, task: Task, condition: str) -> list[Question]:
        """The same questions in every condition; none if the writer has too little ink."""
        asked, known = self._pools(group, writer, task)
        needed = task.questioned + task.known * (known is None)
        if len(asked) < needed or (known is not None and len(known) < task.known):
            return []
        rng = np.random.default_rng([task.questioned, task.known, *writer.encode()])
        splits = [
            _apart(asked, task.questioned, rng)
            if known is None
            else (_shuffled(asked, rng)[: task.questioned], known)
            for _ in range(task.questions)
        ]
        self._enrol(known or asked, task)
        if task.kind == "line" and condition == CLEAN:  # already described, each by itself
            return [Question(inks, self._sum(inks, task), rest) for inks, rest in splits]
        rows = self._described([inks for inks, _ in splits], task, condition)
        return [Question(inks, together(own), rest) for (inks, rest), own in zip(splits, rows, strict=True)]

    def questions(self, group: Group, task: Task, condition: str = CLEAN) -> list[list[Question]]:
        """For each writer who has enough ink."""
        if (key := (group, task, condition)) not in self._questions:
            found = [own for writer in group.writers if (own := self._ask(group, writer, task, condition))]
            self._questions[key] = found if len(found) >= FEWEST_WRITERS else []
        return self._questions[key]

    def writers(self, task: Task) -> int:
        return sum(len(self.questions(group, task)) for group in self.groups_for(task))

    def draws(
        self, task: Task, count: int, condition: str = CLEAN, writers: int = WRITERS_A_DRAW
    ) -> Iterator[Draw]:
        """So many for each device. They are the same in every condition."""
        for group in self.groups_for(task):
            rng, able = (
                np.random.default_rng([task.questioned, task.known]),
                self.questions(group, task, condition),
            )
            for number in range(count if able else 0):
                picked = [
                    able[writer][number % task.questions] for writer in rng.permutation(len(able))[:writers]
                ]
                known = [_shuffled(question.known, rng) for question in picked]
                known = [
                    _some_of_each(own, task.known) if task.content == "each" else own[: task.known]
                    for own in known
                ]
                yield Draw(
                    [question.described for question in picked],
                    [self._sum(inks, task) for inks in known],
                    [question.inks for question in picked],
                    known,
                )

    def scores(self, task: Task, count: int) -> list[np.ndarray]:
        return [self.method.compare(draw) for draw in self.draws(task, count)]


def rank_1(scores: Sequence[np.ndarray]) -> float:
    return float(np.concatenate([own.argmax(1) == np.arange(len(own)) for own in scores]).mean())


def cllr(same: np.ndarray, different: np.ndarray) -> float:
    """The cost of log10 ratios: 0 is perfect, and 1 is no better than saying nothing."""
    return float(np.log2(1 + 10.0**-same).mean() + np.log2(1 + 10.0**different).mean()) / 2


def impostors(matrix: np.ndarray) -> np.ndarray:
    """Each row without its own writer: a stranger against a library of the others."""
    return matrix[~np.eye(len(matrix), dtype=bool)].reshape(len(matrix), -1)
