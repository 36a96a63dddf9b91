"""What each further letter of ink is worth."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from inkshield.files import atomic_write, user_folder
from inkshield.lab.bench.tables import markdown
from inkshield.lab.bench.writers import RANK_DRAWS, model_trials
from inkshield.lab.metrics.pen_trials import Task, rank_1
from inkshield.lab.options import BenchOptions
from inkshield.writers.model import load_model

# The data set, kind, known samples, and numbers of questioned ones.
CURVES = {
    "IAM-OnDB lines": ("iam-ondb", "line", 3, (1, 2, 4)),
    "UNIPEN words": ("unipen", "word", 20, (1, 2, 3, 5, 10)),
    "DigiLeTs characters": ("digilets", "character", 20, (1, 2, 3, 5, 10, 20)),
}


def _plot(curves: dict[str, list[tuple[float, float]]], path: Path) -> None:
    figure = Figure((6.2, 3.5), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        axes.semilogx(*zip(*points, strict=True), "o-", label=name)
    axes.set(xlabel="questioned ink, in letters", ylabel="true writer first among 20, %", ylim=(0, 102))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(axis="y")
    axes.legend()
    with rc_context({"svg.fonttype": "none"}), atomic_write(path) as file:
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})


def bench_amounts(setup: BenchOptions) -> str:
    trials = model_trials(load_model(setup.weights), setup.data, "val" if setup.val else "test")
    curves: dict[str, list[tuple[float, float]]] = {name: [] for name in CURVES}
    for name, (dataset, kind, known, counts) in CURVES.items():
        for count in counts:
            task = Task(kind, count, known, dataset, questions=max(2, 12 // count))
            letters = np.mean(
                [own.letters for draw in trials.draws(task, RANK_DRAWS) for own in draw.questioned]
            )
            curves[name].append((float(letters), 100 * rank_1(trials.scores(task, RANK_DRAWS))))
    path = user_folder("cache") / "accuracy-by-ink.svg"
    _plot(curves, path)
    rows = [
        {"ink": name, "letters: rank-1 %": "; ".join(f"{x:.0f}: {y:.1f}" for x, y in points)}
        for name, points in curves.items()
    ]
    return markdown(f"Accuracy against the amount of ink, plotted in {path}", rows)
