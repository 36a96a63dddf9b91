"""Lists one writer's samples, to look at, move, reclassify or remove."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QDialog, QInputDialog, QPushButton, QWidget

from inkshield.ink.layout import lay_out
from inkshield.writers.evidence import Kind, counted
from inkshield.writers.library import Specimen
from inkshield_desktop.examine.forms import Button, Form, buttons
from inkshield_desktop.examine.ink_view import InkView
from inkshield_desktop.examine.session import ExamineSession
from inkshield_desktop.examine.text_table import TextTable
from inkshield_desktop.widgets.basics import STRETCH, button, column, frame, label, row

COLUMNS = {"No.": 44, "Kind": 170, "Text": 130, "File": 150, "Written": 150, "Device": 150, "SHA-256": 110}


def _row(number: int, specimen: Specimen) -> tuple[str, ...]:
    sample = specimen.sample
    kind = specimen.kind + ", unlike the rest" * specimen.odd
    written = sample.written.replace("T", " ") or "not recorded"
    return (
        str(number),
        kind,
        sample.text,
        sample.source,
        written,
        f"{sample.tool} {sample.device}",
        sample.sha256,
    )


class SamplesDialog(QDialog):
    def __init__(self, parent: QWidget, session: ExamineSession, name: str) -> None:
        super().__init__(parent)
        self._session, self._name = session, name
        self._specimens: Sequence[Specimen] = ()
        self.setWindowTitle("Samples")
        self.table, self.view = TextTable("Samples", COLUMNS, several=True), InkView("The chosen samples")
        self.view.placeholder = "Choose a sample"
        self.commands: dict[str, QPushButton] = {
            "move": button("Move to…", self._move),
            "text": button("Treat as text", partial(self._set_kind, "text")),
            "signature": button("Treat as a signature", partial(self._set_kind, "signature")),
            "remove": button("Remove…", self._remove),
        }
        for command in self.commands.values():
            command.setAutoDefault(False)
        foot = row(*self.commands.values(), STRETCH, buttons(self, Button.Close))
        layout = column(
            label(f"Samples of {name}", "heading"),
            self.table,
            frame(column(self.view), "card"),
            foot,
            margin=12,
        )
        layout.setStretch(1, 3)
        layout.setStretch(2, 2)
        self.setLayout(layout)
        self.resize(960, 600)
        self.table.chosen.connect(self._preview)
        self._reload()
        self._preview()

    def _reload(self) -> None:
        name = self._name
        self._session.run(
            lambda case: case.library.specimens(name) if case.library.has_writer(name) else [], self._list
        )

    def _list(self, specimens: Sequence[Specimen]) -> None:
        self._specimens = specimens
        odd = [index for index, each in enumerate(specimens) if each.odd] or [0]
        self.table.show_rows([_row(*each) for each in enumerate(specimens, 1)], odd[0] if specimens else -1)
        self._preview()

    def _hashes(self) -> list[str]:
        return [self._specimens[index].sample.sha256 for index in self.table.selected]

    def _preview(self) -> None:
        samples = [self._specimens[index].sample for index in self.table.selected]
        for command in self.commands.values():
            command.setEnabled(bool(samples) and self._session.state.mode != "demo")
        self.view.fit()
        self._session.run(
            lambda _: lay_out(samples) if samples else None, lambda ink: self.view.show_inks((ink, "warn"))
        )

    def _set_kind(self, kind: Kind) -> None:
        name, hashes = self._name, self._hashes()
        self._session.change(lambda case: case.set_kind(name, hashes, kind), self._reload)

    def _move(self) -> None:
        name, hashes = self._name, self._hashes()
        others = [writer.name for writer in self._session.state.writers or [] if writer.name != name]
        to, accepted = QInputDialog.getItem(
            self, "InkShield", "The writer who gets them, or a new name:", others
        )
        if accepted:
            self._session.change(lambda case: case.move_samples(name, hashes, to), self._reload)

    def _remove(self) -> None:
        name, hashes = self._name, self._hashes()
        about = f"Erase {counted(len(hashes), 'sample')} of {name}? This can't be undone."
        texts = {"reason": ""} if self._session.state.mode == "case" else {}  # for the log
        if answers := Form(self, "Remove samples", about, texts).ask():
            self._session.change(
                lambda case: case.remove_samples(name, hashes, answers[0].get("reason", "")), self._reload
            )
