"""How often the method errs on ink of a given kind and amount, in plain words."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING

from inkshield.checksums import verified
from inkshield.files import resource
from inkshield.writers.evidence import Candidate, Identification, counted
from inkshield.writers.signatures.calibration import load_calibration

if TYPE_CHECKING:
    from inkshield.writers.model import WriterModel

NOT_MEASURED = "No error rates were measured for this kind of ink."


def _times(share: float) -> str:
    if share == 0:
        return "in none of the trials"
    if share < 0.0095:
        return f"about {counted(max(1, round(1000 * share)), 'time')} in 1,000"
    return f"about {counted(round(100 * share), 'time')} in 100"


def _for_signatures(candidate: Candidate) -> str:
    calibration = load_calibration()
    regression = calibration.regression(candidate.timed, len(candidate.references))
    errors = regression.errors
    assert errors
    return (
        f"The nearest test had {counted(regression.references, 'known signature')} from one sitting, "
        f"{'with' if candidate.timed else 'without'} timestamps. It made {errors.genuine:,} trials with "
        f"genuine signatures from another sitting, and {errors.forged:,} with skilled forgeries. Each of its "
        f"{calibration.signers} signers was left out of the calibration that judged them. A genuine "
        f"signature was wrongly called an imitation (false exclusion) {_times(errors.genuine_ruled_out)}. "
        f"A forgery was wrongly accepted {_times(errors.forged_named)}. A genuine signature was accepted "
        f"{_times(errors.genuine_named)}, and a forgery was called an imitation "
        f"{_times(errors.forged_ruled_out)}. The rest were left undecided."
    )


def _for_text(result: Identification, candidate: Candidate, model: WriterModel) -> str:
    figures = json.loads(verified(resource("weights/cmae.validation.json")).read_bytes())
    rows = [row for row in figures.get("errors", []) if row["tool"] == result.tool]
    if figures["sha256"] != model.sha256 or not rows:
        return NOT_MEASURED
    row = min(
        rows,
        key=lambda row: (
            2 * abs(math.log(row["questioned_letters"] / result.letters))
            + abs(math.log(row["known_letters"] / candidate.letters))
        ),
    )
    return (
        f"The test nearest to this amount of ink was {row['ink']}: about {row['questioned_letters']:.0f} "
        f"questioned letters against {row['known_letters']:.0f} known ones, by {result.tool}. It made "
        f"{row['checks']:,} trials with {row['writers']} people who took no part in training or calibration, "
        "so rarer errors may have gone unseen. The true writer was wrongly ruled out (false "
        f"exclusion) {_times(row['true_writer_ruled_out'])}. A stranger's ink was wrongly attributed to "
        f"someone enrolled {_times(row['stranger_named'])}. The true writer was singled out "
        f"{_times(row['true_writer_named'])}."
    )


def error_rates(result: Identification, candidate: Candidate, model: WriterModel) -> str:
    if candidate.kind == "text":
        return _for_text(result, candidate, model)
    return _for_signatures(candidate) if result.tool == "stylus" else NOT_MEASURED
