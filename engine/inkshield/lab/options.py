"""What a benchmark is given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch


@dataclass(frozen=True)
class BenchOptions:
    data: Path
    device: torch.device
    val: bool = False
    weights: Path | None = None
    strengths: tuple[str, ...] = ()  # or other methods; each benchmark has its own default
    texts: int = 0  # generated words a writer; likewise
    alexnet: Path | None = None  # torchvision's weights, for LPIPS on that trunk
    minutes: float = 30  # of training, for each model that a benchmark trains
    log: Callable[[str], None] = print
