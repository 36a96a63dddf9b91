"""Weighs questioned ink against enrolled writers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from inkshield.ink.sample import Sample
from inkshield.writers.evidence import (
    LEAST_INK,
    LINE_OF_INK,
    WEAK_SUPPORT,
    Candidate,
    Identification,
    Verdict,
    wording,
)
from inkshield.writers.model import WriterModel
from inkshield.writers.path import grid_steps

# No mouse ink was there to calibrate on, and hands differ less through a mouse.
MOUSE_DISCOUNT = 0.5
# With fewer device units than this along a letter, rounding hides the hand and lowers true scores.
COARSEST_LETTER = 50


def weigh(
    model: WriterModel,
    questioned: np.ndarray,
    samples: Sequence[Sample],
    names: Sequence[str],
    known: Mapping[str, np.ndarray],
) -> Identification:
    """`known` describes the ink of those among `names` who enrolled with the same tool."""
    tool, letters, cautions = samples[0].tool, float(questioned[-1]), []
    coarse = sum(grid_steps(each.points[:, :2], each.lengths) for each in samples) < COARSEST_LETTER * letters
    is_writing = letters > 0 and model.is_writing(questioned[None])[0]
    compared, named = [], False
    if known and is_writing:
        descriptions = np.stack(list(known.values()))
        scores = model.scores(questioned[None], descriptions)[0]
        ratios = model.calibration.log10_lr(scores, letters, descriptions[:, -1]) * (
            MOUSE_DISCOUNT if tool == "mouse" else 1
        )
        order = np.argsort(-ratios, kind="stable")
        bound = model.calibration.bound
        columns = (
            list(known),
            ratios.clip(-bound, bound).tolist(),
            scores.tolist(),
            descriptions[:, -1].tolist(),
        )
        compared = [Candidate(*(column[index] for column in columns)) for index in order]
        named = bool(model.calibration.lead(ratios) >= 0) and min(letters, compared[0].letters) >= LEAST_INK
    rest = [Candidate(name, 0.0, None, 0.0) for name in names if not compared or name not in known]
    if tool == "mouse":
        cautions.append("This is mouse ink. Its ratios are discounted, and were never validated.")
    if coarse and compared:
        cautions.append("The writing is very small for its device, which lowers the ratios.")
    if others := len(names) - len(known):
        cautions.append(
            f"{others} of the {len(names)} writers enrolled no {tool} ink, and can't be compared."
        )

    verdict: Verdict = "too_little_ink"
    if not is_writing:
        reason = "This doesn't look like handwriting. Write a few words."
    elif not names:
        verdict, reason = "none", "No one is enrolled yet."
    elif not compared:
        reason = f"No one has enrolled {tool} ink, so there is nothing to compare it with."
    elif named:
        verdict, reason = "match", f"The ink gives {wording(compared[0].log10_lr)}."
    elif letters < LINE_OF_INK:
        reason = "There isn't enough to name anyone or to rule everyone out. Write more."
    elif compared[0].letters < LINE_OF_INK and compared[0].log10_lr > 0:
        reason = f"{compared[0].name} is closest, but has enrolled too little ink to be named."
    elif supported := [each.name for each in compared[:2] if each.log10_lr >= WEAK_SUPPORT]:
        reason = f"It may be {' or '.join(supported)}, but the evidence is not enough for a name. Write more."
    elif coarse:
        reason = "The ink is too coarse to rule anyone out. Write larger."
    else:
        verdict, reason = "none", "The ink supports none of the writers that it was compared with."
    return Identification(verdict, reason, compared + rest, letters, tool, cautions)
