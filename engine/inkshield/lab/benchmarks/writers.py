"""The writer check on unseen writers, beside a hand-crafted baseline."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

import numpy as np

from inkshield.lab.data.pens import Group, read_groups
from inkshield.lab.data.scribbles import KINDS, scribble
from inkshield.lab.metrics.pen_trials import (
    BASELINE,
    Described,
    Draw,
    Method,
    cllr,
    cmae_method,
    impostors,
    rank_1,
)
from inkshield.lab.tables import Bench, markdown, percent
from inkshield.lab.train.calibrate import calibrate, strangers_named
from inkshield.writers.calibration import Calibration
from inkshield.writers.evidence import LEAST_INK
from inkshield.writers.model import WriterModel, describe_ink, load_model

DRAWS = 100
# The data set, the kind of sample, how many are questioned and known, and a limit on points.
RANK_TASKS = {
    "IAM-OnDB, one line against one, at most 800 points": ("iam-ondb", "line", 1, 1, 800),
    "UNIPEN words on unseen devices, 5 against 20": ("unipen", "word", 5, 20, None),
    "DigiLeTs, 5 characters against 20": ("digilets", "character", 5, 20, None),
    "Finger digits from another sitting, 10 against 20": ("e-biodigit", "character", 10, 20, None),
}
PAIR_TASKS = {"Chinese": "chinese-107", "Latin": "digilets"}


class Trials:
    """One method on one split. Each group is described once."""

    def __init__(self, groups: list[Group], method: Method) -> None:
        self.groups, self.method = groups, method
        self.described = cache(lambda group, most_points: Described.of(group, method, most_points))

    def draws(
        self,
        dataset: str,
        kind: str,
        questioned: int,
        known: int,
        most_points: int | None = None,
        writers: int = 20,
    ) -> list[list[Draw]]:
        """For each device that has a full draw of writers, or for the fullest if none has."""
        groups = [group for group in self.groups if (group.dataset, group.kind) == (dataset, kind)]
        fewest = min(20, max(len(group.writers) for group in groups))
        return [
            list(self.described(group, most_points).draws(self.method, questioned, known, DRAWS, writers))
            for group in groups
            if len(group.writers) >= fewest
        ]

    def rank_1(self, *task: str | int | None) -> float:
        return float(np.mean([rank_1(draws) for draws in self.draws(*task)]))  # type: ignore[arg-type]

    def writers(self, dataset: str, kind: str) -> int:
        return sum(
            len(group.writers) for group in self.groups if (group.dataset, group.kind) == (dataset, kind)
        )

    def pairs(self, dataset: str) -> tuple[np.ndarray, np.ndarray]:
        """Scores of the same writer and of different ones, for two characters from each of 20."""
        (draws,) = self.draws(dataset, "character", 1, 1)
        return np.concatenate([d.scores.diagonal() for d in draws]), np.concatenate(
            [impostors(d.scores).ravel() for d in draws]
        )


def pair_figures(tuning: Trials, test: Trials, dataset: str) -> str:
    """Accuracy, precision and recall, at the threshold with the best F1 on validation writers."""

    def figures(same: np.ndarray, different: np.ndarray, threshold: float) -> tuple[float, float, float]:
        hits, false_alarms = (same >= threshold).mean(), (different >= threshold).mean()
        # Of 20 x 20 pairs, 20 are of one writer.
        return (hits + 19 * (1 - false_alarms)) / 20, hits / max(hits + 19 * false_alarms, 1e-9), hits

    same, different = tuning.pairs(dataset)
    tried = {t: figures(same, different, t) for t in np.quantile(same, np.linspace(0.02, 0.98, 49))}
    best = max(tried, key=lambda t: tried[t][1] * tried[t][2] / (tried[t][1] + tried[t][2] + 1e-9))
    return " / ".join(map(percent, figures(*test.pairs(dataset), best)))


def open_set(calibration: Calibration, draws: list[Draw]) -> tuple[float, float, float]:
    """The shares of strangers named and of enrolled writers matched, and the Cllr of the bounded ratios."""
    ratios = [calibration.log10_lr(*draw) for draw in draws]
    matched = [
        (own.argmax(1) == np.arange(len(own)))
        & (calibration.lead(own) >= 0)
        & (draw.questioned[:, 0] >= LEAST_INK)
        for own, draw in zip(ratios, draws, strict=True)
    ]
    bounded = [own.clip(-calibration.bound, calibration.bound) for own in ratios]
    cost = cllr(
        np.concatenate([b.diagonal() for b in bounded]),
        np.concatenate([impostors(b).ravel() for b in bounded]),
    )
    return strangers_named(calibration, draws, 20), float(np.concatenate(matched).mean()), cost


OPEN_TASKS = {
    "IAM-OnDB, a line against three": ("iam-ondb", "line", 1, 3),
    "IAM-OnDB, three lines against five": ("iam-ondb", "line", 3, 5),
    "UNIPEN, 5 words against 20": ("unipen", "word", 5, 20),
    "Finger digits from another sitting, 10 against 20": ("e-biodigit", "character", 10, 20),
}


def figures(tuning: Trials, test: Trials, calibration: Calibration) -> dict[tuple[str, int], str]:
    """By measure and number of writers."""
    found = {
        (f"{name}: rank-1 %", test.writers(*task[:2])): percent(test.rank_1(*task))
        for name, task in RANK_TASKS.items()
    }
    for script, dataset in PAIR_TASKS.items():
        name = f"{script} single-character pairs: accuracy / precision / recall %"
        found[name, test.writers(dataset, "character")] = pair_figures(tuning, test, dataset)
    for name, task in OPEN_TASKS.items():
        named, matched, cost = open_set(calibration, [draw for draws in test.draws(*task) for draw in draws])
        key = f"{name}: strangers named % / enrolled matched % / Cllr", test.writers(*task[:2])
        found[key] = f"{percent(named)} / {percent(matched)} / {cost:.2f}"
    return found


def model_trials(model: WriterModel, data: Path, split: str) -> Trials:
    return Trials(read_groups(data, split), cmae_method(model.network, model.calibration.discriminator_share))


def write_validation(data: Path, folder: Path) -> None:
    """The figures that case reports quote, beside the weights that they belong to."""
    model = load_model(folder)
    found = figures(model_trials(model, data, "val"), model_trials(model, data, "test"), model.calibration)
    rows = [
        {"Measure": name, "Writers": str(count), "Result": value} for (name, count), value in found.items()
    ]
    (folder / "cmae.validation.json").write_text(
        json.dumps({"sha256": model.sha256, "rows": rows}, indent=1) + "\n"
    )


def bench_writers(setup: Bench) -> str:
    model = load_model(setup.weights)
    tuning = model_trials(model, setup.data, "val")
    test = tuning if setup.val else model_trials(model, setup.data, "test")
    plain_tuning = Trials(tuning.groups, BASELINE)
    plain_calibration = calibrate([plain_tuning.described(group, None) for group in tuning.groups], BASELINE)[
        0
    ]
    plain = figures(plain_tuning, Trials(test.groups, BASELINE), plain_calibration)
    rows = [
        {"measure": key[0], "writers": str(key[1]), "CMAE": value, "histograms": plain[key]}
        for key, value in figures(tuning, test, model.calibration).items()
    ]
    tables = (
        markdown(f"{DRAWS} draws of 20 writers from one device", rows),
        _strangers(model, test),
        _scribbles(model, test),
    )
    return "\n\n".join(tables)


def _strangers(model: WriterModel, test: Trials) -> str:
    row = {"enrolled writers": "strangers named %"}
    (draws,) = test.draws("iam-ondb", "line", 1, 3, writers=1000)
    for size in dict.fromkeys(min(size, len(draws[0].scores) - 1) for size in (1, 3, 10, 20, 1000)):
        row[str(size)] = percent(strangers_named(model.calibration, draws, size))
    return markdown("IAM-OnDB, a line against three, as the library grows", [row])


def _scribbles(model: WriterModel, test: Trials) -> str:
    rng = np.random.default_rng(2027)
    inks = {
        "made-up scribbles": describe_ink(
            model.network, [scribble(kind, rng) for kind in KINDS for _ in range(100)]
        )
    }
    for kind in ("character", "word", "line"):
        inks[f"one real {kind}"] = np.concatenate(
            [rows for group in test.groups if group.kind == kind for rows in test.described(group, None).rows]
        )
    rows = [
        {
            "ink": name,
            "samples": f"{len(own):,}",
            "taken for writing %": percent(model.is_writing(own).mean()),
        }
        for name, own in inks.items()
    ]
    return markdown("Telling writing from scribbles", rows)
