"""The trained CMAE with its scorer and calibration."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from inkshield.checksums import verified
from inkshield.files import resource
from inkshield.ink.sample import TIME, Sample
from inkshield.weights import load_frozen, loading_from
from inkshield.writers.calibration import Calibration, Circumstances
from inkshield.writers.cmae import Cmae, CmaeConfig
from inkshield.writers.reading import Reading, Strokes, read_upright
from inkshield.writers.scoring import Scorer

VERSION = 2  # raise it when the features change, so that libraries embed their ink again
STEPS_AT_ONCE = 50_000
RECENT_ROWS = 2000  # kept in memory, since enrolling more ink describes a writer's earlier files again


def load_cmae(path: Path) -> Cmae:
    return load_frozen(path, lambda config: Cmae(CmaeConfig(**config)))


def _summaries(network: Cmae, scorer: Scorer, readings: list[Reading]) -> list[np.ndarray]:
    """For each reading, the mean over its views. Features are large, so few are kept at once."""
    parts = [
        (number, part)
        for number, reading in enumerate(readings)
        for view in reading.views
        for part in np.array_split(view, -(-len(view) // STEPS_AT_ONCE))
    ]
    batches = np.cumsum([len(part) for _, part in parts]) // STEPS_AT_ONCE
    sums: dict[int, np.ndarray] = {}
    for batch in np.split(np.arange(len(parts)), np.flatnonzero(np.diff(batches)) + 1):
        for index, patches in zip(batch, network.read([parts[index][1] for index in batch]), strict=True):
            number = parts[index][0]
            sums[number] = sums.get(number, 0) + scorer.summarise(patches)
    return [sums[number] / len(reading.views) for number, reading in enumerate(readings)]


def describe_sets(network: Cmae, scorer: Scorer, sets: Sequence[Sequence[Strokes]]) -> list[np.ndarray]:
    """For each set of samples that were recorded together, a row a sample."""
    readings = [read_upright(inks, network.config, scorer.pose_weights) for inks in sets]
    summaries = iter(_summaries(network, scorer, [reading for own in readings for reading in own]))
    described = []
    for inks, own in zip(sets, readings, strict=True):
        rows = [
            each.share * np.append(next(summaries), each.letters * np.array([each.noise, 1 - each.share, 1]))
            for each in own
        ]
        starts = np.searchsorted([each.sample for each in own], np.arange(len(inks)))
        described.append(np.add.reduceat(rows, starts).astype(np.float32))
    return described


def circumstances(scorer: Scorer, questioned: np.ndarray, known: np.ndarray) -> Circumstances:
    """For each pair of descriptions: (questioned, known)."""
    first, second = scorer.unpack(questioned), scorer.unpack(known)
    contents = scorer.content(first)[:, None], scorer.content(second)[None]
    noises, doubts = (
        [getattr(side, name) / np.maximum(side.letters, 1e-6) for side in (first, second)]
        for name in ("noise", "doubt")
    )
    return Circumstances(
        first.letters[:, None],
        second.letters[None],
        running=np.minimum(contents[0][..., 0], contents[1][..., 0]),
        unlike=abs(contents[0] - contents[1]).sum(2) / 2,
        noises=(noises[0][:, None], noises[1][None]),
        doubt=np.maximum(doubts[0][:, None], doubts[1][None]),
    )


@dataclass(frozen=True, eq=False)
class WriterModel:
    network: Cmae
    scorer: Scorer
    calibration: Calibration
    sha256: str  # of the network's file followed by the scorer's
    version: int = VERSION
    _recent: dict[bytes, np.ndarray] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> str:
        return f"{self.version}:{self.sha256}"

    def describe(self, samples: Sequence[Sample]) -> np.ndarray:
        """A row for each sample, whose last value is its amount in letters. Rows add up to describe a set.

        Samples from one file help to set one another upright.
        """
        sets: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, sample in enumerate(samples):
            sets[sample.source, sample.device].append(index)
        rows = [self._describe_set([samples[index] for index in own]) for own in sets.values()]
        return np.concatenate(rows)[np.argsort(np.concatenate(list(sets.values())))]

    def _describe_set(self, samples: list[Sample]) -> np.ndarray:
        digest = hashlib.sha256()
        for sample in samples:
            digest.update(sample.sha256.encode() + sample.points[:, TIME].tobytes())
        if (rows := self._recent.get(key := digest.digest())) is None:
            (rows,) = describe_sets(self.network, self.scorer, [samples])
            if sum(map(len, list(self._recent.values()))) > RECENT_ROWS:
                self._recent.clear()
            self._recent[key] = rows
        return rows

    def scores(self, questioned: np.ndarray, known: np.ndarray) -> np.ndarray:
        """(questioned, known), from -1 to 1, between descriptions."""
        return self.scorer.scores(questioned, known)

    def log10_lrs(
        self, scores: np.ndarray, questioned: np.ndarray, known: np.ndarray, cautious: bool = True
    ) -> np.ndarray:
        """Unbounded ratios (questioned, known) for `scores` of the same descriptions."""
        return self.calibration.log10_lr(scores, circumstances(self.scorer, questioned, known), cautious)

    def is_writing(self, descriptions: np.ndarray) -> np.ndarray:
        return self.scorer.is_writing(self.scorer.unpack(descriptions))


@cache
def load_model(folder: Path | None = None, name: str = "cmae") -> WriterModel:
    folder = folder or resource("weights")
    network, scorer = folder / f"{name}.safetensors", folder / f"{name}.scorer.safetensors"
    with loading_from(folder):
        return WriterModel(
            load_cmae(network),
            Scorer.load(verified(scorer)),
            Calibration.load(verified(folder / f"{name}.calibration.json")),
            hashlib.sha256(network.read_bytes() + scorer.read_bytes()).hexdigest(),
        )
