"""What each part of CMAE, and each further letter of ink, is worth; and CMAE beside the paper's baselines."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from inkshield.files import user_folder
from inkshield.lab.benchmarks.writers import RANK_DRAWS, RANK_TASKS, model_trials
from inkshield.lab.data.pens import Group, Ink, read_groups
from inkshield.lab.fit import Schedule
from inkshield.lab.metrics.pen_trials import Task, Trials, cmae_method, rank_1
from inkshield.lab.models.pen_baselines import DeepRnn, DeepWriterId
from inkshield.lab.plots import line_plot
from inkshield.lab.tables import Bench, markdown, percent
from inkshield.lab.train.cmae import CmaeRecipe, train_cmae
from inkshield.lab.train.pen_baselines import train_baseline
from inkshield.lab.train.scorer import fit_scorer
from inkshield.writers.cmae import EMBEDDED, Cmae
from inkshield.writers.model import load_model

TASKS = dict(list(RANK_TASKS.items())[:4])
SHORTLIST, SHORTLIST_DRAWS = 3, 20
ABLATION = Schedule(15_000, rate=2e-3, decay=0.15)
EQUAL_BUDGET = Schedule(10**9, rate=2e-3, decay=0.15, minutes=30)
ABLATIONS = {
    "as embedded": CmaeRecipe(EMBEDDED, ABLATION),
    "without reconstruction": CmaeRecipe(replace(EMBEDDED, reconstruction=0), ABLATION),
    "without the contrastive loss": CmaeRecipe(replace(EMBEDDED, reconstruction=1), ABLATION),
    "without pre-training": CmaeRecipe(EMBEDDED, ABLATION, pretrain=False),
    "no masking": CmaeRecipe(replace(EMBEDDED, mask=0), ABLATION),
    "mask 0.15": CmaeRecipe(replace(EMBEDDED, mask=0.15), ABLATION),
    "mask 0.75": CmaeRecipe(replace(EMBEDDED, mask=0.75), ABLATION),
    "depth 0": CmaeRecipe(replace(EMBEDDED, depth=0), ABLATION),
    "depth 4": CmaeRecipe(replace(EMBEDDED, depth=4), ABLATION),
}
# The data set, kind, known samples, and numbers of questioned ones.
CURVES = {
    "IAM-OnDB lines": ("iam-ondb", "line", 3, (1, 2, 4)),
    "UNIPEN words": ("unipen", "word", 20, (1, 2, 3, 5, 10)),
    "DigiLeTs characters": ("digilets", "character", 20, (1, 2, 3, 5, 10, 20)),
}


def shortlist_rank_1(network: Cmae, trials: Trials, task: Task, draws: int = SHORTLIST_DRAWS) -> float:
    """Rank-1 when Eq. 4's discriminator picks among the few with the best scores."""
    read: dict[Ink, np.ndarray] = {}

    def features(inks: list[Ink]) -> np.ndarray:
        new = [ink for ink in inks if ink not in read]
        cut = (ink.part(0, task.most_points or len(ink.xy)) for ink in new)
        read.update(
            zip(new, network.read([network.config.features(c.points, c.lengths) for c in cut]), strict=True)
        )
        return np.concatenate([read[ink] for ink in inks])

    hits = []
    for draw in trials.draws(task, draws):
        for writer, scores in enumerate(trials.method.scores(draw.questioned, draw.known)):
            questioned, best = features(draw.questioned_inks[writer]), np.argsort(-scores)[:SHORTLIST]
            judged = [network.judge(questioned, features(draw.known_inks[other])) for other in best]
            hits.append(best[np.argmax(judged)] == writer)
    return float(np.mean(hits))


def _splits(setup: Bench) -> tuple[list[Group], list[Group]]:
    return read_groups(setup.data, "train"), read_groups(setup.data, "val" if setup.val else "test")


def _checkpoint(name: str) -> Path:
    return user_folder("cache") / "pen-benchmarks" / f"{name.replace(' ', '-').replace('.', '')}.checkpoint"


def bench_ablations(setup: Bench) -> str:
    (train, test), rows = _splits(setup), []
    for name, recipe in ABLATIONS.items():
        setup.log(name)
        network = train_cmae(recipe, train, _checkpoint(name), setup.device, setup.log)
        trials, row = Trials(test, cmae_method(network, fit_scorer(network, train))), {"variant": name}
        for measure, task in TASKS.items():
            shares = rank_1(trials.scores(task, RANK_DRAWS)), shortlist_rank_1(network, trials, task)
            row[measure] = " / ".join(map(percent, shares))
        rows.append(row)
    title = f"Rank-1 % by the score / by Eq. 4 among the best {SHORTLIST}, after {ABLATION.steps} steps"
    return markdown(title, rows)


def bench_pen_baselines(setup: Bench) -> str:
    train, test = _splits(setup)
    recipe = CmaeRecipe(replace(EMBEDDED, discriminator_depth=0), EQUAL_BUDGET)
    network = train_cmae(recipe, train, _checkpoint("equal budget"), setup.device, setup.log)
    methods = {"CMAE": cmae_method(network, fit_scorer(network, train))}
    torch.manual_seed(0)
    for name, baseline in (("DeepRNN", DeepRnn()), ("DeepWriterID", DeepWriterId())):
        setup.log(name)
        method = train_baseline(baseline, train, EQUAL_BUDGET, _checkpoint(name), setup.device, setup.log)
        methods[f"{name}, our own implementation"] = method
    rows = []
    for name, method in methods.items():
        trials = Trials(test, method)
        figures = {
            measure: percent(rank_1(trials.scores(task, RANK_DRAWS))) for measure, task in TASKS.items()
        }
        rows.append({"method": name} | figures)
    return markdown(f"Rank-1 %, after {EQUAL_BUDGET.minutes:g} minutes of training each", rows)


def bench_amounts(setup: Bench) -> str:
    trials = model_trials(load_model(setup.weights), setup.data, "val" if setup.val else "test")
    curves: dict[str, list[tuple[float, float]]] = {name: [] for name in CURVES}
    for name, (dataset, kind, known, counts) in CURVES.items():
        for count in counts:
            task = Task(kind, count, known, dataset, questions=max(2, 12 // count))
            letters = np.mean([draw.questioned[:, -1].mean() for draw in trials.draws(task, RANK_DRAWS)])
            curves[name].append((float(letters), 100 * rank_1(trials.scores(task, RANK_DRAWS))))
    path = Path("accuracy-by-ink.svg")
    path.write_text(line_plot(curves, "questioned ink, in letters", "rank-1 among 20 writers, %"), "utf-8")
    rows = [
        {"ink": name, "letters: rank-1 %": "; ".join(f"{x:.0f}: {y:.1f}" for x, y in points)}
        for name, points in curves.items()
    ]
    return markdown(f"Accuracy against the amount of ink, plotted in {path}", rows)
