"""What a run did, as data and in plain words."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from inkshield.protection.words import Box

CAUTION = "One model ran this test. Another may do better, and a person can still copy a hand by eye."
WEAK_SHARE = 0.5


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

    @property
    def status(self) -> str:
        """`protected`, `weak` where most words that gave the writer away still do, or `no_ink`."""
        if not self.words:
            return "no_ink"
        return "weak" if self.found.after > WEAK_SHARE * self.found.before else "protected"


@dataclass(frozen=True)
class Report:
    source: Path
    target: Path
    pages: tuple[PageReport, ...]
    device: str
    seconds: float

    @property
    def words(self) -> int:
        return sum(page.words for page in self.pages)

    @property
    def found(self) -> Found:
        return sum((page.found for page in self.pages), Found())

    @property
    def status(self) -> str:
        """One weak page is enough for a forger, so it makes the file `weak`."""
        return "weak" if any(page.status == "weak" for page in self.pages) else "protected"

    def summary(self) -> str:
        found = self.found
        return (
            f"A model that took no part found the writer in {found.before} of {self.words} words before, "
            f"and in {found.after} now. After JPEG: {found.before_jpeg} before, {found.after_jpeg} now. "
            f"At half size: {found.before_halving} before, {found.after_halving} now."
        )

    def notes(self) -> list[str]:
        """What the user must know about single pages."""
        cases = {
            "Most words still give the writer away": [
                p.status == "weak" and len(self.pages) > 1 for p in self.pages
            ],
            "No ink was found, and nothing was changed,": [p.status == "no_ink" for p in self.pages],
            "The regions that you excluded are unprotected": [p.has_exclusions for p in self.pages],
        }
        pages = {text: [str(n) for n, flag in enumerate(flags, 1) if flag] for text, flags in cases.items()}
        return [
            f"{text} on page{'s' * (len(own) > 1)} {', '.join(own)}." for text, own in pages.items() if own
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
