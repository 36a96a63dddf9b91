"""Does the Writer check's work off the UI thread, and keeps its state. Views redraw on its signals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from inkshield.cases.case import SHOWN_EXHIBIT, SHOWN_WRITER, Case
from inkshield.cases.exhibits import Details, Exhibit, Original
from inkshield.errors import DocumentError, InkShieldError
from inkshield.ink.sample import Sample
from inkshield.writers.calibration import Band
from inkshield.writers.demo import demo_library
from inkshield.writers.evidence import Kind
from inkshield.writers.library import KNOWN_WRITER, Specimen, Writer, WriterLibrary
from inkshield.writers.side_by_side import Choice, SideBySide, compared_ink, side_by_side
from inkshield_desktop.examine.state import CaseState, Mode
from inkshield_desktop.jobs import Job, Worker, explain, load_module

Result = TypeVar("Result")
PAD_FILE, PAD_LABEL = "pad.inkml", "Written on the pad"


@dataclass(eq=False)
class _OpenCase:
    """A job keeps the one that it was started on, so that it never lands in a case opened meanwhile."""

    state: CaseState
    make: Callable[[], Case]
    draft: int | None = None  # the exhibit that is on the pad; like `case`, for the worker's thread alone
    checking: bool = False

    @cached_property
    def case(self) -> Case:
        return self.make()

    def close(self) -> None:
        if "case" in vars(self):
            self.case.close()


def _load_models() -> None:
    load_module("inkshield.writers.model").load_model()
    load_module("inkshield.writers.identification")


class ExamineSession(QObject):
    changed = Signal()
    failed = Signal(str)
    saved = Signal(str)
    opened = Signal(Path)
    left_pad = Signal()  # its ink is an exhibit now

    def __init__(self, parent: QObject, library: Path | None = None) -> None:
        super().__init__(parent)
        self.library_path = library
        self._worker = Worker(self)
        self._cases: dict[Mode, _OpenCase] = {
            "own": _OpenCase(CaseState("own"), lambda: Case(borrowed=WriterLibrary(library))),
            "demo": _OpenCase(CaseState("demo"), lambda: Case(borrowed=demo_library())),
        }
        self._current = self._cases["own"]
        self._writing: Job | None = None
        self._looking: Job | None = None
        self._looked_at: tuple[object, Choice] = None, (None, None)

    @property
    def state(self) -> CaseState:
        return self._current.state

    @property
    def states(self) -> dict[Mode, CaseState]:
        return {mode: each.state for mode, each in self._cases.items()}

    @property
    def idle(self) -> bool:
        return self._worker.idle

    def run(
        self,
        work: Callable[[Case], Result],
        on_done: Callable[[Result], object],
        must_finish: bool = False,
        on_error: Callable[[], object] = lambda: None,
        target: _OpenCase | None = None,
        needs_models: bool = True,
    ) -> Job:
        opened = target or self._current

        def with_case(job: Job) -> Result:
            if needs_models:
                _load_models()
            opened.case.library.check_cancelled = job.check_cancelled
            return work(opened.case)

        def done(result: Result) -> None:
            on_done(result)
            self._update()

        def failed(error: Exception) -> None:
            self.failed.emit(explain(error))
            on_error()

        return self._worker.start(with_case, done, failed, must_finish=must_finish)

    def _warn(self, messages: Sequence[str]) -> None:
        for message in messages:
            self.failed.emit(message)

    def _update(self) -> None:
        """Starts whatever the state now calls for."""
        self._look()
        self._check_next()
        self.changed.emit()

    # Which case is open.

    def switch(self, mode: Mode) -> None:
        if self._cases[mode] is not self._current:
            self.finish_writing()
            self._current = self._cases[mode]
        self.reload()
        self._update()

    def _open(self, make: Callable[[], Case], then: Callable[[], object] = lambda: None) -> None:
        """If it fails, the open case stays. Stored findings show at once, before the models load."""
        opening = _OpenCase(CaseState("case"), make)

        def read(case: Case) -> CaseState:
            exhibits, facts = case.exhibits(), case.facts()
            left_on = [each.number for each in exhibits if str(each.number) == facts.get(SHOWN_EXHIBIT)]
            number = next(iter(left_on + [each.number for each in exhibits]), None)
            chosen = facts.get(SHOWN_WRITER) or None
            return CaseState(
                "case", case.path, case.details(), None, exhibits, None, number, not exhibits, chosen
            )

        def done(state: CaseState) -> None:
            earlier, opening.state, self._cases["case"] = self._cases.get("case"), state, opening
            self.switch("case")
            if earlier:
                self._close(earlier)
            if state.path:
                self.opened.emit(state.path)
            then()

        self.run(read, done, True, opening.close, opening, needs_models=False)

    def open_case(self, path: Path) -> None:
        self._open(partial(Case, path))

    def new_case(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        self._open(partial(Case.create, path), then)

    def save_case_as(self, path: Path, with_library: bool) -> None:
        self.finish_writing()
        source = self._current

        def copy() -> Case:
            source.case.library.check_cancelled = lambda: None
            source.case.save_copy(path, with_library)
            return Case(path)

        def saved() -> None:
            source.state.exported.update(file.sha256 for each in source.state.exhibits for file in each.files)
            self.saved.emit(f"Saved {path}. From now on, each change is saved as you make it.")

        self._open(copy, saved)

    def compare_files(self, known: Sequence[Path], questioned: Sequence[Path]) -> None:
        """In a case that lives in memory, so that no one is enrolled in the user's library."""

        def make() -> Case:
            originals = [[Original.read(path) for path in paths] for paths in (known, questioned)]
            case = Case()
            _load_models()
            case.enrol(KNOWN_WRITER, originals[0])
            case.add_exhibit(originals[1])
            return case

        self._open(make)

    def _close(self, closing: _OpenCase) -> None:
        self.run(lambda _: closing.close(), lambda _: None, True, target=closing, needs_models=False)

    def close_case(self) -> None:
        self.switch("own")
        self._close(self._cases.pop("case"))

    def reload(self) -> None:
        opened, state = self._current, self.state

        def loaded(found: tuple[list[Writer], str]) -> None:
            state.writers, state.basis = found
            opened.checking = False
            state.chosen = state.chosen if state.writer(state.chosen) else None

        self.run(lambda case: (case.library.writers(), case.basis()), loaded)

    def change(
        self,
        work: Callable[[Case], str | None],
        then: Callable[[], object] = lambda: None,
        on_error: Callable[[], object] = lambda: None,
    ) -> Job:
        """Work that stores something. It finishes even if the window closes, and may return a notice."""
        state = self.state

        def and_read(case: Case) -> tuple[str | None, Details, list[Exhibit], list[Writer], str]:
            return work(case), case.details(), case.exhibits(), case.library.writers(), case.basis()

        def done(found: tuple[str | None, Details, list[Exhibit], list[Writer], str]) -> None:
            notice, state.details, state.exhibits, state.writers, state.basis = found
            state.chosen = state.chosen if state.writer(state.chosen) else None
            if state.exhibit is None and not state.writing:
                state.number = state.exhibits[-1].number if state.exhibits else None
                state.writing = not (state.exhibits or state.chosen)
            if notice:
                self.saved.emit(notice)
            then()

        return self.run(and_read, done, True, on_error)

    def _check_next(self) -> None:
        """One at a time, so that what the user asks for meanwhile needn't wait for them all."""
        opened, state = self._current, self.state
        if opened.checking or state.basis is None or not (waiting := state.unchecked):
            return

        def check(case: Case) -> Exhibit | None:
            return (
                case.check(waiting[0], logged=waiting[0] != opened.draft)
                if case.exhibits(waiting[0])
                else None
            )

        def checked(exhibit: Exhibit | None) -> None:
            opened.checking = False
            if exhibit and exhibit.finding:
                state.put(exhibit)
                state.basis = exhibit.finding.basis

        opened.checking = True  # after a failure it stays so until the next reload, or the error would repeat
        self.run(check, checked)

    # Exhibits.

    def add_exhibits(self, groups: Sequence[Sequence[Path]]) -> None:
        """An exhibit for each group of files. A bad file is named, and costs no other exhibit."""
        numbers: list[int] = []
        errors: list[str] = []

        def add(case: Case) -> None:
            for paths in groups:
                try:
                    numbers.append(case.add_exhibit([Original.read(path) for path in paths]))
                except DocumentError as error:
                    errors.append(str(error))

        self._add(add, numbers, errors)

    def add_ink(self, read: Callable[[], Sequence[Sample]], label: str) -> None:
        numbers: list[int] = []
        self._add(
            lambda case: numbers.append(
                case.add_exhibit([Original.of(read(), f"{label}.inkml", False)], label)
            ),
            numbers,
            [],
        )

    def _add(self, add: Callable[[Case], None], numbers: list[int], errors: list[str]) -> None:
        state = self.state

        def added() -> None:
            self._warn(errors)
            if numbers and state is self.state:
                self.show(numbers[0])

        self.change(add, added)

    def start_writing(self) -> None:
        self.finish_writing()
        state = self.state
        state.writing, state.number, state.chosen = True, None, None
        self._update()

    def write(self, sample: Sample | None) -> None:
        """The ink on the pad is an exhibit from its first stroke, and is stored again after each."""
        opened, state = self._current, self.state

        def store(case: Case) -> list[Exhibit]:
            original = Original.of([sample], PAD_FILE) if sample else None
            if original and opened.draft:
                case.rewrite_exhibit(opened.draft, original)
            elif original:
                opened.draft = case.add_exhibit([original], PAD_LABEL)
            elif opened.draft:
                case.remove_exhibit(opened.draft)
                opened.draft = None
            return case.exhibits(opened.draft) if opened.draft else []

        def stored(found: tuple[list[Exhibit], list[Exhibit]]) -> None:
            draft, state.exhibits = found
            if state.writing and job is self._writing:
                state.number = draft[0].number if draft else None

        if self._writing:
            self._writing.cancel()
        job = self._writing = self.run(lambda case: (store(case), case.exhibits()), stored, must_finish=True)

    def finish_writing(self) -> None:
        opened, state = self._current, self.state
        if self._writing is None:
            return
        self._writing, state.writing = None, False

        def seal(case: Case) -> None:
            number, opened.draft = opened.draft, None
            if number:
                case.finish_exhibit(number)

        self.change(seal)
        self.left_pad.emit()

    # What is on show.

    def show(self, number: int | None, writer: str | None = None) -> None:
        """An exhibit, beside a writer or else its best candidate."""
        self.finish_writing()
        state = self.state
        state.number, state.chosen, state.choice, state.writing = number, writer, (None, None), False

        def remember(case: Case) -> None:
            with suppress(InkShieldError):  # a case on a read-only disk can still be looked at
                case.remember(**{SHOWN_EXHIBIT: str(number), SHOWN_WRITER: writer or ""})

        self.run(remember, lambda _: None, must_finish=True, needs_models=False)
        self._update()

    def choose(self, choice: Choice) -> None:
        self.state.choice = choice
        self._update()

    def _look(self) -> None:
        state = self.state
        exhibit, name, result, candidate = state.exhibit, state.shown, state.result, state.candidate
        subject = self._current, exhibit and (exhibit.number, exhibit.files), name, candidate, state.basis
        if state.basis is None or (subject, state.choice) == self._looked_at:
            return
        if subject != self._looked_at[0]:
            state.choice, state.view, state.specimens, state.band = (None, None), SideBySide(), (), None
        self._looked_at, choice = (subject, state.choice), state.choice

        def load(case: Case) -> tuple[SideBySide, list[Specimen], Band | None]:
            specimens = case.library.specimens(name) if name and case.library.has_writer(name) else []
            questioned = case.samples(exhibit.number) if exhibit else []
            band = None
            if result and candidate and candidate.kind == "text":
                band = case.library.model.calibration.band(result.letters, candidate.letters)
            return (
                side_by_side(questioned, compared_ink(specimens, result, candidate), candidate, choice),
                specimens,
                band,
            )

        def loaded(found: tuple[SideBySide, list[Specimen], Band | None]) -> None:
            state.view, state.specimens, state.band = found

        if self._looking:
            self._looking.cancel()
        self._looking = self.run(load, loaded)

    # Writers.

    def enrol(
        self,
        name: str,
        sample: Sample,
        kind: Kind,
        then: Callable[[], object],
        on_error: Callable[[], object],
    ) -> None:
        def work(case: Case) -> str | None:
            case.enrol(name, [Original.of([sample], PAD_FILE)], kind)
            return case.library.odd_warning(name)

        self.change(work, then, on_error)

    def enrol_files(self, name: str, paths: Sequence[Path]) -> None:
        warnings: list[str] = []

        def work(case: Case) -> str:
            added = case.enrol(name, [Original.read(path) for path in paths])
            warnings.extend(filter(None, [case.library.odd_warning(name)]))
            return f"New samples of {name}: {added}"

        self.change(work, partial(self._warn, warnings))

    def shut_down(self) -> None:
        self.finish_writing()
        self._worker.shut_down()
        for opened in self._cases.values():
            opened.close()
