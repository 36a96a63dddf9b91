"""Points out samples that don't belong with the rest of a set that should be by one writer."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from inkshield.ink.sample import Sample
from inkshield.writers.evidence import AGAINST, LEAST_INK, listed
from inkshield.writers.signatures.calibration import FEWEST_TO_NAME, load_calibration
from inkshield.writers.signatures.movement import has_timing
from inkshield.writers.signatures.references import References

if TYPE_CHECKING:
    from inkshield.writers.model import WriterModel

# The log10 ratio between two parts of a set from which down they are two hands. The more ways there are to
# part it, the likelier a low ratio is by chance; and one file is seldom by two people.
ODD_PAIR, ODD_FILES, ODD_WITHIN_A_FILE = -0.7, -1.0, -1.3
MOST_UNITS = 40
MOST_SIGNATURES = 6


def _partings(model: WriterModel, units: np.ndarray, by_file: bool) -> np.ndarray:
    """Ways to part the units in two, as rows of booleans: each alone, in their order, and by likeness."""
    count = len(units)
    ways = [np.eye(count, dtype=bool), np.tri(count, dtype=bool)[1:-2]]
    if by_file and count > 3:
        scores = model.scores(units, units)
        centred = scores - scores.mean(0) - scores.mean(1, keepdims=True) + scores.mean()
        ways.append(np.linalg.eigh(centred + centred.T)[1][:, -1][None] > 0)
    return np.vstack(ways)


def odd_text(model: WriterModel, samples: Sequence[Sample], rows: np.ndarray) -> list[Sample]:
    """The lesser part of the samples, if they read as two hands. `rows` are their descriptions."""
    files = {source: number for number, source in enumerate(dict.fromkeys(each.source for each in samples))}
    by_file = len(files) > 1
    labels = np.array([files[each.source] for each in samples]) if by_file else np.arange(len(samples))
    count = min(MOST_UNITS, labels.max() + 1)
    labels = labels * count // (labels.max() + 1)
    units = np.array([rows[labels == unit].sum(0) for unit in range(count)])
    ways = _partings(model, units, by_file)
    first, second = (side.astype(rows.dtype) @ units for side in (ways, ~ways))
    if not (enough := np.minimum(first[:, -1], second[:, -1]) >= LEAST_INK).any():
        return []
    ways, first, second = ways[enough], first[enough], second[enough]
    ratios = model.log10_lrs(model.scores(first, second), first, second).diagonal()
    limit = {1: ODD_WITHIN_A_FILE, 2: ODD_PAIR}.get(len(files), ODD_FILES)
    if ratios[worst := ratios.argmin()] > limit:
        return []
    lesser = ways[worst] if first[worst, -1] < second[worst, -1] else ~ways[worst]
    return list(compress(samples, lesser[labels]))


def odd_signatures(signatures: Sequence[Sample]) -> list[Sample]:
    """The one of the latest signatures that the others fit worst, if they point to an imitation."""
    latest, calibration = signatures[-MOST_SIGNATURES:], load_calibration()
    if len(latest) <= FEWEST_TO_NAME or not all(map(has_timing, latest)):
        return []
    regression = calibration.regression(True, len(latest) - 1)

    def log10_lr(sample: Sample) -> float:
        others = References([each for each in latest if each is not sample], timed=True)
        return float(regression.log10_lr(others.measure(sample).terms))

    ratios = [log10_lr(sample) for sample in latest]
    return [latest[int(np.argmin(ratios))]] if min(ratios) <= AGAINST["signature"] else []


def name_samples(some: Sequence[Sample], among: Sequence[Sample]) -> str:
    """By their files, where those are theirs alone, or else by their numbers."""
    hashes = {sample.sha256 for sample in some}
    others = {sample.source for sample in among if sample.sha256 not in hashes}
    files = list(dict.fromkeys(sample.source for sample in some))
    if all(files) and others.isdisjoint(files):
        return listed(files)
    numbers = [str(number) for number, sample in enumerate(among, 1) if sample.sha256 in hashes]
    return f"sample{'s' * (len(numbers) > 1)} {listed(numbers, 8)} of {len(among)}"


def mixed_warning(name: str, samples: Sequence[Sample], odd: Collection[str]) -> str:
    """For a writer among whose `samples` those with the hashes `odd` don't belong."""
    which = name_samples([sample for sample in samples if sample.sha256 in odd], samples)
    return f"{name}'s known ink may be by two people. Unlike the rest: {which}."
