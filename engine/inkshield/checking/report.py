"""What a run did, as data and in plain words."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from inkshield.analysis import Box
from inkshield.documents.page import on_pages

CAUTION = "No copy is guaranteed safe: another model may do better, and a person can copy a hand by eye."
INVISIBLE = (
    "Invisible protection hinders only generators like the one that it is aimed at, is lost when the picture "
    "is shrunk, and doesn't stop anyone who traces the letters."
)
SIGNED = "This PDF is digitally signed. A changed file can't keep its signature, so the copy has none."
UNDONE_SHARE = 2 / 3  # of the words that showed the hand: if more do again, sharing undid the work
# Each status has one name, wherever it is shown.
NAMES = {
    "weak": "Weak",
    "unclear": "Unclear",
    "protected": "Protected",
    "no_ink": "No ink",
    "error": "Failed",
}
VERDICTS = {  # worst first
    "weak": "Weak: don't send this copy yet.",
    "unclear": "Unclear: look it over before you send it.",
    "protected": "Protected: you can send this copy.",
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
    size: int = 0  # of the copy, in bytes
    file_notes: tuple[str, ...] = ()  # what became of the file, apart from its handwriting

    @property
    def words(self) -> int:
        return sum(page.words for page in self.pages)

    @property
    def found(self) -> Found:
        return sum((page.found for page in self.pages), Found())

    @property
    def status(self) -> str:
        """That of the worst page, since one page is enough for a forger."""
        return next((own for own in VERDICTS if any(page.status == own for page in self.pages)), "no_ink")

    @property
    def verdict(self) -> str:
        """The answer to "can I send this?"."""
        if self.status == "protected" and any(page.has_exclusions for page in self.pages):
            return "Protected, apart from what you kept: you can send this copy."
        return VERDICTS[self.status]

    def summary(self) -> str:
        found = self.found
        return (
            f"Of {self.words} words, a separate model saw your hand in {found.before} before, "
            f"and in {found.after} now. After JPEG: {found.before_jpeg} before, {found.after_jpeg} now. "
            f"At half size: {found.before_halving} before, {found.after_halving} now."
        )

    def _said(self, text: str, applies: Callable[[PageReport], object]) -> list[str]:
        """The text, with the pages in place of its `{}` if the file has several; or nothing."""
        pages = [index for index, page in enumerate(self.pages) if applies(page)]
        return [text.format(f" {on_pages(pages)}" * (len(self.pages) > 1))] if pages else []

    def advice(self, stronger: str = "") -> list[str]:
        """Why the copy is not fit to send, and what to do. `stronger` says how to disguise it more."""
        remedy = stronger or "Cover the words that matter in the window, or type them."
        return [
            *self._said(
                "Some marks{} may be handwriting, and are unchanged. "
                "Decide on the marked areas in the window, then protect again.",
                lambda page: page.unsure_words,
            ),
            *self._said(
                "Your hand could still be copied from the writing{}. " + remedy,
                lambda page: page.words and page.verdict == "weak",
            ),
            *self._said(
                "The check can't tell how well the writing{} is protected. Does it still look like yours? "
                + remedy,
                lambda page: page.words and page.verdict == "unclear",
            ),
        ]

    def notes(self) -> list[str]:
        """What else the user must know."""
        found = self.found
        shared = {
            "After JPEG": (found.before_jpeg, found.after_jpeg),
            "At half size": (found.before_halving, found.after_halving),
        }
        return [
            *self.file_notes,
            *self._said("The writing that you kept{} is unprotected.", lambda page: page.has_exclusions),
            *self._said(
                "No ink was found{}.", lambda page: page.status == "no_ink" and not page.has_exclusions
            ),
            *(
                f"{how}, most words show your hand again."
                for how, (before, after) in shared.items()
                if self.status == "protected" and after > UNDONE_SHARE * before
            ),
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
            "size": self.size,
            "notes": self.notes(),
            "pages": [
                {
                    "status": page.status,
                    "words": page.words,
                    "found": asdict(page.found),
                    "weak_words": [box._asdict() for box in page.weak_words],
                    "unsure_words": [box._asdict() for box in page.unsure_words],
                    "covered": page.covered,
                }
                for page in self.pages
            ],
        }
