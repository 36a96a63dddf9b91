"""A file in the list. It knows nothing of Qt."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from inkshield.checking.report import NAMES, Report
from inkshield.documents.encoding import Output, file_size
from inkshield.protection.settings import Settings
from inkshield.protection.source import Analyses, Source, Version
from inkshield_desktop.protect.markup import Markup

if TYPE_CHECKING:
    from inkshield.protection.draft import Draft
    from inkshield.protection.pipeline import Batch

Markups = dict[int, Markup]  # by page


class State(Enum):
    """Each with its words and its colour."""

    OPENING = "Opening…", "muted"
    READY = "Not protected yet", "muted"
    WAITING = "Waiting", "accent"
    RUNNING = "Protecting…", "accent"
    CHECKING = "Checking…", "accent"
    STALE = "Edited: protect again", "warn"
    PROTECTED = NAMES["protected"], "good"
    WEAK = NAMES["weak"], "warn"
    UNCLEAR = NAMES["unclear"], "warn"
    NO_INK = NAMES["no_ink"], "muted"
    FAILED = NAMES["error"], "bad"


@dataclass(frozen=True)
class Choices:
    """What the user chose for a run."""

    strength: str
    name: str  # in the user's words
    settings: Settings
    seed: int
    device: str


@dataclass(frozen=True)
class Run:
    """A file's protected pages, which can be given any format."""

    draft: Draft
    batch: Batch
    choices: Choices
    markups: Markups


@dataclass
class Copy:
    report: Report  # its target is a private, temporary file
    output: Output
    saved_to: Path | None = None


@dataclass(eq=False)
class Item:
    source: Path
    has_folder: bool = True  # a pasted image and the sample have none to save beside
    version: Version = (0, 0)  # when it was opened
    page_count: int = 0
    is_pdf: bool = False
    is_signed: bool = False
    page: int = 0  # the one on show
    markups: Markups = field(default_factory=dict)
    history: dict[int, list[Markup]] = field(default_factory=dict)  # by page, for undoing
    run: Run | None = None
    copy: Copy | None = None
    activity: State | None = State.OPENING
    trouble: tuple[State, str] | None = None

    @property
    def current_run(self) -> Run | None:
        """The run, unless the pages have been edited since."""
        return self.run if self.run and self.run.markups == self.markups else None

    @property
    def current_copy(self) -> Copy | None:
        return self.copy if self.current_run else None

    @property
    def ready_copy(self) -> Copy | None:
        """The copy, unless another is on its way."""
        return None if self.activity else self.current_copy

    @property
    def unsaved(self) -> bool:
        return bool(self.current_copy and not self.current_copy.saved_to)

    @property
    def can_protect(self) -> bool:
        return self.page_count > 0 and self.activity is None

    @property
    def state(self) -> State:
        if self.activity:
            return self.activity
        if copy := self.current_copy:
            return State[copy.report.status.upper()]
        if self.trouble:
            return self.trouble[0]
        return State.STALE if self.run and not self.current_run else State.READY

    @property
    def detail(self) -> str:
        """Its line in the list."""
        if copy := self.ready_copy:
            return f"{self.state.value[0]} · {'saved' if copy.saved_to else file_size(copy.report.size)}"
        return self.state.value[0]

    def page_state(self, index: int) -> State:
        if not (copy := self.ready_copy):
            return self.state
        return State[copy.report.pages[index].status.upper()]

    @property
    def markup(self) -> Markup:
        return self.markups.get(self.page, Markup())

    def mark(self, markup: Markup) -> None:
        if markup != self.markup:
            self.history.setdefault(self.page, []).append(self.markup)
            self._set(markup)

    def undo(self) -> None:
        if self.history.get(self.page):
            self._set(self.history[self.page].pop())

    def _set(self, markup: Markup) -> None:
        markups = self.markups | {self.page: markup}
        self.markups = {page: own for page, own in markups.items() if own != Markup()}
        self.trouble = None

    def as_source(self, analyses: Analyses) -> Source:
        edits = {page: own.edits for page, own in self.markups.items()}
        framings = {page: own.framing for page, own in self.markups.items()}
        return Source(self.source, edits, framings, analyses, self.version)
