"""The commands on writers, with their dialogs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from inkshield.cases.case import Case
from inkshield.errors import InkShieldError
from inkshield.ink.files import SUFFIXES
from inkshield.writers.library import WriterLibrary, open_to_read, tidy_name
from inkshield_desktop.examine.forms import Form
from inkshield_desktop.examine.samples_dialog import SamplesDialog
from inkshield_desktop.examine.session import ExamineSession
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.widgets.basics import action
from inkshield_desktop.widgets.dialogs import Answer, FileDialogs, ask, ask_text


class WriterCommands:
    def __init__(
        self,
        parent: QWidget,
        session: ExamineSession,
        preferences: Preferences,
        take_specimens: Callable[[str], None],
    ) -> None:
        self._parent, self._session, self._files = parent, session, FileDialogs(parent, preferences)
        self.samples: SamplesDialog | None = None
        command = partial(action, parent)
        self.actions = {
            "enrol": command(
                "&Enrol a writer…", partial(self._with_name, take_specimens), QKeySequence.StandardKey.New
            ),
            "enrol_files": command("Enrol from &files…", partial(self._with_name, self._enrol_files)),
            "borrow": command("&Copy one of my writers…", self._borrow),
            "samples": command("&Samples…", partial(self._with_shown, self._show_samples), "F4"),
            "add": command("&Add more ink", partial(self._with_shown, take_specimens)),
            "add_files": command("Add ink from f&iles…", partial(self._with_shown, self._enrol_files)),
            "rename": command("Re&name…", partial(self._with_shown, self._rename), "F2"),
            "remove": command("&Remove…", partial(self._with_shown, self._remove)),
            "import": command("I&mport a library…", self._import),
            "export": command("E&xport these writers…", self._export),
        }

    def _with_shown(self, then: Callable[[str], None]) -> None:
        if name := self._session.state.shown:
            then(name)

    def _confirm(self, question: str) -> bool:
        return ask(self._parent, question, Answer.Yes | Answer.Cancel, Answer.Cancel) == Answer.Yes

    def _with_name(self, then: Callable[[str], None]) -> None:
        if (typed := ask_text(self._parent, "The writer's name or code:")) is None:
            return
        try:
            name = tidy_name(typed)
        except InkShieldError as error:
            self._session.failed.emit(str(error))
            return
        if not self._session.state.writer(name) or self._confirm(
            f"{name} is already enrolled. Is this the same person?"
        ):
            then(name)

    def _enrol_files(self, name: str) -> None:
        if paths := self._files.open_files(f"Pen files by {name}", "Pen files", SUFFIXES):
            self._session.enrol_files(name, paths)

    def _show_samples(self, name: str) -> None:
        if self.samples:
            self.samples.deleteLater()
        self.samples = SamplesDialog(self._parent, self._session, name)
        self.samples.open()

    def _rename(self, name: str) -> None:
        if (new_name := ask_text(self._parent, "The new name:", name)) is not None:
            self._session.change(lambda case: case.rename(name, new_name))

    def _remove(self, name: str) -> None:
        def remove(case: Case) -> str:
            case.remove_writer(name)
            return f"{name} and their ink are erased."

        logged = " The case's log keeps the name." * (self._session.state.mode == "case")
        if self._confirm(f"Erase {name} and all their ink? This can't be undone.{logged}"):
            self._session.change(remove)

    def _borrow(self) -> None:
        session = self._session

        def names(_: Case) -> list[str]:
            with WriterLibrary(session.library_path) as library:
                return [writer.name for writer in library.writers()]

        def copy(name: str, case: Case) -> str:
            with WriterLibrary(session.library_path) as library:
                return f"New samples of {name}: {case.add_writers(library, 'a library', [name])}"

        def choose(found: list[str]) -> None:
            about = "The case gets its own copy of this writer's ink."
            if not found:
                session.failed.emit("No one is enrolled under My writers.")
            elif answers := Form(self._parent, "Copy a writer", about, {}, {"name": found}).ask():
                session.change(partial(copy, found[answers[1]["name"]]))

        session.run(names, choose)

    def import_from(self, path: Path) -> None:
        def work(case: Case) -> str:
            with open_to_read(path) as library:
                return f"New samples from {path.name}: {case.add_writers(library, path.name)}"

        self._session.change(work)

    def _import(self) -> None:
        for path in self._files.open_files("Import a library", "InkShield libraries", [".sqlite"]):
            self.import_from(path)

    def _export(self) -> None:
        def work(path: Path, case: Case) -> str:
            case.library.export_to(path)
            return f"Saved {path}"

        if path := self._files.save_file("Export the writers", "writers.sqlite"):
            self._session.change(partial(work, path))
