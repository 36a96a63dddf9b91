"""What each part of CMAE, and each further letter of ink, is worth."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from inkshield.files import user_folder
from inkshield.lab.benchmarks.writers import RANK_TASKS, Trials, model_trials
from inkshield.lab.data.pens import read_groups
from inkshield.lab.fit import Schedule
from inkshield.lab.metrics.pen_trials import cmae_method, rank_1
from inkshield.lab.plots import line_plot
from inkshield.lab.tables import Bench, markdown, percent
from inkshield.lab.train.cmae import CmaeRecipe, train_cmae
from inkshield.writers.cmae import EMBEDDED
from inkshield.writers.model import load_model

SHORT = Schedule(600, rate=2.5e-3)
ABLATIONS = {
    "as embedded": CmaeRecipe(EMBEDDED, SHORT),
    "without reconstruction": CmaeRecipe(replace(EMBEDDED, reconstruction=0), SHORT),
    "without the contrastive loss": CmaeRecipe(replace(EMBEDDED, reconstruction=1), SHORT),
    "without pre-training": CmaeRecipe(EMBEDDED, SHORT, pretrain=False),
    "mask 0.15": CmaeRecipe(replace(EMBEDDED, mask=0.15), SHORT),
    "mask 0.75": CmaeRecipe(replace(EMBEDDED, mask=0.75), SHORT),
    "depth 0": CmaeRecipe(replace(EMBEDDED, depth=0), SHORT),
    "depth 4": CmaeRecipe(replace(EMBEDDED, depth=4), SHORT),
}
# The data set, kind, known samples, and numbers of questioned ones.
CURVES = {
    "IAM-OnDB lines": ("iam-ondb", "line", 3, (1, 2, 4)),
    "UNIPEN words": ("unipen", "word", 20, (1, 2, 3, 5, 10, 20)),
    "DigiLeTs characters": ("digilets", "character", 20, (1, 2, 3, 5, 10, 20, 40)),
}


def bench_ablations(setup: Bench) -> str:
    train, test = read_groups(setup.data, "train"), read_groups(setup.data, "val" if setup.val else "test")
    rows = []
    for name, recipe in ABLATIONS.items():
        checkpoint = user_folder("cache") / "ablations" / f"{name.replace(' ', '-')}.checkpoint"
        network = train_cmae(recipe, train, checkpoint, setup.device, lambda _: None)
        cosine, judged = Trials(test, cmae_method(network, 0)), Trials(test, cmae_method(network, 1))
        judged.described = cosine.described
        row = {"variant": name}
        for task in list(RANK_TASKS.values())[:3]:
            row[task[0]] = f"{percent(cosine.rank_1(*task))} / {percent(judged.rank_1(*task))}"
        rows.append(row)
    return markdown(
        f"Rank-1 % by the cosine / by the discriminator, after {SHORT.steps} steps of each stage", rows
    )


def bench_amounts(setup: Bench) -> str:
    trials = model_trials(load_model(setup.weights), setup.data, "val" if setup.val else "test")
    curves: dict[str, list[tuple[float, float]]] = {name: [] for name in CURVES}
    for name, (dataset, kind, known, counts) in CURVES.items():
        for count in counts:
            devices = trials.draws(dataset, kind, count, known)
            letters = np.mean([draw.questioned.mean() for draws in devices for draw in draws])
            curves[name].append((float(letters), 100 * float(np.mean([rank_1(draws) for draws in devices]))))
    path = Path("accuracy-by-ink.svg")
    path.write_text(line_plot(curves, "questioned ink, in letters", "rank-1 among 20 writers, %"), "utf-8")
    rows = [
        {"ink": name, "letters: rank-1 %": "; ".join(f"{x:.0f}: {y:.1f}" for x, y in points)}
        for name, points in curves.items()
    ]
    return markdown(f"Accuracy against the amount of ink, plotted in {path}", rows)
