"""The trained CMAE with its scorer and calibration."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from inkshield.checksums import verified
from inkshield.files import resource
from inkshield.ink.sample import TIME, Sample
from inkshield.weights import load_frozen, loading_from
from inkshield.writers.calibration import Calibration, Circumstances
from inkshield.writers.cmae import Cmae, CmaeConfig
from inkshield.writers.described import Described, thinned
from inkshield.writers.reading import Reading, Strokes, read_upright
from inkshield.writers.scoring import Scorer
from inkshield.writers.shortlist import LONG, rescored

VERSION = 3  # raise it when the features change, so that libraries embed their ink again
STEPS_AT_ONCE = 50_000
RECENT_SAMPLES = 2000  # kept in memory, since enrolling more ink describes a writer's earlier files again


def load_cmae(path: Path) -> Cmae:
    return load_frozen(path, lambda config: Cmae(CmaeConfig(**config)))


@dataclass
class _Views:
    """Gathers the views of one reading."""

    summary: np.ndarray | float = 0
    codes: list[np.ndarray] = field(default_factory=list)


def _read_views(network: Cmae, scorer: Scorer, readings: list[Reading]) -> list[_Views]:
    """Features are large, so few are kept at once."""
    read = [_Views() for _ in readings]
    parts = [
        (own, reading, part)
        for own, reading in zip(read, readings, strict=True)
        for view in reading.views
        for part in np.array_split(view, -(-len(view) // STEPS_AT_ONCE))
    ]
    batches = np.cumsum([len(part) for *_, part in parts]) // STEPS_AT_ONCE
    for batch in np.split(np.arange(len(parts)), np.flatnonzero(np.diff(batches)) + 1):
        for index, patches in zip(batch, network.read([parts[index][2] for index in batch]), strict=True):
            own, reading, _ = parts[index]
            own.summary += scorer.summarise(patches) / len(reading.views)
            if reading.letters < 2 * LONG or not own.codes:
                own.codes.append(network.codes(thinned(patches)))
    return read


def _described(poses: list[tuple[Reading, _Views]]) -> Described:
    """One sample, from each pose that it was read in."""
    rows = [
        each.share * np.append(own.summary, each.letters * np.array([each.noise, 1 - each.share, 1]))
        for each, own in poses
    ]
    row, codes = np.array(rows, np.float32).sum(0), max(poses, key=lambda pose: pose[0].share)[1].codes[0]
    if row[-1] >= LONG:
        return Described(row, codes, codes[:0])
    views = [(view, each.share / len(own.codes)) for each, own in poses for view in own.codes]
    shares = np.concatenate([np.full(len(view), share, np.float32) for view, share in views])
    return Described(row, codes, np.concatenate([view for view, _ in views]), shares)


def describe_sets(network: Cmae, scorer: Scorer, sets: Sequence[Sequence[Strokes]]) -> list[list[Described]]:
    """For each set of samples that were recorded together, each sample."""
    readings = [read_upright(inks, network.config, scorer.pose_weights) for inks in sets]
    views = iter(_read_views(network, scorer, [reading for own in readings for reading in own]))
    return [
        [
            _described([(reading, next(views)) for reading in poses])
            for _, poses in groupby(own, lambda reading: reading.sample)
        ]
        for own in readings
    ]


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
    _recent: dict[bytes, list[Described]] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> str:
        return f"{self.version}:{self.sha256}"

    def describe(self, samples: Sequence[Sample]) -> list[Described]:
        """Each sample. Those from one file help to set one another upright."""
        sets: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, sample in enumerate(samples):
            sets[sample.source, sample.device].append(index)
        described: dict[int, Described] = {}
        for own in sets.values():
            described.update(zip(own, self._describe_set([samples[index] for index in own]), strict=True))
        return [described[index] for index in range(len(samples))]

    def _describe_set(self, samples: list[Sample]) -> list[Described]:
        digest = hashlib.sha256()
        for sample in samples:
            digest.update(sample.sha256.encode() + sample.points[:, TIME].tobytes())
        if (described := self._recent.get(key := digest.digest())) is None:
            (described,) = describe_sets(self.network, self.scorer, [samples])
            if sum(map(len, list(self._recent.values()))) > RECENT_SAMPLES:
                self._recent.clear()
            self._recent[key] = described
        return described

    def scores(self, questioned: np.ndarray, known: np.ndarray) -> np.ndarray:
        """(questioned, known), from -1 to 1, between descriptions."""
        return self.scorer.scores(questioned, known)

    def log10_lrs(self, scores: np.ndarray, questioned: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Unbounded ratios (questioned, known) for `scores` of the same descriptions, pair by pair."""
        return self.calibration.log10_lr(scores, circumstances(self.scorer, questioned, known))

    def compare(
        self, questioned: Described, known: np.ndarray, codes_of: Callable[[int], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Scores and unbounded ratios (known,) against a library's descriptions, and its writers' codes."""
        scores = rescored(self.network, self.scores(questioned.row[None], known)[0], questioned, codes_of)
        how = circumstances(self.scorer, questioned.row[None], known)
        return scores, self.calibration.in_library(scores[None], how)[0]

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
