"""What a run did, as data and in plain words."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from inkshield.analysis import Box

CAUTION = "One model ran this test. Another may do better, and a person can still copy a hand by eye."
UNDONE_SHARE = 2 / 3  # of the words that gave the writer away: if more do again, sharing undid the work
VERDICTS = {
    "weak": "Still easy to attribute",
    "unclear": "The check can't tell",
    "protected": "Harder to attribute",
}


@dataclass(frozen=True)
class Found:
    """For how many words the checker finds the writer in the original and the copy, also once shared."""

    before: int = 0
    after: int = 0
    before_jpeg: int = 0
    after_jpeg: int = 0
    before_halving: int = 0
    after_halving: int = 0

    def __add__(self, other: Found) -> Found:
        return Found(**{key: count + getattr(other, key) for key, count in asdict(self).items()})


@dataclass(frozen=True)
class PageReport:
    words: int = 0
    found: Found = Found()
    weak_words: tuple[Box, ...] = ()  # still found in the saved copy
    has_exclusions: bool = False
    unsure_words: tuple[Box, ...] = ()  # possible writing, left as it was
    covered: int = 0  # words lifted off the paper
    verdict: str = "unclear"  # the check's, on the protected words: "protected", "weak" or "unclear"

    @property
    def status(self) -> str:
        """`protected`, `weak`, `unclear` or `no_ink`."""
        if self.unsure_words:
            return "unclear"
        if self.words:
            return self.verdict
        return "protected" if self.covered else "no_ink"


@dataclass(frozen=True)
class Report:
    source: Path
    target: Path
    pages: tuple[PageReport, ...]
    device: str
    seconds: float
    kept: bool = False  # an earlier run made the copy, and this one only checked it

    @property
    def words(self) -> int:
        return sum(page.words for page in self.pages)

    @property
    def found(self) -> Found:
        return sum((page.found for page in self.pages), Found())

    @property
    def status(self) -> str:
        """That of the worst page, since one page is enough for a forger."""
        return next(status for status in VERDICTS if any(page.status == status for page in self.pages))

    @property
    def verdict(self) -> str:
        return VERDICTS[self.status]

    def summary(self) -> str:
        found = self.found
        return (
            f"A model that took no part found the writer in {found.before} of {self.words} words before, "
            f"and in {found.after} now. After JPEG: {found.before_jpeg} before, {found.after_jpeg} now. "
            f"At half size: {found.before_halving} before, {found.after_halving} now."
        )

    def notes(self) -> list[str]:
        """What else the user must know."""
        found, several = self.found, len(self.pages) > 1
        cases = {
            "Most words still give the writer away": [several and p.status == "weak" for p in self.pages],
            "Too few original words were recognised to judge the copy": [
                p.status == "unclear" for p in self.pages
            ],
            "No ink was found, and nothing was changed,": [p.status == "no_ink" for p in self.pages],
            "The regions that you excluded are unprotected": [p.has_exclusions for p in self.pages],
        }
        pages = {text: [str(n) for n, flag in enumerate(flags, 1) if flag] for text, flags in cases.items()}
        notes = [
            f"{text} on page{'s' * (len(own) > 1)} {', '.join(own)}." for text, own in pages.items() if own
        ]
        shared = {
            "After JPEG": (found.before_jpeg, found.after_jpeg),
            "At half size": (found.before_halving, found.after_halving),
        }
        return notes + [
            f"{how}, most words give the writer away again."
            for how, (before, after) in shared.items()
            if self.status == "protected" and after > UNDONE_SHARE * before
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "source": str(self.source),
            "target": str(self.target),
            "status": self.status,
            "words": self.words,
            "found": asdict(self.found),
            "device": self.device,
            "seconds": round(self.seconds, 2),
            "kept": self.kept,
            "pages": [
                {
                    "status": page.status,
                    "words": page.words,
                    "found": asdict(page.found),
                    "weak_words": [box._asdict() for box in page.weak_words],
                }
                for page in self.pages
            ],
        }
