"""Every exhibit with its own result."""

from __future__ import annotations

from inkshield.cases.exhibits import Exhibit
from inkshield_desktop.examine.session import ExamineSession
from inkshield_desktop.examine.text_table import TextTable


class ExhibitTable(TextTable):
    def __init__(self, session: ExamineSession) -> None:
        super().__init__("Exhibits", {"No.": 50, "Exhibit": 150, "Ink": 85, "Result": 150, "Evidence": 200})
        self._session = session
        self.chosen.connect(self._show)
        session.changed.connect(self._refresh)

    def _show(self) -> None:
        for row in self.selected:
            self._session.show(self._session.state.exhibits[row].number)

    def _row(self, exhibit: Exhibit) -> tuple[str, ...]:
        if (result := self._session.state.result_of(exhibit)) is None:
            return exhibit.code, exhibit.label, "", "Checking…", ""
        ink = "signature" if result.kind == "signature" else f"{result.letters:.0f} letters"
        best, evidence = result.best, result.reason
        if best and not (best.different or result.odd):
            evidence = f"{best.name}: {best.ratio}, {best.brief.removesuffix(' for')}"
        return exhibit.code, exhibit.label, ink, result.headline, evidence

    def _refresh(self) -> None:
        state = self._session.state
        current = next((row for row, each in enumerate(state.exhibits) if each.number == state.number), -1)
        self.show_rows([self._row(exhibit) for exhibit in state.exhibits], current)
