"""The commands on cases and exhibits, with their dialogs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from inkshield.cases.case import Case
from inkshield.cases.exhibits import Details
from inkshield.cases.schema import SUFFIX
from inkshield.ink.files import SUFFIXES, write_ink
from inkshield.writers.evidence import counted
from inkshield_desktop.examine.forms import Form, show_log
from inkshield_desktop.examine.session import ExamineSession
from inkshield_desktop.examine.state import CaseState
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.widgets.basics import action
from inkshield_desktop.widgets.dialogs import Answer, FileDialogs, ask

RECENT = "examine/recent"
EXAMINER = "examine/examiner"


class CaseCommands:
    def __init__(self, parent: QWidget, session: ExamineSession, preferences: Preferences) -> None:
        self._parent, self._session, self._preferences = parent, session, preferences
        self._files = FileDialogs(parent, preferences)
        keys, command = QKeySequence.StandardKey, partial(action, parent)
        self.actions = {
            "new_case": command("&New case…", self._new, "Ctrl+Shift+N"),
            "open_case": command("&Open a case…", self._open, "Ctrl+Shift+O"),
            "save_case": command("&Save the case", self._save, keys.Save),
            "save_case_as": command("Save the case &as…", self._save_as, "Ctrl+Shift+S"),
            "close_case": command("&Close the case", self._close, "Ctrl+W"),
            "details": command("&Details and notes…", self._edit_details, "Ctrl+I", "Details…"),
            "log": command("&Log…", lambda: session.run(Case.log, partial(show_log, parent))),
            "report": command("Case &report…", self._report, "Ctrl+R"),
            "compare": command("Com&pare two sets of ink…", self._compare),
            "open": command("&Add pen files…", self._add_each, keys.Open, "Add files…"),
            "open_together": command("Add files as &one exhibit…", self._add_together),
            "edit_exhibit": command("&Exhibit's details…", self._edit_exhibit),
            "save_ink": command("Save the exhibit's &ink…", self._save_ink, "Ctrl+E"),
            "save_originals": command("Save the exhibit's original &files…", self._save_originals),
            "remove_exhibit": command("Re&move the exhibit…", self._remove_exhibit),
        }
        self.recent = QMenu("Recen&t cases", parent)
        self.recent.aboutToShow.connect(self._list_recent)
        session.opened.connect(lambda path: preferences.remember(path, RECENT))

    def may_discard(self, states: Iterable[CaseState | None]) -> bool:
        """Asks first, since whoever wrote on the pad may not be there to write it again."""
        if not (count := sum(len(state.unsaved) for state in states if state)):
            return True
        question = f"{counted(count, 'exhibit')} from the pad will be lost. To keep such ink, save the case."
        return ask(self._parent, question, Answer.Discard | Answer.Cancel, Answer.Cancel) == Answer.Discard

    def _may_replace_case(self) -> bool:
        return self.may_discard([self._session.states.get("case")])

    def _list_recent(self) -> None:
        self.recent.clear()
        paths = self._preferences.recent(RECENT)
        for path in paths:
            self.recent.addAction(
                action(self.recent, path.name.replace("&", "&&"), partial(self.open_case, path))
            )
        self.recent.addSeparator()
        self.recent.addAction(
            clear := action(self.recent, "&Clear this list", lambda: self._preferences.set(RECENT, []))
        )
        clear.setEnabled(bool(paths))

    def open_case(self, path: Path) -> None:
        if self._may_replace_case():
            self._session.open_case(path)

    def _open(self) -> None:
        if path := self._files.open_file("Open a case", "InkShield cases", [SUFFIX]):
            self.open_case(path)

    def _new(self) -> None:
        if self._may_replace_case() and (path := self._files.save_file("New case", f"Case{SUFFIX}")):
            self._session.new_case(path, self.actions["details"].trigger)

    def _close(self) -> None:
        if self._may_replace_case():
            self._session.close_case()

    def _save(self) -> None:
        if path := self._session.state.path:
            self._session.change(lambda _: f"{path.name} is saved, as it is after every change.")
        else:
            self._save_as()

    def _save_as(self) -> None:
        state, answer = self._session.state, Answer.No
        if state.mode != "case" and not self._may_replace_case():
            return
        if not (path := self._files.save_file("Save the case", f"Case{SUFFIX}")):
            return
        if state.mode != "case" and state.writers:
            question = f"A case has its own writers. Copy in these {len(state.writers):,}?"
            answer = ask(self._parent, question, Answer.Yes | Answer.No | Answer.Cancel, Answer.No)
        if answer != Answer.Cancel:
            self._session.save_case_as(path, answer == Answer.Yes)

    def _pen_files(self, title: str) -> list[Path]:
        return self._files.open_files(title, "Pen files", SUFFIXES)

    def _compare(self) -> None:
        known = self._pen_files("The known ink") if self._may_replace_case() else []
        if known and (questioned := self._pen_files("The questioned ink")):
            self._session.compare_files(known, questioned)

    def _add_each(self) -> None:
        if paths := self._pen_files("Add pen files, each as an exhibit"):
            self._session.add_exhibits([[path] for path in paths])

    def _add_together(self) -> None:
        if paths := self._pen_files("Add pen files by one writer, as one exhibit"):
            self._session.add_exhibits([paths])

    def _details(self) -> dict[str, str]:
        details = self._session.state.details
        return vars(details) | {"examiner": details.examiner or self._preferences.get(EXAMINER, "")}

    def _keep_details(self, texts: dict[str, str]) -> None:
        self._preferences.set(EXAMINER, texts["examiner"])
        self._session.change(lambda case: case.set_details(Details(**texts)))

    def _edit_details(self) -> None:
        if answers := Form(self._parent, "Case details", "The report states these.", self._details()).ask():
            self._keep_details(answers[0])

    def _edit_exhibit(self) -> None:
        if not (exhibit := self._session.state.exhibit):
            return
        about = "\n".join(f"{file.name}\nSHA-256 {file.sha256}" for file in exhibit.files[:5])
        texts = {key: getattr(exhibit, key) for key in ("label", "submitted_by", "received", "notes")}
        if answers := Form(self._parent, f"Exhibit {exhibit.code}", about, texts).ask():
            edited = replace(exhibit, **answers[0])  # type: ignore[arg-type]
            self._session.change(lambda case: case.edit_exhibit(edited))

    def _remove_exhibit(self) -> None:
        if not (exhibit := self._session.state.exhibit):
            return
        question = (
            f"Remove {exhibit.code}, {exhibit.label}? This can't be undone, and the log keeps its hash."
        )
        if ask(self._parent, question, Answer.Yes | Answer.Cancel, Answer.Cancel) == Answer.Yes:
            self._session.finish_writing()
            self._session.change(lambda case: case.remove_exhibit(exhibit.number))

    def _save_ink(self) -> None:
        state = self._session.state
        if not (
            (exhibit := state.exhibit)
            and (path := self._files.save_file("Save the ink", f"{exhibit.code}.inkml"))
        ):
            return

        def save(case: Case) -> str:
            write_ink(path, case.samples(exhibit.number))
            return f"Saved {path}"

        self._session.change(save, lambda: state.exported.update(file.sha256 for file in exhibit.files))

    def _save_originals(self) -> None:
        if (exhibit := self._session.state.exhibit) and (
            folder := self._files.folder("Save the originals in", "save")
        ):
            self._session.change(
                lambda case: f"Saved {', '.join(map(str, case.save_originals(exhibit.number, folder)))}"
            )

    def _report(self) -> None:
        state = self._session.state
        exhibit, shown = state.exhibit, state.shown
        scopes: dict[str, list[int] | None] = {"All": None} if state.mode == "case" else {}
        writers: dict[str, str | None] = (
            {"The best supported, for each exhibit": None} if state.mode == "case" else {}
        )
        if exhibit:
            scopes[f"{exhibit.code} alone"] = [exhibit.number]
        if shown:
            writers[shown] = shown
        if state.mode == "case":
            writers |= {writer.name: writer.name for writer in state.writers or []}
        about = "The report gives each exhibit a ratio: the writer in question against someone else."
        form = Form(
            self._parent,
            "Case report",
            about,
            self._details(),
            {"exhibits": list(scopes), "writer": list(writers)},
        )
        if not (answers := form.ask()):
            return
        self._session.finish_writing()
        self._keep_details(answers[0])
        numbers, writer = (
            list(scopes.values())[answers[1]["exhibits"]],
            list(writers.values())[answers[1]["writer"]],
        )
        if path := self._files.save_file("Save the report", "Case report.pdf"):
            self.save_report(path, numbers, writer)

    def save_report(self, path: Path, numbers: list[int] | None = None, writer: str | None = None) -> None:
        def save(case: Case) -> str:
            # These bring in SciPy, which is slow to load.
            from inkshield.cases.report.building import build_report
            from inkshield_desktop.examine.report import write_report

            write_report(path, build_report(case, numbers, writer), case.library.check_cancelled)
            case.note_report(path)
            return f"Saved {path}"

        self._session.change(save)
