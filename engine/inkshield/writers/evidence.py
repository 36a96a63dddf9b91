"""The outcome of a check, as data and in an examiner's words."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

from inkshield.ink.sample import Tool

# Amounts of ink, in letters.
LEAST_INK = 4  # to name anyone
LINE_OF_INK = 20  # to say that it is no one
ENOUGH_TO_ENROL = 100
ENOUGH_SIGNATURES = 5

# The verbal scale, by the log10 of the ratio at which each wording starts.
WEAK_SUPPORT = 0.3
SCALE = ((2.0, "moderately strong"), (1.0, "moderate"), (WEAK_SUPPORT, "weak"))

Kind = Literal["text", "signature"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Verdict = Literal["match", "none", "inconclusive", "not_comparable", "too_little_ink"]

# The log10 ratio from which down the evidence is against a writer. For a signature that means a forgery.
AGAINST: dict[Kind, float] = {"text": -0.5, "signature": -1.0}
SIDES: dict[Kind, tuple[str, str]] = {
    "text": ("the same writer", "a different writer"),
    "signature": ("a genuine signature over an imitation", "an imitation over a genuine signature"),
}
HEADLINES: dict[Verdict, str] = {
    "none": "None of the enrolled",
    "inconclusive": "Inconclusive",
    "not_comparable": "Not comparable",
    "too_little_ink": "Too little ink",
}


def strength(log10_lr: float) -> str | None:
    return next((words for start, words in SCALE if abs(log10_lr) >= start), None)


def wording(log10_lr: float, kind: Kind = "text") -> str:
    if (words := strength(log10_lr)) is None:
        return "no support either way"
    return f"{words} support for {SIDES[kind][log10_lr < 0]}"


def ratio_text(log10_lr: float) -> str:
    """To two figures, which is more than the calibration knows."""
    size = f"{float(f'{10 ** abs(log10_lr):.2g}'):g}"
    return size if log10_lr > 0 or size == "1" else f"1/{size}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(names: list[str], most: int = 4) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + f" and {more} more" * (more > 0)


@dataclass(frozen=True)
class Candidate:
    name: str
    log10_lr: float = 0.0  # 0 where the inks weren't compared
    score: float | None = None  # None where they weren't
    letters: float = 0.0  # of enrolled text that was compared
    kind: Kind = "text"
    references: list[str] = field(default_factory=list)  # the known signatures that were used, by SHA-256
    timed: bool = True  # whether a signature's timing was compared
    unusual_pressure: bool = False  # in a signature, beside the known ones
    different: bool = False  # whether it is another signature altogether, and no imitation of theirs

    @property
    def compared(self) -> bool:
        return self.score is not None

    @property
    def wording(self) -> str:
        if not self.compared:
            return "not compared"
        return "a different signature from theirs" if self.different else wording(self.log10_lr, self.kind)

    @property
    def brief(self) -> str:
        words = None if self.different else strength(self.log10_lr)
        return f"{words} support {'for' if self.log10_lr > 0 else 'against'}" if words else self.wording

    @property
    def ratio(self) -> str:
        """Empty for a writer who wasn't compared, or whose signature it doesn't even resemble."""
        return f"LR {ratio_text(self.log10_lr)}" if self.compared and not self.different else ""


@dataclass(frozen=True)
class Identification:
    verdict: Verdict
    reason: str
    candidates: list[Candidate]  # every enrolled writer, best first
    letters: float
    tool: Tool
    cautions: list[str]
    kind: Kind = "text"
    odd: list[str] = field(default_factory=list)  # samples that don't belong with the rest, by SHA-256
    left_out: list[str] = field(default_factory=list)  # samples that took no part; a caution says why
    copied_from: str | None = None  # the writer whose enrolled ink this is, or copies

    @property
    def match(self) -> str | None:
        return self.candidates[0].name if self.verdict == "match" else None

    @property
    def headline(self) -> str:
        if self.copied_from:
            return "A copy of enrolled ink"
        best = self.best
        if self.kind == "signature" and best and best.ratio and self.verdict in ("none", "not_comparable"):
            return "Points to an imitation"
        return self.match or HEADLINES[self.verdict]

    @property
    def best(self) -> Candidate | None:
        """The best supported writer, if anyone was compared."""
        return next((each for each in self.candidates[:1] if each.compared), None)

    def to_json(self) -> dict[str, Any]:
        candidates = [asdict(candidate) | {"wording": candidate.wording} for candidate in self.candidates]
        return {"match": self.match} | vars(self) | {"candidates": candidates}
