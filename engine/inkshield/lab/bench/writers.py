"""The writer check on unseen writers: whom it finds, how it errs, and how it stands a faulty recording."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from inkshield.lab.bench.tables import markdown, percent
from inkshield.lab.data.pens import SETS, TEST_ONLY_SETS, Ink, read_groups
from inkshield.lab.data.recordings import CLEAN, CONDITIONS
from inkshield.lab.data.scribbles import KINDS, scribble
from inkshield.lab.metrics.pen_errors import Outcomes, check_draws
from inkshield.lab.metrics.pen_histograms import HISTOGRAMS
from inkshield.lab.metrics.pen_trials import Task, Trials, cmae_method, impostors, rank_1
from inkshield.lab.options import BenchOptions
from inkshield.writers.described import rows_of
from inkshield.writers.model import WriterModel, load_model

RANK_DRAWS, CHECK_DRAWS = 100, 24
SCRIBBLES = 50  # of each kind
LINE = Task("line", 1, 3, "iam-ondb", questions=8)
WORDS = Task("word", 5, 20, "unipen", questions=3)
CHARACTERS = Task("character", 5, 20, "digilets", questions=6)
LETTER = Task("character", 1, 3, "digilets", "each", questions=26)
FINGER = Task("character", 10, 20, "e-biodigit")
RANK_TASKS = {
    "IAM-OnDB, one line against one, at most 800 points": Task(
        "line", 1, 1, "iam-ondb", most_points=800, questions=25
    ),
    "UNIPEN words on unseen devices, 5 against 20": WORDS,
    "DigiLeTs, 5 characters against 20": replace(CHARACTERS, questions=20),
    "DigiLeTs, one small letter against three of each": LETTER,
    "Finger digits from another sitting, 10 against 20": FINGER,
    "UJI, 5 characters against the other sitting, among 11": Task("character", 5, 30, "uji-v1", questions=20),
}
PAIR_TASKS = {
    script: Task("character", 1, 1, dataset, questions=20)
    for script, dataset in (("Chinese", "chinese-107"), ("Latin", "digilets"))
}
AMOUNT_TASKS = {
    "one small letter against three of each": LETTER,
    "5 characters against 20": CHARACTERS,
    "20 characters against 40": Task("character", 20, 40, "digilets", questions=4),
    "20 capitals or digits against 20 small letters": Task(
        "character", 20, 20, "digilets", "unlike", questions=4
    ),
    "10 finger digits against 20": FINGER,
    "a word against 20": Task("word", 1, 20, "unipen"),
    "5 words against 20": WORDS,
    "a line against one": replace(LINE, known=1),
    "a line against three": LINE,
    "three lines against five": replace(LINE, questioned=3, known=5),
    "a page against a page, of 7 lines": replace(LINE, questioned=7, known=7),
    "12 lines against 12": replace(LINE, questioned=12, known=12),
}
CONDITION_TASKS = {"a line": LINE, "5 words": WORDS, "5 characters": CHARACTERS}
INVISIBLE = ("turned 0.1°", "jitter")

Rows = list[dict[str, str]]


def model_trials(model: WriterModel, data: Path, split: str) -> Trials:
    groups = read_groups(data, split, SETS + TEST_ONLY_SETS)
    return Trials(groups, cmae_method(model.network, model.scorer))


def _pair_figures(same: np.ndarray, different: np.ndarray, threshold: float) -> tuple[float, float, float]:
    hits, false_alarms = (same >= threshold).mean(), (different >= threshold).mean()
    # Of 20 x 20 pairs, 20 are of one writer.
    return (hits + 19 * (1 - false_alarms)) / 20, hits / max(hits + 19 * false_alarms, 1e-9), hits


def pair_figures(tuning: Trials, test: Trials, task: Task) -> str:
    """Accuracy, precision and recall, at the threshold with the best F1 on validation writers."""

    def pairs(trials: Trials) -> tuple[np.ndarray, np.ndarray]:
        scores = trials.scores(task, RANK_DRAWS)
        return np.concatenate([own.diagonal() for own in scores]), np.concatenate(
            [impostors(own).ravel() for own in scores]
        )

    same, different = pairs(tuning)
    tried = {t: _pair_figures(same, different, t) for t in np.quantile(same, np.linspace(0.02, 0.98, 49))}
    best = max(tried, key=lambda t: tried[t][1] * tried[t][2] / (tried[t][1] + tried[t][2] + 1e-9))
    return " / ".join(map(percent, _pair_figures(*pairs(test), best)))


class WriterBench:
    def __init__(self, model: WriterModel, data: Path, val: bool = False) -> None:
        self.model, self.tuning = model, model_trials(model, data, "val")
        self.trials = self.tuning if val else model_trials(model, data, "test")
        self._outcomes: dict[tuple[Task, str], Outcomes] = {}

    def outcomes(self, task: Task, condition: str = CLEAN) -> Outcomes:
        if (key := (task, condition)) not in self._outcomes:
            self._outcomes[key] = check_draws(self.model, self.trials.draws(task, CHECK_DRAWS, condition))
        return self._outcomes[key]

    @cached_property
    def ranking(self) -> Rows:
        methods = {
            "CMAE": (self.tuning, self.trials),
            "without Eq. 4": (self.tuning.without_discriminator(), self.trials.without_discriminator()),
            "histograms": (Trials(self.tuning.groups, HISTOGRAMS), Trials(self.trials.groups, HISTOGRAMS)),
        }
        rows = [
            {"measure": f"{name}: rank-1 %", "writers": str(writers)}
            | {method: percent(rank_1(own.scores(task, RANK_DRAWS))) for method, (_, own) in methods.items()}
            for name, task in RANK_TASKS.items()
            if (writers := self.trials.writers(task))
        ]
        return rows + [
            {
                "measure": f"{name} single-character pairs: accuracy / precision / recall %",
                "writers": str(writers),
            }
            | {method: pair_figures(*both, task) for method, both in methods.items()}
            for name, task in PAIR_TASKS.items()
            if (writers := self.trials.writers(task))
        ]

    def _amount_tasks(self) -> dict[str, Task]:
        return {name: task for name, task in AMOUNT_TASKS.items() if self.trials.writers(task)}

    def amounts(self) -> Rows:
        rows = []
        for name, task in self._amount_tasks().items():
            found = self.outcomes(task)
            shares = {
                "true writer named %": found.named,
                "ruled out %": found.ruled_out,
                "stranger given 10 or more %": found.stranger_supported,
                "stranger named %": found.stranger_named,
                "stranger “none” %": found.stranger_none,
            }
            row = {"ink": name, "writers": str(self.trials.writers(task)), "checks": str(len(found.named))}
            rows.append(row | {column: percent(own.mean()) for column, own in shares.items()})
        return rows

    def conditions(self) -> Rows:
        def cell(task: Task, condition: str) -> str:
            found = self.outcomes(task, condition)
            return " / ".join(percent(own.mean()) for own in (found.first, found.named, found.ruled_out))

        return [
            {"recording": condition} | {name: cell(task, condition) for name, task in CONDITION_TASKS.items()}
            for condition in CONDITIONS
        ]

    def invisible_changes(self) -> Rows:
        def cell(task: Task, condition: str) -> str:
            moved = abs(self.outcomes(task, condition).true_ratio - self.outcomes(task).true_ratio)
            return f"{percent((moved < 0.2).mean())} / {moved.max():.2f}"

        return [
            {"change": change} | {name: cell(task, change) for name, task in CONDITION_TASKS.items()}
            for change in INVISIBLE
        ]

    def growing_library(self) -> Rows:
        row = {"enrolled writers": "strangers named %"}
        for size in dict.fromkeys(min(size, self.trials.writers(LINE) - 1) for size in (1, 3, 10, 20, 1000)):
            count = 20 * CHECK_DRAWS // (size + 1)  # about as many checks at each size
            found = check_draws(self.model, self.trials.draws(LINE, count, writers=size + 1))
            row[str(size)] = percent(found.stranger_named.mean())
        return [row]

    def scribbles(self) -> Rows:
        rng = np.random.default_rng(2027)
        drawn = [[Ink("", "", *scribble(kind, rng))] for kind in KINDS for _ in range(SCRIBBLES)]
        inks = {"made-up scribbles": rows_of([own for (own,) in self.trials.method.describe(drawn)])}
        for task in (LETTER, AMOUNT_TASKS["a word against 20"], LINE):
            asked = (
                own for group in self.trials.groups_for(task) for own in self.trials.questions(group, task)
            )
            inks[f"one real {task.kind}"] = rows_of([question.described for own in asked for question in own])
        return [
            {
                "ink": name,
                "samples": f"{len(own):,}",
                "taken for writing %": percent(self.model.is_writing(own).mean()),
            }
            for name, own in inks.items()
        ]

    def tables(self) -> str:
        tables = {
            f"{RANK_DRAWS} draws of 20 writers from one device": self.ranking,
            f"Verdicts, in {CHECK_DRAWS} draws a device": self.amounts(),
            "Faulty questioned ink: true writer first / named / ruled out, %": self.conditions(),
            "The true writer's log10 ratio: moved by under 0.2, % / the most": self.invisible_changes(),
            "IAM-OnDB, a line against three, as the library grows": self.growing_library(),
            "Telling writing from scribbles": self.scribbles(),
        }
        return "\n\n".join(markdown(title, rows) for title, rows in tables.items())

    def validation(self) -> str:
        """The figures that case reports quote, as JSON."""
        rows = [
            {"Measure": row["measure"], "Writers": row["writers"], "Result": row["CMAE"]}
            for row in self.ranking
        ]
        errors = []
        for name, task in self._amount_tasks().items():
            found, writers = self.outcomes(task), self.trials.writers(task)
            shares = {
                "true_writer_ruled_out": found.ruled_out.mean(),
                "true_writer_named": found.named.mean(),
                "stranger_named": found.stranger_named.mean(),
            }
            errors.append(
                {
                    "ink": name,
                    "tool": "touch" if task.dataset == FINGER.dataset else "stylus",
                    "questioned_letters": round(float(found.questioned_letters.mean())),
                    "known_letters": round(float(found.known_letters.mean())),
                    "writers": writers,
                    "checks": len(found.named),
                }
                | {key: round(float(share), 4) for key, share in shares.items()}
            )
            if task in (LINE, WORDS, FINGER):
                measure = f"{name}: true writers ruled out % / named % / strangers named %"
                rows.append(
                    {
                        "Measure": measure.capitalize(),
                        "Writers": str(writers),
                        "Result": " / ".join(map(percent, shares.values())),
                    }
                )
        return json.dumps({"sha256": self.model.sha256, "rows": rows, "errors": errors}, indent=1) + "\n"


def write_validation(name: str, data: Path, folder: Path, device: torch.device) -> None:
    """Puts the figures that case reports quote beside the model `name` in `folder`."""
    model = load_model(folder, name)
    model.network.to(device)
    (folder / f"{name}.validation.json").write_text(WriterBench(model, data).validation(), "utf-8")


def bench_writers(setup: BenchOptions) -> str:
    return WriterBench(load_model(setup.weights), setup.data, setup.val).tables()
