"""What a benchmark is given, and how it prints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch


@dataclass(frozen=True)
class Bench:
    data: Path
    device: torch.device
    val: bool = False
    weights: Path | None = None
    strengths: tuple[str, ...] = ("balanced",)


def markdown(title: str, rows: Sequence[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join([title, "", *(f"| {' | '.join(cells)} |" for cells in lines)])


def percent(share: float) -> str:
    return f"{100 * share:.1f}"
