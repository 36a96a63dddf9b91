"""How far a run has come."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str  # in words, for the user
    fraction: float  # of the whole file, or of the download
    device: str = ""
    step: int = 0  # within a batch of words; 0 outside the optimiser
    objective: float = 0.0  # the batch's mean at that step
