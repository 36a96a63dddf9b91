"""A run in progress: its stage, time left, device and the optimiser's curve."""

from __future__ import annotations

import time
from collections import defaultdict
from statistics import median

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from inkshield.protection.progress import Progress, about
from inkshield_desktop.widgets.basics import bar, column, label
from inkshield_desktop.widgets.plot import Plot

REDRAW_MS = 400  # drawing holds Python's lock, which the run needs


class RunCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.stage, self.detail, self.bar = label(role="heading"), label(role="muted"), bar()
        self.queue = label(role="muted")
        self.bar.setRange(0, 1000)
        plot = Plot("step", "hand changed", 110)
        plot.area.getAxis("left").setStyle(showValues=False)
        plot.area.getAxis("bottom").setStyle(showValues=False)
        self._finished = plot.curve("faint", 1.5)
        self.curve = plot.curve("accent")
        self.setLayout(column(self.stage, self.bar, self.detail, self.queue, plot, margin=12))
        self._soon = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._soon.timeout.connect(self._redraw)
        self.reset()

    def showEvent(self, _event: object) -> None:
        self.reset()
        self._redraw()

    def reset(self) -> None:
        self._by_step: dict[int, list[float]] = defaultdict(list)
        self._batch: list[float] = []
        self._first: tuple[float, float] | None = None  # the time and share done at the first step
        self._expected = 0.0
        self.show_progress(Progress("Starting", 0))

    def show_queue(self, waiting: int, earlier_seconds: list[float]) -> None:
        self.queue.setVisible(waiting > 0)
        forecast = f", {about(waiting * median(earlier_seconds))}" if earlier_seconds else ""
        self.queue.setText(f"Then {waiting} more file{'s' * (waiting > 1)}{forecast}")

    def show_progress(self, progress: Progress) -> None:
        self._progress = progress
        self._expected = progress.expected or self._expected
        if progress.step:
            self._first = self._first or (time.monotonic(), progress.fraction)
            self._note_step(progress)
        if not self._soon.isActive():
            self._soon.start()

    def _redraw(self) -> None:
        """The plot shows the batch of words in hand, over the mean of the batches before it."""
        progress = self._progress
        self.stage.setText(progress.stage)
        self.bar.setValue(round(progress.fraction * 1000))
        self._finished.setData(list(self._by_step), [sum(own) / len(own) for own in self._by_step.values()])
        self.curve.setData(list(range(1, len(self._batch) + 1)), self._batch)
        parts = [f"On the {progress.device}"] if progress.device else []
        if self._first and progress.fraction > self._first[1]:
            pace = (time.monotonic() - self._first[0]) / (progress.fraction - self._first[1])
            parts.insert(0, f"{about(pace * (1 - progress.fraction)).capitalize()} left")
        elif self._expected:
            parts.insert(0, f"This will take {about(self._expected)}")
        self.detail.setText(" · ".join(parts))

    def _note_step(self, progress: Progress) -> None:
        if progress.step == 1 and self._batch:
            for step, value in enumerate(self._batch, 1):
                self._by_step[step].append(value)
            self._batch = []
        self._batch.append(progress.objective)
