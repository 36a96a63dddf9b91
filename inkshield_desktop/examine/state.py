"""What the Writer check shows of one case. It knows nothing of Qt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from inkshield.cases.exhibits import Details, Exhibit
from inkshield.writers.calibration import Band
from inkshield.writers.evidence import Candidate, Identification
from inkshield.writers.library import Specimen, Writer
from inkshield.writers.side_by_side import Choice, SideBySide

# The user's own library and the demo's each come with a case that lives in memory.
Mode = Literal["own", "case", "demo"]


@dataclass
class CaseState:
    mode: Mode
    path: Path | None = None
    details: Details = field(default_factory=Details)
    writers: list[Writer] | None = None  # None while they are read
    exhibits: list[Exhibit] = field(default_factory=list)
    basis: str | None = None  # of findings that are up to date; None until the models are loaded
    number: int | None = None  # of the exhibit on show
    writing: bool = True  # whether the pad is up, and the exhibit on show is the ink on it
    chosen: str | None = None  # a writer whom the user put beside the exhibit, in place of the best
    choice: Choice = (None, None)
    view: SideBySide = field(default_factory=SideBySide)
    specimens: Sequence[Specimen] = ()  # of the writer on show
    band: Band | None = None
    exported: set[str] = field(default_factory=set)  # the hashes of files that were saved elsewhere

    @property
    def title(self) -> str:
        if self.path:
            return self.details.reference or self.path.stem
        return {"own": "Questioned ink", "demo": "Demo", "case": "Comparison, not saved"}[self.mode]

    @property
    def exhibit(self) -> Exhibit | None:
        return next((each for each in self.exhibits if each.number == self.number), None)

    def result_of(self, exhibit: Exhibit | None) -> Identification | None:
        """None while it waits to be checked, or checked again."""
        finding = exhibit.finding if exhibit else None
        return finding.result if finding and self.basis in (None, finding.basis) else None

    @property
    def result(self) -> Identification | None:
        return self.result_of(self.exhibit)

    @property
    def unchecked(self) -> list[int]:
        """The exhibit on show comes first."""
        numbers = [each.number for each in self.exhibits if self.result_of(each) is None]
        return sorted(numbers, key=lambda number: number != self.number)

    @property
    def shown(self) -> str | None:
        """The writer whose ink is beside the exhibit."""
        if self.chosen or not (result := self.result):
            return self.chosen
        return result.copied_from or (result.best.name if result.best and not result.best.different else None)

    @property
    def candidate(self) -> Candidate | None:
        """The writer on show, if they were compared."""
        shown, candidates = self.shown, self.result.candidates if self.result else []
        return next((each for each in candidates if each.name == shown and each.compared), None)

    def writer(self, name: str | None) -> Writer | None:
        key = (name or "").casefold()
        return next((each for each in self.writers or [] if each.name.casefold() == key), None)

    @property
    def unsaved(self) -> list[Exhibit]:
        """Those from the pad that no file holds."""
        return [
            exhibit
            for exhibit in self.exhibits
            if not self.path
            and any(file.from_pad and file.sha256 not in self.exported for file in exhibit.files)
        ]

    def put(self, exhibit: Exhibit) -> None:
        self.exhibits = [exhibit if each.number == exhibit.number else each for each in self.exhibits]
