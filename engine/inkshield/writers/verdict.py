"""Weighs questioned text against enrolled writers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from inkshield.ink.sample import Tool
from inkshield.writers.described import Described
from inkshield.writers.evidence import (
    AGAINST,
    LEAST_INK,
    LINE_OF_INK,
    WEAK_SUPPORT,
    Candidate,
    Identification,
    Verdict,
    listed,
    wording,
)
from inkshield.writers.profiles import is_writing

if TYPE_CHECKING:
    from inkshield.writers.model import WriterModel

# No mouse ink was there to calibrate on, and hands differ less through a mouse.
MOUSE_DISCOUNT = 0.5
MOUSE_CAUTION = "This is mouse ink. Its ratios are discounted, and were never validated."


def uncompared_caution(left_out: int, enrolled: int, tool: Tool, ink: str) -> str:
    return f"{left_out} of the {enrolled} writers enrolled no {tool} {ink}, and could not be compared."


def _conclude(
    letters: float, compared: list[Candidate], rest: list[Candidate], named: bool
) -> tuple[Verdict, str]:
    best = compared[0]
    if named and min(letters, best.letters) >= LEAST_INK:
        return "match", f"The ink gives {wording(best.log10_lr)}."
    if rest and best.log10_lr < WEAK_SUPPORT:
        return "not_comparable", (
            "The ink supports none of those it was compared with, but it may be by a writer who has enrolled "
            "no ink of its kind."
        )
    if letters < LINE_OF_INK:
        return "too_little_ink", "There isn't enough to name anyone or to rule everyone out. Write more."
    if best.log10_lr <= AGAINST["text"]:
        return "none", "The evidence is against every enrolled writer."
    if best.letters < LINE_OF_INK:
        return "inconclusive", f"{best.name} is closest, but has enrolled too little ink to tell."
    if supported := [each.name for each in compared if each.log10_lr >= WEAK_SUPPORT]:
        return (
            "inconclusive",
            f"The ink gives some support for {listed(supported, 3)}, but not enough for a name.",
        )
    return "inconclusive", f"The ink supports no one, but doesn't rule out {best.name}."


def weigh(
    model: WriterModel,
    questioned: Described,
    tool: Tool,
    names: Sequence[str],
    known: Mapping[str, np.ndarray],
    codes_of: Callable[[str], np.ndarray],
) -> Identification:
    """`known` describes the text of those among `names` who enrolled with the same tool."""
    letters = questioned.letters
    cautions = [MOUSE_CAUTION] * (tool == "mouse")
    if known and (others := len(names) - len(known)):
        cautions.append(uncompared_caution(others, len(names), tool, "text"))

    def without_ratios(verdict: Verdict, reason: str) -> Identification:
        return Identification(verdict, reason, [Candidate(name) for name in names], letters, tool, cautions)

    if not is_writing(model, questioned.row):
        return without_ratios("too_little_ink", "This doesn't look like handwriting. Write a few words.")
    if not names:
        return without_ratios("not_comparable", "No one is enrolled yet.")
    if not known:
        return without_ratios("not_comparable", f"No one has enrolled {tool} text to compare it with.")

    writers, descriptions = list(known), np.stack(list(known.values()))
    scores, ratios = model.compare(questioned, descriptions, lambda index: codes_of(writers[index]))
    ratios = ratios * (MOUSE_DISCOUNT if tool == "mouse" else 1)
    bound = model.calibration.bound
    columns = (
        writers,
        ratios.clip(-bound, bound).tolist(),
        scores.tolist(),
        descriptions[:, -1].tolist(),
    )
    compared = [
        Candidate(*(column[index] for column in columns)) for index in np.argsort(-ratios, kind="stable")
    ]
    rest = [Candidate(name) for name in names if name not in known]
    verdict, reason = _conclude(letters, compared, rest, bool(model.calibration.lead(ratios) >= 0))
    return Identification(verdict, reason, compared + rest, letters, tool, cautions)
