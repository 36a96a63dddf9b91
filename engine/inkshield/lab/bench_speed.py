"""The strengths side by side, against what the processor can do. Run it on a quiet machine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import torch
from torch.utils.flop_counter import FlopCounterMode

from inkshield.devices import describe, mixed_precision
from inkshield.lab.pages import scanned_pages
from inkshield.lab.tables import Bench, markdown
from inkshield.protection.layout import find_layout
from inkshield.protection.optimise import Optimiser
from inkshield.protection.pipeline import protect_file
from inkshield.protection.settings import STRENGTHS

SIDES = {"cpu": 2048, "cuda": 8192, "mps": 4096}
SLOW_WORDS = 6  # all that a strength with LPIPS in its loop is timed on


def peak_rate(device: torch.device) -> float:
    """Operations a second in a large matrix product, at the precision that the models use."""
    side = SIDES[device.type]
    matrix = torch.randn(side, side, device=device, requires_grad=True)  # so that its cast is cached
    with mixed_precision(device), torch.no_grad():
        return 2 * side**3 / min(repeat(lambda: (matrix @ matrix)[0, 0].item(), number=1, repeat=12))


def bench_speed(setup: Bench) -> str:
    known, device = scanned_pages(setup.data)[0], setup.device
    page, whole, peak = known.page, find_layout(known.page), peak_rate(device)

    def fastest(run: Callable[[], object]) -> float:
        return min(repeat(run, number=1, repeat=1 if device.type == "cpu" else 3))

    def row(strength: str) -> dict[str, str]:
        settings = STRENGTHS[strength]
        words = whole.words[:: len(whole.words) // SLOW_WORDS] if settings.lpips else whole.words
        layout = replace(whole, words=words)
        plain, usual = (
            Optimiser(settings, device, weights=setup.weights, replays=on) for on in (False, True)
        )
        with FlopCounterMode(display=False) as counter:  # this run also warms everything up
            plain.protect(page, layout)
        seconds, work = fastest(lambda: usual.protect(page, layout)), counter.get_total_flops()
        cells = {
            "strength": strength,
            "words": str(len(words)),
            "s a word": f"{seconds / len(words):.2g}",
            "GFLOP a word": f"{work / len(words) / 1e9:.0f}",
            "% of peak": f"{100 * work / seconds / peak:.2g}",
        }
        if device.type == "cuda":
            cells["s a word, without graphs"] = (
                f"{fastest(lambda: plain.protect(page, layout)) / len(words):.2g}"
            )
        if device.type == "cuda" and not (settings.lpips or setup.weights):
            with TemporaryDirectory() as folder:
                target = Path(folder) / "copy.png"
                cells["s from file to file"] = (
                    f"{fastest(lambda: protect_file(known.path, target, settings)):.2f}"
                )
        return cells

    rows = [row(strength) for strength in setup.strengths or STRENGTHS]
    return markdown(f"The optimiser alone, on the {describe(device)}; peak {peak / 1e9:.0f} GFLOP/s", rows)
