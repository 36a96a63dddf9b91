"""The outcome of a check, as data and in an examiner's words."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal

from inkshield.ink.sample import Tool

# Amounts of ink, in letters.
LEAST_INK = 4  # to name anyone
LINE_OF_INK = 20  # to say that it is no one
ENOUGH_TO_ENROL = 100

# The verbal scale, by the log10 of the ratio at which each wording starts.
WEAK_SUPPORT = 0.3
SCALE = ((2.0, "moderately strong"), (1.0, "moderate"), (WEAK_SUPPORT, "weak"))

Verdict = Literal["match", "none", "too_little_ink"]


def _strength(log10_lr: float) -> str | None:
    return next((words for start, words in SCALE if abs(log10_lr) >= start), None)


def wording(log10_lr: float) -> str:
    if (strength := _strength(log10_lr)) is None:
        return "no support either way"
    return f"{strength} support for {'the same' if log10_lr > 0 else 'a different'} writer"


def ratio_text(log10_lr: float) -> str:
    """To two figures, which is more than the calibration knows."""
    size = f"{float(f'{10 ** abs(log10_lr):.2g}'):g}"
    return size if log10_lr > 0 or size == "1" else f"1/{size}"


@dataclass(frozen=True)
class Candidate:
    name: str
    log10_lr: float  # 0 where the inks can't be compared
    score: float | None  # None where they can't
    letters: float  # of enrolled ink that was compared

    @property
    def wording(self) -> str:
        return "not compared" if self.score is None else wording(self.log10_lr)

    @property
    def brief(self) -> str:
        strength = _strength(self.log10_lr)
        return f"{strength} support {'for' if self.log10_lr > 0 else 'against'}" if strength else self.wording


@dataclass(frozen=True)
class Identification:
    verdict: Verdict
    reason: str
    candidates: list[Candidate]  # every enrolled writer, best first
    letters: float
    tool: Tool
    cautions: list[str]

    @property
    def match(self) -> str | None:
        return self.candidates[0].name if self.verdict == "match" else None

    @property
    def headline(self) -> str:
        return self.match or ("None of the enrolled" if self.verdict == "none" else "Too little ink")

    def to_json(self) -> dict[str, Any]:
        candidates = [asdict(candidate) | {"wording": candidate.wording} for candidate in self.candidates]
        return {"match": self.match} | vars(self) | {"candidates": candidates}
