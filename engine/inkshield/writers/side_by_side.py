"""Questioned and known ink, made ready to be looked at together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from inkshield.ink.layout import PICTURE, LaidInk, arrange, lay_out
from inkshield.ink.sample import TIME, Sample
from inkshield.writers.evidence import Candidate, Identification
from inkshield.writers.library import Specimen

ALL = -1  # in place of a sample's index
SIGNATURE_PICTURE = (600.0, 380.0)
ROOM = np.array([25, 40])  # around a signature, for a known one that reaches further
Choice = tuple[int | None, int | None]  # of the questioned and of the known sample; None is the natural one


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Each pair is the questioned side, then the known one."""

    samples: tuple[Sequence[Sample], Sequence[Sample]] = ((), ())
    shown: tuple[int, int] = (ALL, ALL)
    inks: tuple[LaidInk | None, LaidInk | None] = (None, None)
    measures: Sequence[tuple[str, str, str]] = ()
    picture: tuple[float, float] = PICTURE  # its width and height


def compared_ink(
    specimens: Sequence[Specimen], result: Identification | None, candidate: Candidate | None
) -> list[Sample]:
    """Those of a writer's samples that their ratio rests on; all of them, where they have no ratio."""
    if not (result and candidate and candidate.compared):
        return [each.sample for each in specimens]
    if candidate.references:
        by_hash = {each.sample.sha256: each.sample for each in specimens}
        return [by_hash[sha256] for sha256 in candidate.references if sha256 in by_hash]
    return [each.sample for each in specimens if (each.kind, each.sample.tool) == (result.kind, result.tool)]


def _span(values: Sequence[float], form: str) -> str:
    known = [value for value in values if np.isfinite(value)]
    if not known:
        return "not recorded" if values else ""
    return " to ".join(dict.fromkeys(format(value, form) for value in (min(known), max(known))))


def _extent(sample: Sample) -> np.ndarray:
    return np.ptp(sample.points[:, :2], axis=0)


def _in_air(sample: Sample) -> float:
    times, starts = sample.points[:, TIME], sample.lengths.cumsum()[:-1]
    return float((times[starts] - times[starts - 1]).clip(0).sum()) / 1000


_MEASURES: tuple[tuple[str, Callable[[Sample], float]], ...] = (
    ("Duration, s", lambda each: np.ptp(each.points[:, TIME]) / 1000 if each.has(TIME) else np.nan),
    ("Pen lifted, s", lambda each: _in_air(each) if each.has(TIME) else np.nan),
    ("Pen lifts", lambda each: len(each.lengths) - 1),
    ("Width, units", lambda each: _extent(each)[0]),
    ("Height, units", lambda each: _extent(each)[1]),
)


def measures(questioned: Sequence[Sample], known: Sequence[Sample]) -> list[tuple[str, str, str]]:
    """Rows of a measure, its range over the questioned samples, and its range over the known ones."""
    rows = []
    for name, measure in _MEASURES:
        values = [[float(measure(sample)) for sample in ink] for ink in (questioned, known)]
        digits = ".3g" if max(values[0] + values[1], default=0) < 100 else ".0f"
        rows.append((name, _span(values[0], digits), _span(values[1], digits)))
    return rows


def _laid_on(fixed: Sample, place: np.ndarray, moving: Sample) -> np.ndarray:
    """The matrix that puts `moving` over `fixed`, which is at `place`: shifted, scaled and turned."""
    from inkshield.writers.signatures.outline import fit, outline

    def centre_and_size(sample: Sample) -> tuple[complex, float]:
        z = sample.points[:, 0] + 1j * sample.points[:, 1]
        weights = abs(np.diff(z, prepend=z[0])) + 1e-12
        weights[sample.lengths.cumsum()[:-1]] = 0
        centre = np.average(z, weights=weights)
        return complex(centre), float(np.sqrt(np.average(abs(z - centre) ** 2, weights=weights))) or 1

    (target, size), (centre, own_size) = centre_and_size(fixed), centre_and_size(moving)
    across, down, origin = (
        fit(outline(fixed), outline(moving)).apply(np.array([1, 1j, -centre])) * size / own_size
    )
    rows = np.array([[each.real, each.imag] for each in (across, down, origin + target)]) @ place[:2]
    rows[2] += place[2]
    return rows


def side_by_side(
    questioned: Sequence[Sample],
    known: Sequence[Sample],
    candidate: Candidate | None,
    choice: Choice = (None, None),
) -> SideBySide:
    """Signatures are shown one against one, the closest by default, and lie on each other."""
    is_signature = bool(candidate and candidate.references and questioned and known)
    first = choice[0] if choice[0] is not None else 0 if is_signature else ALL
    second = ALL if choice[1] is None else choice[1]
    asked = questioned if first == ALL else [questioned[first]]
    differences = None
    if candidate and is_signature:
        from inkshield.writers.signatures.references import References

        references = References(known, candidate.timed)
        measured = [references.measure(sample) for sample in asked]
        differences = [each.differences for each in measured] if len(known) > 1 else None
        second = measured[0].closest if choice[1] is None else second
    theirs = known if second == ALL else [known[second]]
    picture, places = PICTURE, arrange(asked) if asked else []
    if is_signature and len(asked) == len(theirs) == 1:
        picture, places = SIGNATURE_PICTURE, arrange(asked, tuple(SIGNATURE_PICTURE - 2 * ROOM))
        places[0][2] += ROOM
    over = [_laid_on(asked[0], places[0], theirs[0])] if picture == SIGNATURE_PICTURE else None
    inks = lay_out(asked, places, differences) if asked else None, lay_out(theirs, over) if theirs else None
    return SideBySide((questioned, known), (first, second), inks, measures(asked, known), picture)
