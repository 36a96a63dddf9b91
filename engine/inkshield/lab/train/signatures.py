"""Fits the signature calibration against skilled forgeries, and cross-validates it over signers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from inkshield.ink.sample import Sample
from inkshield.lab.data.signatures import TABLETS, Signer
from inkshield.writers.evidence import AGAINST
from inkshield.writers.signatures.calibration import Errors, Regression, SignatureCalibration
from inkshield.writers.signatures.references import References

# With timestamps or without, the number of references, and how many sets of them each sitting gives.
SETTINGS = ((True, 1, 1), (True, 2, 1), (True, 3, 1), (True, 5, 2), (True, 10, 1))
SETTINGS_UNTIMED = ((False, 1, 1), (False, 3, 1))
FOLDS = 10
FORGERIES_NAMED = 0.01  # the most, among the signers of the fit; unseen signers get a few more
LEAST_NAMING = 1.0  # weak support names no one


@dataclass(frozen=True, eq=False)
class Trials:
    """A row for each questioned signature and set of references."""

    terms: np.ndarray
    genuine: np.ndarray
    signer: np.ndarray
    sitting: np.ndarray  # of the references: 0 or 1

    def __add__(self, other: Trials) -> Trials:
        return Trials(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def where(self, chosen: np.ndarray) -> Trials:
        return Trials(*(column[chosen] for column in vars(self).values()))


def run_trials(
    signers: Sequence[Signer],
    timed: bool,
    references: int,
    sets: int,
    tablet: Callable[[Sample], Sample] = TABLETS["the same"],
) -> Trials:
    """References from each sitting in turn, against the other sitting and the forgeries, on `tablet`."""
    rows = []
    for number, signer in enumerate(signers):
        for sitting, (known, later) in enumerate((signer.sittings, signer.sittings[::-1])):
            questioned = [tablet(sample) for sample in (*later, *signer.forgeries)]
            for start in range(sets):
                chosen = References(known[start :: len(known) // references][:references], timed)
                rows += [
                    (chosen.measure(each).terms, n < len(later), number, sitting)
                    for n, each in enumerate(questioned)
                ]
    return Trials(*map(np.array, zip(*rows, strict=True)))


def other_tablet_trials(signers: Sequence[Signer], references: int) -> Trials:
    """Each questioned signature on a tablet drawn at random, so that the fit can't lean on one's noise."""
    rng, tablets = np.random.default_rng(2027), list(TABLETS.values())
    return run_trials(
        signers, True, references, 1, lambda sample: tablets[rng.integers(len(tablets))](sample)
    )


def fit_regression(trials: Trials, timed: bool, references: int) -> Regression:
    """Both classes weigh the same, so that the log odds are a ratio."""
    scale = trials.terms.std(0) + 1e-9
    fitted = LogisticRegression(C=600 / len(trials.terms), class_weight="balanced", solver="newton-cholesky")
    fitted.fit(trials.terms / scale, trials.genuine)
    weights, intercept = fitted.coef_[0] / scale / np.log(10), float(fitted.intercept_[0] / np.log(10))
    lowest, highest = np.quantile(trials.terms, [0.005, 0.995], axis=0).round(4).tolist()
    regression = Regression(
        timed, references, weights.round(4).tolist(), round(intercept, 4), lowest, highest, 0
    )
    bar = np.quantile(regression.log10_lr(trials.terms[~trials.genuine]), 1 - FORGERIES_NAMED)
    return replace(regression, naming=round(max(LEAST_NAMING, float(bar)), 2))


def cross_validate(
    fitting: Trials, tested: Trials, timed: bool, references: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each tested row's log10 ratio, and whether it names the signer, from a fit without that signer."""
    ratios, named = np.zeros(len(tested.terms)), np.zeros(len(tested.terms), bool)
    for fold in range(FOLDS):
        regression = fit_regression(fitting.where(fitting.signer % FOLDS != fold), timed, references)
        held_out = tested.signer % FOLDS == fold
        ratios[held_out] = regression.log10_lr(tested.terms[held_out])
        named[held_out] = regression.names(ratios[held_out])
    return ratios, named


def count_errors(genuine: np.ndarray, ratios: np.ndarray, named: np.ndarray) -> Errors:
    shares = [
        round(float(outcome[rows].mean()), 4)
        for rows in (genuine, ~genuine)
        for outcome in (named, ratios <= AGAINST["signature"])
    ]
    return Errors(int(genuine.sum()), int((~genuine).sum()), *shares)


def calibrate_signatures(signers: Sequence[Signer], log: Callable[[str], None]) -> SignatureCalibration:
    regressions = []
    for timed, references, sets in (*SETTINGS, *SETTINGS_UNTIMED):
        trials = run_trials(signers, timed, references, sets)
        fitting = trials + other_tablet_trials(signers, references) if timed else trials
        errors = count_errors(trials.genuine, *cross_validate(fitting, trials, timed, references))
        regressions.append(replace(fit_regression(fitting, timed, references), errors=errors))
        log(f"{references} references, {'with' if timed else 'without'} timestamps: {errors}")
    return SignatureCalibration(len(signers), regressions)
