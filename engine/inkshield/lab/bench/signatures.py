"""Signatures against skilled forgeries: five references, and questioned ink from another sitting."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_curve

from inkshield.ink.sample import TIME, Sample
from inkshield.lab.bench.tables import markdown, percent
from inkshield.lab.data.signatures import TABLETS, Signer, read_signers
from inkshield.lab.options import BenchOptions
from inkshield.lab.train.signatures import count_errors, cross_validate, other_tablet_trials, run_trials
from inkshield.writers.evidence import HEADLINES, Identification
from inkshield.writers.library import IN_MEMORY, WriterLibrary
from inkshield.writers.profiles import is_handwriting

REFERENCES = 5


def equal_error_rate(genuine: np.ndarray, ratios: np.ndarray) -> float:
    false_matches, matches, _ = roc_curve(genuine, ratios, drop_intermediate=False)
    place = abs(1 - matches - false_matches).argmin()
    return float(1 - matches[place] + false_matches[place]) / 2


def _row(genuine: np.ndarray, ratios: np.ndarray, named: np.ndarray) -> dict[str, str]:
    errors = count_errors(genuine, ratios, named)
    return {
        "genuine, forged": f"{errors.genuine:,}, {errors.forged:,}",
        "equal error rate %": percent(equal_error_rate(genuine, ratios)),
        "forgeries named %": percent(errors.forged_named),
        "genuine named %": percent(errors.genuine_named),
        "genuine ruled out %": percent(errors.genuine_ruled_out),
    }


def _cross_validated(signers: Sequence[Signer], split: str) -> list[str]:
    trials = run_trials(signers, True, REFERENCES, 2)
    fitting = trials + other_tablet_trials(signers, REFERENCES)
    outcome = trials.genuine, *cross_validate(fitting, trials, True, REFERENCES)
    numbers = [number for number, signer in enumerate(signers) if signer.split == split]
    parts = {
        f"all {len(signers)} signers": trials.signer >= 0,
        "with references from the first sitting": trials.sitting == 0,
        "with references from the second": trials.sitting == 1,
        f"the {len(numbers)} `{split}` signers": np.isin(trials.signer, numbers),
    }
    overall = [{"trials": name} | _row(*(column[rows] for column in outcome)) for name, rows in parts.items()]
    tablets = []
    for name, tablet in TABLETS.items():
        tested = run_trials([signers[number] for number in numbers], True, REFERENCES, 1, tablet)
        tested = replace(tested, signer=np.take(numbers, tested.signer))
        row = _row(tested.genuine, *cross_validate(fitting, tested, True, REFERENCES))
        tablets.append({"the questioned signature's tablet": name} | row)
    return [
        markdown("Cross-validated over signers", overall),
        markdown(f"Other tablets, `{split}` signers", tablets),
    ]


def _traced(sample: Sample) -> Sample:
    """Followed by a slow, slightly unsteady hand, on a tablet of another size."""
    size, phase = np.ptp(sample.points[:, :2], axis=0).max(), np.arange(len(sample.points))[:, None]
    points = sample.points.copy()
    points[:, :2] = 0.3 * (points[:, :2] + 0.002 * size * np.sin(phase / [5, 7]))
    points[:, TIME] *= 2.5
    return replace(sample, points=points)


def _shares(results: list[Identification]) -> dict[str, str]:
    outcomes = ["a copy" if each.copied_from else each.verdict for each in results]
    return {
        "checks": str(len(results)),
        "taken for a signature %": percent(sum(each.kind == "signature" for each in results) / len(results)),
    } | {
        f"{outcome} %": percent(outcomes.count(outcome) / len(results))
        for outcome in ("match", *HEADLINES, "a copy")
    }


def _through_the_library(signers: Sequence[Signer], split: str) -> str:
    """With no hint of what the ink is. The shipped calibration was fitted on these signers too."""
    tested = [signer for signer in signers if signer.split == split]
    inks = {
        "genuine": [sample for signer in tested for sample in signer.sittings[1]],
        "forged": [sample for signer in tested for sample in signer.forgeries],
        "a reference, traced": [_traced(sample) for signer in tested for sample in signer.sittings[0][::2]],
        "a signer who isn't enrolled": [signer.sittings[0][0] for signer in signers if signer.split != split],
    }
    with WriterLibrary(IN_MEMORY) as library:
        for number, signer in enumerate(tested):
            library.enrol(f"signer {number}", signer.sittings[0][::2])
        rows = [
            {"questioned": name} | _shares([library.identify(each) for each in ink])
            for name, ink in inks.items()
        ]
        genuine = [sample for signer in signers for sitting in signer.sittings for sample in sitting]
        refused = sum(not is_handwriting(library.model, [sample], None) for sample in genuine)
    title = f"Among {len(tested)} signers. Enrolled singly, {refused} of {len(genuine)} are refused"
    return markdown(title, rows)


def bench_signatures(setup: BenchOptions) -> str:
    signers, split = read_signers(setup.data), "val" if setup.val else "test"
    return "\n\n".join([*_cross_validated(signers, split), _through_the_library(signers, split)])
