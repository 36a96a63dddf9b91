"""How far a run has come."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

# Called after every step with the page's share done, the step, and the batch's mean objective.
OnStep = Callable[[float, int, float], None]


@dataclass(frozen=True)
class Progress:
    stage: str  # in words, for the user
    fraction: float  # of the whole file, or of the download
    device: str = ""
    step: int = 0  # within a batch of words; 0 outside the optimiser
    objective: float = 0.0  # the batch's mean at that step
    expected: float = 0.0  # seconds for the whole file; given once, before a run that may take hours


class Tracker:
    """Reports on one part of a run, which takes its fraction from `start` to `end`."""

    def __init__(self, report: Callable[[Progress], None], device: str, start: float, end: float) -> None:
        self.device, self._report, self._start, self._span = device, report, start, end - start
        self._stage, self._fraction = "", start

    def enter(self, stage: str, done: float, expected: float = 0.0) -> None:
        self._stage, self._fraction = stage, self._start + done * self._span
        self._report(Progress(stage, self._fraction, self.device, expected=expected))

    def step(self, done: float, step: int, objective: float) -> None:
        self._fraction = self._start + done * self._span
        self._report(Progress(self._stage, self._fraction, self.device, step, objective))

    def check_cancelled(self) -> None:
        """Gives the listener its chance to cancel."""
        self._report(Progress(self._stage, self._fraction, self.device))


def about(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(1, round(seconds))} s"
    return f"about {round(seconds / 60)} min" if seconds < 7200 else f"about {seconds / 3600:.1f} h"
