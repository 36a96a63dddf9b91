"""What each part of CMAE is worth, and CMAE beside the paper's baselines, all at an equal budget."""

from __future__ import annotations

from dataclasses import replace

import torch

from inkshield.errors import InkShieldError
from inkshield.files import user_folder
from inkshield.lab.bench.tables import markdown, percent
from inkshield.lab.bench.writers import RANK_DRAWS, RANK_TASKS
from inkshield.lab.data.pens import Group, read_groups
from inkshield.lab.metrics.pen_trials import Method, Trials, cmae_method, rank_1
from inkshield.lab.models.pen_baselines import DeepRnn, DeepWriterId
from inkshield.lab.options import BenchOptions
from inkshield.lab.train.cmae import CMAE_RECIPES, CmaeRecipe, train_cmae
from inkshield.lab.train.fit import Schedule
from inkshield.lab.train.pen_baselines import train_baseline
from inkshield.lab.train.scorer import fit_scorer

TASKS = dict(list(RANK_TASKS.items())[:4])
AS_EMBEDDED = "as embedded"


def _changed(**changes: float) -> CmaeRecipe:
    """The embedded recipe without its discriminator, whose worth the `writers` benchmark shows."""
    recipe = CMAE_RECIPES["cmae"]
    return replace(recipe, config=replace(recipe.config, **{"discriminator_depth": 0} | changes))  # type: ignore[arg-type]


ABLATIONS = {
    AS_EMBEDDED: _changed(),
    "no masking": _changed(mask=0),
    "the paper's masking": _changed(mask=0.15, reconstruction=0.5),
    "mask 0.75": _changed(mask=0.75),
    "without reconstruction": _changed(reconstruction=0),
    "reconstruction alone": replace(_changed(reconstruction=1), matching=False),
    "without the matching loss": replace(_changed(), matching=False),
    "without pre-training": replace(_changed(discriminator_depth=1), pretrain=False, matching=False),
    "no transformer": _changed(depth=0),
    "depth 4": _changed(depth=4),
}
BASELINES: dict[str, type[DeepRnn | DeepWriterId]] = {"DeepRNN": DeepRnn, "DeepWriterID": DeepWriterId}


def _trained(name: str, groups: list[Group], setup: BenchOptions) -> Method:
    schedule = Schedule(10**9, rate=2e-3, decay=0.15, minutes=setup.minutes)
    stem = f"{name} {setup.minutes:g}".replace(" ", "-").replace(".", "_")
    checkpoint = user_folder("cache") / "pen-benchmarks" / f"{stem}.checkpoint"
    if name in BASELINES:
        torch.manual_seed(0)
        return train_baseline(BASELINES[name](), groups, schedule, checkpoint, setup.device, setup.log)
    recipe = replace(ABLATIONS[name], schedule=schedule)
    network, matcher = train_cmae(recipe, groups, checkpoint, setup.device, setup.log)
    return cmae_method(network, fit_scorer(network, matcher, groups))


def _table(setup: BenchOptions, usual: list[str]) -> str:
    names, known = setup.strengths or usual, [*ABLATIONS, *BASELINES]
    if unknown := set(names) - set(known):
        raise InkShieldError(f"Unknown variant {min(unknown)!r}. Choose from {', '.join(known)}.")
    train, test = (read_groups(setup.data, split) for split in ("train", "val" if setup.val else "test"))
    rows = []
    for name in names:
        setup.log(name)
        trials = Trials(test, _trained(name, train, setup))
        rows.append(
            {"model": f"{name}, our own implementation" if name in BASELINES else name}
            | {measure: percent(rank_1(trials.scores(task, RANK_DRAWS))) for measure, task in TASKS.items()}
        )
        setup.log(" | ".join(rows[-1].values()))
    return markdown(f"Rank-1 %, after {setup.minutes:g} minutes of training each", rows)


def bench_ablations(setup: BenchOptions) -> str:
    return _table(setup, list(ABLATIONS))


def bench_pen_baselines(setup: BenchOptions) -> str:
    return _table(setup, [AS_EMBEDDED, *BASELINES])
