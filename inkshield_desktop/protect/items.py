"""A file in the queue. It knows nothing of Qt."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from inkshield.analysis import Edit
from inkshield.checking.report import Report
from inkshield.protection.settings import Settings

Edits = dict[int, tuple[Edit, ...]]  # by page


class State(Enum):
    """Each with its words and its colour."""

    OPENING = "Opening…", "muted"
    READY = "Not protected yet", "muted"
    WAITING = "Waiting", "accent"
    RUNNING = "Protecting…", "accent"
    PROTECTED = "Protected, not saved", "good"
    WEAK = "Doubtful, not saved", "warn"
    SAVED = "Saved", "good"
    SAVED_WEAK = "Saved, but doubtful", "warn"
    STALE = "Regions changed", "warn"
    NO_INK = "No ink found", "warn"
    FAILED = "Failed", "bad"


@dataclass(frozen=True)
class Choices:
    """What the user chose for a run."""

    name: str
    settings: Settings
    seed: int
    device: str
    jpeg_quality: int | None


@dataclass
class Result:
    report: Report  # its target is a private, temporary copy
    choices: Choices
    edits: Edits
    saved_to: Path | None = None


@dataclass(eq=False)
class Item:
    source: Path
    version: tuple[int, int] = (0, 0)  # the file's time and size when it was opened
    page_count: int = 0
    page: int = 0  # the one on show
    edits: Edits = field(default_factory=dict)
    result: Result | None = None
    activity: State | None = State.OPENING
    trouble: tuple[State, str] | None = None

    @property
    def current_result(self) -> Result | None:
        """The result, unless the regions have changed since it was made."""
        return self.result if self.result and self.result.edits == self.edits else None

    @property
    def unsaved(self) -> bool:
        return bool(self.current_result and not self.current_result.saved_to)

    @property
    def can_protect(self) -> bool:
        return self.page_count > 0 and self.activity is None

    @property
    def state(self) -> State:
        if self.activity:
            return self.activity
        if result := self.current_result:
            if result.report.status != "protected":
                return State.SAVED_WEAK if result.saved_to else State.WEAK
            return State.SAVED if result.saved_to else State.PROTECTED
        if self.trouble:
            return self.trouble[0]
        return State.STALE if self.result else State.READY

    @property
    def page_edits(self) -> tuple[Edit, ...]:
        return self.edits.get(self.page, ())

    def set_page_edits(self, edits: tuple[Edit, ...]) -> None:
        self.edits = {page: own for page, own in (self.edits | {self.page: edits}).items() if own}
        self.trouble = None
