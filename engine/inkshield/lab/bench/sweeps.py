"""One change at a time, on validation writers: the paper's ablations and sweeps."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from inkshield.lab.bench.paper_protocol import PaperProtocol
from inkshield.lab.bench.tables import markdown
from inkshield.lab.metrics.retrieval import with_interval
from inkshield.lab.metrics.visibility import load_trunks, mean_lpips
from inkshield.lab.options import BenchOptions
from inkshield.protection.settings import STRENGTHS
from inkshield.protection.shield.optimise import Shielder

# Twenty-odd runs of all 80 steps would take a CPU hours.
SHORT_PAPER = STRENGTHS["paper"].with_shield(steps=6, step_size=6 / 255)
WITHOUT: dict[str, dict[str, Any]] = {
    "without decoy attraction": {"attraction": 0},
    "without writer repulsion": {"repulsion": 0},
}
SWEEPS: dict[str, dict[str, Any]] = {
    "without the generation term": {"generation_weight": 0},
    **{f"decoy percentile {n}": {"decoy_percentile": n / 100} for n in (5, 50)},
    **{f"budget {n}/255": {"budget": n / 255} for n in (4, 8, 24)},
    **{f"{n} steps": {"steps": n} for n in (2, 20)},
    **{f"K = {n}": {"texts": n} for n in (1, 8)},
    "LPIPS threshold 0.02": {"perceptual_threshold": 0.02},
    **{f"LPIPS weight {n}": {"perceptual_weight": n} for n in (0, 10)},
}


def bench_sweeps(setup: BenchOptions) -> str:
    protocol = PaperProtocol(replace(setup, val=True, texts=setup.texts or 4), references=1)
    changes: dict[str, dict[str, Any]] = {"as it is": {}} | WITHOUT | SWEEPS
    methods = {
        name: protocol.optimising(SHORT_PAPER.with_shield(**change)) for name, change in changes.items()
    }
    unmasked = Shielder(SHORT_PAPER, setup.device, weights=setup.weights, masked=False)
    methods["no mask"] = lambda sheet: unmasked.protect(sheet.page, sheet.analysis.words).look
    vgg, hands, rows = load_trunks(setup)["VGG"], protocol.everyone, []
    for name, method in methods.items():
        setup.log(f"measuring {name}")
        images, cells = [method(sheet) for sheet in protocol.sheets], {"variant": name}
        for generator in protocol.generators:
            found = protocol.ranks(generator, images, hands)
            cells[generator] = with_interval(
                protocol.panel.removed(protocol.clean_ranks(generator, hands), found)
            )
        words = [sheet.cut(image)[0] for sheet, image in zip(protocol.sheets, images, strict=True)]
        lpips = mean_lpips(vgg, [sheet.cut()[0] for sheet in protocol.sheets], words, setup.device)
        rows.append(cells | {"LPIPS VGG": f"{lpips:.4f}"})
    return markdown(
        f"`paper` at 6 steps of 6/255: Top-5 removed, %, for {len(hands)} validation writers", rows
    )
