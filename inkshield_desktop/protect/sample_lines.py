"""Keeps the line under each purpose in step with the page on show."""

from __future__ import annotations

from PySide6.QtCore import QTimer

from inkshield_desktop.jobs import Job
from inkshield_desktop.protect import tasks
from inkshield_desktop.protect.options import PURPOSES, Options
from inkshield_desktop.protect.page_on_show import PageOnShow
from inkshield_desktop.protect.session import ProtectSession

DELAY_MS = 300  # whoever leafs through pages doesn't wait for lines


class SampleLines(QTimer):
    def __init__(self, session: ProtectSession, shown: PageOnShow, options: Options) -> None:
        super().__init__(session, singleShot=True, interval=DELAY_MS)
        self._session, self._shown, self._options = session, shown, options
        self._key: object = None
        self._job: Job | None = None
        self._missing: list[str] = []
        self.timeout.connect(self._make)
        shown.changed.connect(self._refresh)
        self._clear(waiting=False)

    def _clear(self, waiting: bool) -> None:
        self._missing = list(PURPOSES) * waiting
        for strength in PURPOSES:
            self._options.show_line(strength, None, waiting)

    def _refresh(self) -> None:
        shown, item = self._shown, self._session.state.current
        key = shown.key if shown.words or (shown.key and not shown.analysis) else None
        # A run has the engine to itself, and a copy shows more than a line could.
        resting = self._session.busy or bool(item and item.current_copy)
        if key != self._key or resting:
            self.stop()
            if self._job:
                self._job.cancel()
            self._job = None
        if key != self._key:
            self._key = key
            self._clear(waiting=key is not None)
        for strength, purpose in self._options.purposes.items():
            purpose.line.setVisible(key is not None and not (resting and strength in self._missing))
        if self._missing and shown.words and not (resting or self._job or self.isActive()):
            self.start()

    def _make(self) -> None:
        if not (item := self._session.state.current):
            return
        source, index, missing = item.as_source(self._session.state.analyses), item.page, self._missing[:]
        seed = self._options.choices().seed

        def show(made: tuple) -> None:
            self._missing.remove(made[0])
            self._options.show_line(*made)

        self._job = self._session.engine.start(
            lambda job: tasks.sample_lines(job, source, index, missing, seed),
            lambda _: None,
            lambda _: None,
            show,
        )
