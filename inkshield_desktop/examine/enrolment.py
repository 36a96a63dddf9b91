"""Taking specimens: a line to copy or a place to sign, and a meter of the ink so far."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtWidgets import QFrame, QPlainTextEdit

from inkshield.ink.sample import Sample
from inkshield.writers.evidence import ENOUGH_SIGNATURES, ENOUGH_TO_ENROL
from inkshield_desktop.examine.full_screen import FullScreenPad
from inkshield_desktop.examine.pad import Pad
from inkshield_desktop.examine.session import ExamineSession
from inkshield_desktop.widgets.basics import STRETCH, bar, button, column, combo, label, row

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
SPECIMENS = ("Our lines of text", "My own text", "Signatures")
OUR_LINES, OWN_TEXT, SIGNATURES = range(3)


class Enrolment(QFrame):
    def __init__(self, session: ExamineSession, pad: Pad) -> None:
        super().__init__()
        self._session, self._pad = session, pad
        self.name: str | None = None  # who is being enrolled
        self._tool = ""
        self._storing = False
        self._taken = 0  # of the examiner's own lines
        self.setProperty("role", "card")
        self.specimen = combo("What to write", SPECIMENS)
        self.own_text = QPlainTextEdit(
            placeholderText="What to copy, a line for each specimen", tabChangesFocus=True
        )
        self.own_text.setFixedHeight(64)
        self._title, self.prompt, self.progress = (
            label(role="muted"),
            label(role="title"),
            label(role="muted", wrap=False),
        )
        self.meter = bar()
        self.add = button("", self._store, "primary")
        self.done = button("Done", self.finish)
        self.screen_pad = FullScreenPad(self, pad, self._store)
        self.full_screen = button("Full screen", self.screen_pad.enter)
        head = row(self._title, self.specimen)
        foot = row(
            column(self.progress, self.meter, spacing=3), STRETCH, self.full_screen, self.done, self.add
        )
        head.setStretch(0, 1)
        foot.setStretch(0, 3)
        self.setLayout(column(head, self.own_text, self.prompt, foot, margin=12))
        for signal in (
            session.changed,
            pad.changed,
            self.specimen.currentIndexChanged,
            self.own_text.textChanged,
        ):
            signal.connect(self._refresh)
        self.hide()

    @property
    def _signing(self) -> bool:
        return self.specimen.currentIndex() == SIGNATURES

    def begin(self, name: str) -> None:
        self._session.start_writing()
        self.name, self._tool, self._taken = name, "", 0
        self._pad.clear(undoable=False)

    def finish(self) -> None:
        """Stores what is still on the pad, then leaves."""
        if self._pad.has_ink:
            self._store(finish=True)
        elif self.name:
            self.name = None
            if exhibits := self._session.state.exhibits:
                self._session.show(exhibits[-1].number)
            self._session.changed.emit()

    def pending(self) -> Sample | None:
        text = "" if self._signing else self.prompt.text()
        return self._pad.sample(text) if self.name and not self._storing else None

    def _store(self, finish: bool = False) -> None:
        def stored() -> None:
            self._storing = False
            self._taken += self.specimen.currentIndex() == OWN_TEXT
            self._pad.clear(undoable=False)
            if finish:
                self.finish()

        if self.name and (sample := self.pending()):
            self._storing, self._tool = True, sample.tool
            self.screen_pad.note.clear()
            self._session.enrol(
                self.name, sample, "signature" if self._signing else "text", stored, self._stored_nothing
            )
            self._refresh()

    def _stored_nothing(self) -> None:
        self._storing = False
        self.screen_pad.note.setText("That could not be stored. Clear it and try again, or ask for help.")
        self._refresh()

    def _prompt(self, samples: int) -> str:
        if self._signing:
            return "Sign here"
        if self.specimen.currentIndex() == OUR_LINES:
            return PROMPTS[samples % len(PROMPTS)]
        lines = [line.strip() for line in self.own_text.toPlainText().splitlines() if line.strip()]
        return lines[self._taken % len(lines)] if lines else ""

    def _refresh(self) -> None:
        self.setVisible(self.name is not None)
        self._pad.setEnabled(not self._storing)  # ink written now would be wiped with the stored line
        if self.name is None:
            return
        writer, signing = self._session.state.writer(self.name), self._signing
        amounts: Mapping[str, float] = (writer.signatures if signing else writer.letters) if writer else {}
        amount = round(amounts.get(self._tool, max(amounts.values(), default=0)))
        enough, unit = (ENOUGH_SIGNATURES, "signatures") if signing else (ENOUGH_TO_ENROL, "letters")
        how = (
            "Sign as you usually do, once."
            if signing
            else "Copy this line in your everyday hand, at your usual pace."
        )
        self._title.setText(f"Enrolling {self.name}. {how}")
        self.own_text.setVisible(self.specimen.currentIndex() == OWN_TEXT)
        self.prompt.setText(self._prompt(writer.samples if writer else 0))
        self.meter.setRange(0, enough)
        self.meter.setValue(min(amount, enough))
        self.progress.setText(
            "Enough ink. More on another day helps most."
            if amount >= enough
            else f"{amount} of about {enough} {unit}"
        )
        self.add.setText("Add this signature" if signing else "Add this line")
        self.add.setEnabled(self._pad.has_ink and not self._storing)
        self._pad.placeholder = "" if signing else "Write the line here"
        self._pad.update()
        self.screen_pad.show_task(how, self.prompt.text(), self.add.isEnabled())
