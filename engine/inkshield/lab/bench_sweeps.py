"""One change at a time, on validation writers: the paper's ablations and sweeps, and the default's parts."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from inkshield.lab.forgery import with_interval
from inkshield.lab.tables import Bench, markdown
from inkshield.lab.treatments import PEN_BLIND
from inkshield.lab.trial_ground import HELD_OUT, Method, TrialGround
from inkshield.lab.visibility import load_trunks, mean_lpips
from inkshield.protection.settings import DEFAULT_STRENGTH, STRENGTHS, Settings

# Twenty-odd runs of all 80 steps would take a CPU hours.
SHORT_PAPER = replace(STRENGTHS["paper"], steps=6, step_size=6 / 255)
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
PARTS: dict[str, dict[str, Any]] = {
    "also aimed at the generator, with Eq. 8": {"generator_share": 1},
    "without the other pen": {"pen_swell": 0, "pen_tone": 0},
    "without levelling": {"levelling": False},
    "the other pen alone": {"steps": 1, "step_size": 0.1 / 255, "shift": 0, "swell": 0, "tone": 0},
}


def _table(ground: TrialGround, title: str, methods: dict[str, Method], blind: bool = False) -> str:
    vgg, hands, rows = load_trunks(ground.setup)["VGG"], ground.everyone, []
    for name, method in methods.items():
        ground.setup.log(f"measuring {name}")
        images, cells = [method(sheet) for sheet in ground.sheets], {"variant": name}
        for generator in ground.generators:
            found = ground.ranks(generator, images, hands)
            cells[generator] = with_interval(
                ground.panel.removed(ground.clean_ranks(generator, hands), found)
            )
        for treatment in PEN_BLIND * blind:
            pair = (
                ground.clean_ranks(HELD_OUT, hands, treatment),
                ground.ranks(HELD_OUT, images, hands, treatment),
            )
            cells[treatment] = with_interval(ground.panel.removed(*pair))
        words = [sheet.cut(image)[0] for sheet, image in zip(ground.sheets, images, strict=True)]
        lpips = mean_lpips(vgg, [sheet.cut()[0] for sheet in ground.sheets], words, ground.setup.device)
        rows.append(cells | {"LPIPS VGG": f"{lpips:.4f}"})
    return markdown(f"{title}: Top-5 removed, %, for {len(hands)} validation writers", rows)


def _variants(ground: TrialGround, base: Settings, changes: dict[str, dict[str, Any]]) -> dict[str, Method]:
    varied = {name: replace(base, **change) for name, change in changes.items()}
    return {name: ground.optimising(settings) for name, settings in ({"as it is": base} | varied).items()}


def bench_sweeps(setup: Bench) -> str:
    ground = TrialGround(replace(setup, val=True, texts=setup.texts or 4), references=1)
    methods = _variants(ground, SHORT_PAPER, WITHOUT | SWEEPS)
    methods["no mask"] = lambda sheet: methods["as it is"](sheet.unmasked())
    return _table(ground, "`paper` at 6 steps of 6/255, one reference", methods)


def bench_parts(setup: Bench) -> str:
    ground = TrialGround(replace(setup, val=True, texts=setup.texts or 5))
    return _table(
        ground, f"`{DEFAULT_STRENGTH}`", _variants(ground, STRENGTHS[DEFAULT_STRENGTH], WITHOUT | PARTS), True
    )
