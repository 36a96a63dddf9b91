"""Guided enrolment: a line to copy, and a meter of the ink so far."""

from __future__ import annotations

from PySide6.QtWidgets import QFrame

from inkshield.ink.sample import Sample
from inkshield.writers.evidence import ENOUGH_TO_ENROL
from inkshield_desktop.examine.desk import Desk
from inkshield_desktop.examine.pad import Pad
from inkshield_desktop.widgets.basics import STRETCH, bar, button, column, label, row

# Between them, every letter and digit, and the commonest capitals.
PROMPTS = (
    "The old ferry leaves Jersey at six",
    "We packed a dozen quinces for Max",
    "Bring the heavy blue jug on Friday",
    "Room 407 is booked from 9 to 12",
    "A quiet fox was hiding by the gate",
    "Please call Vicky before you go",
    "Send 365 copies to 8 Market Lane",
    "Nobody knew why the lights dimmed",
)


class Enrolment(QFrame):
    def __init__(self, desk: Desk, pad: Pad) -> None:
        super().__init__()
        self._desk, self._pad = desk, pad
        self.name: str | None = None  # who is being enrolled
        self._tool = ""
        self._storing = False
        self.setProperty("role", "card")
        self._title, self.prompt, self.progress = (
            label(role="muted"),
            label(role="title"),
            label(role="muted", wrap=False),
        )
        self.meter = bar()
        self.meter.setRange(0, ENOUGH_TO_ENROL)
        self.add = button("Add this line", self._store, "primary")
        self.done = button("Done", self.finish)
        foot = row(column(self.progress, self.meter, spacing=3), STRETCH, self.done, self.add)
        foot.setStretch(0, 3)
        self.setLayout(column(self._title, self.prompt, foot, margin=12))
        desk.changed.connect(self._refresh)
        desk.failed.connect(self._stored_nothing)
        pad.changed.connect(self._refresh)
        self.hide()

    def begin(self, name: str) -> None:
        self.name, self._tool = name, ""
        self._pad.clear(undoable=False)
        self._desk.ask(())

    def finish(self) -> None:
        """Stores a line that is still on the pad, then leaves."""
        if self._pad.has_ink:
            self._store(finish=True)
        else:
            self.name = None
            self._desk.changed.emit()

    def pending(self) -> Sample | None:
        return self._pad.sample(self.prompt.text()) if self.name and not self._storing else None

    def _store(self, finish: bool = False) -> None:
        def stored() -> None:
            self._storing = False
            self._pad.clear(undoable=False)
            if finish:
                self.finish()

        if self.name and (sample := self.pending()):
            self._storing, self._tool = True, sample.tool
            self._desk.enrol(self.name, sample, stored)
            self._refresh()

    def _stored_nothing(self) -> None:
        self._storing = False
        self._refresh()

    def _refresh(self) -> None:
        self.setVisible(self.name is not None)
        self._pad.setEnabled(not self._storing)  # ink written now would be wiped with the stored line
        if self.name is None:
            return
        writer = next(
            (w for w in self._desk.writers or [] if w.name.casefold() == self.name.casefold()), None
        )
        letters = (
            round(writer.letters.get(self._tool, max(writer.letters.values(), default=0))) if writer else 0
        )
        self._title.setText(
            f"Enrolling {self.name}. Copy this line in your everyday hand, at your usual pace:"
        )
        self.prompt.setText(PROMPTS[(writer.samples if writer else 0) % len(PROMPTS)])
        self.meter.setValue(min(letters, ENOUGH_TO_ENROL))
        enough = "Enough ink. More on another day helps most."
        self.progress.setText(
            enough if letters >= ENOUGH_TO_ENROL else f"Ink: {letters} of about {ENOUGH_TO_ENROL} letters"
        )
        self.add.setEnabled(self._pad.has_ink and not self._storing)
