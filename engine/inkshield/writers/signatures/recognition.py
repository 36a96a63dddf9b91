"""Tells signatures from text, without being told."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.csgraph import connected_components

from inkshield.ink.sample import Sample
from inkshield.writers.signatures.outline import ALIKE, COPIED, REPEATED, closeness, copy_gap, fit, outline

TURNS = (2.5, 22)  # full turns of the pen in a signature; a letter has fewer, and a line of text has more
MOST_POINTS = 20_000
CLOSE = 0.6  # the `closeness` under which two outlines aren't worth a fit
VERY_CLOSE = 0.8  # and under which one can't be a copy
ALIKE_STROKES = 0.55
NEIGHBOURS = 3
MOST_KINDS = 2  # a signature and initials. Someone who repeats more things was copying out a list
FEW_SAMPLES = 40
MOST_SORTED = 2000  # a writer's latest samples


def turns(sample: Sample) -> float:
    steps = np.diff(gaussian_filter1d(outline(sample, 256, lifts=False), 1, mode="nearest"))
    return float(abs(np.angle(steps[1:] * steps[:-1].conj())).sum() / (2 * np.pi))


def is_signature_sized(sample: Sample) -> bool:
    return len(sample.points) <= MOST_POINTS and TURNS[0] <= turns(sample) <= TURNS[1]


def could_be_signature(sample: Sample) -> bool:
    """A signature needn't look like letters. But it is fluent, and isn't one pattern repeated."""
    if not is_signature_sized(sample):
        return False
    moves = np.diff(sample.points[:, 0] + 1j * sample.points[:, 1])
    bends = abs(np.angle(moves[1:] * moves[:-1].conj()))
    heading = np.exp(1j * np.angle(np.diff(outline(sample, 256))))
    heading -= heading.mean()
    likeness = [np.vdot(heading[lag:], heading[:-lag]).real / len(heading[lag:]) for lag in range(1, 128)]
    echo = max(likeness[int(np.argmax(np.less(likeness, 0))) :]) / np.mean(abs(heading) ** 2)
    return bool(np.median(bends) < np.pi / 4 and echo < 0.9)


def same_thing(first: Sample, second: Sample, distance: float = ALIKE) -> bool:
    """Their strokes must agree too, since any two texts of one layout have much the same outline."""
    return all(
        fit(outline(first, lifts=lifts), outline(second, lifts=lifts)).distance < most
        for lifts, most in ((True, distance), (False, ALIKE_STROKES))
    )


def _signature_groups(samples: Sequence[Sample], labels: np.ndarray) -> list[np.ndarray]:
    """Of the groups of alike samples, by index, those that aren't just the words or letters of a text."""
    groups = [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]
    sources = np.array([sample.source for sample in samples])
    # A word can come up twice by chance, so a pair counts only where there is little else.
    several = [members for members in groups if len(members) > 2 or len(samples) <= 4]
    if len(groups) <= MOST_KINDS and len(samples) <= FEW_SAMPLES:
        return several
    # Among many samples, or many repeats, signatures have their own files, or at least come together.
    apart = [members for members in several if len(members) > 0.7 * np.isin(sources, sources[members]).sum()]
    apart = apart or [members for members in several if np.ptp(members) < len(members)]
    return apart if len(apart) <= MOST_KINDS else []


def repeated(samples: Sequence[Sample]) -> np.ndarray:
    """Which of a writer's samples are signatures: one thing, longer than a letter, written several times."""
    found, latest = np.zeros(len(samples), bool), list(samples[-MOST_SORTED:])
    outlines = np.array([outline(sample) for sample in latest])
    close = closeness(outlines, outlines) - np.eye(len(outlines))
    links = np.zeros(close.shape, bool)
    for one, row in enumerate(close):
        for other in np.argsort(-row)[:NEIGHBOURS].tolist():
            if row[other] > CLOSE and not links[other, one]:
                links[one, other] = same_thing(latest[one], latest[other], REPEATED)
    if not links.any():
        return found
    labels = connected_components(links, directed=False)[1]
    for members in _signature_groups(latest, labels):
        if np.mean([is_signature_sized(latest[index]) for index in members.tolist()]) >= 0.5:
            nearest = members[close[:, members].argmax(1)].tolist()
            alike = [same_thing(latest[index], each) for index, each in zip(nearest, latest, strict=True)]
            found[-len(latest) :] |= (labels == labels[members[0]]) | alike  # a careless signature is one too
    return found


def original_of(suspect: Sample, known: Sequence[Sample], gap: float = COPIED) -> Sample | None:
    """The known sample that the suspect replays or traces, if any: at any size, angle or speed."""
    if not known or turns(suspect) < TURNS[0]:  # two of a simple letter can be that alike by nature
        return None
    close = closeness(outline(suspect)[None], np.array([outline(sample) for sample in known]))[0]
    likely = [known[index] for index in np.argsort(-close)[:2] if close[index] > VERY_CLOSE]
    return next((sample for sample in likely if copy_gap(sample, suspect) < gap), None)
