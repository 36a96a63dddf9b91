"""Weighs questioned signatures against those of enrolled writers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from inkshield.ink.sample import Sample
from inkshield.writers.evidence import AGAINST, WEAK_SUPPORT, Candidate, Identification, Verdict, counted
from inkshield.writers.odd_samples import name_samples
from inkshield.writers.signatures.calibration import FEWEST_TO_NAME, load_calibration
from inkshield.writers.signatures.movement import has_timing
from inkshield.writers.signatures.outline import ALIKE, fit, outline
from inkshield.writers.signatures.recognition import original_of
from inkshield.writers.signatures.references import References
from inkshield.writers.verdict import MOUSE_CAUTION, MOUSE_DISCOUNT, uncompared_caution

MOST_REFERENCES = 10  # the latest
UNUSUAL_PRESSURE = 2.5  # times the references' own difference
UNTIMED_CAUTION = (
    "The signatures lack timestamps, so only their shape was compared. A careful copy has the right shape: "
    "this can show a poor imitation, but never that a signature is genuine."
)


@dataclass(frozen=True)
class _Weighed:
    candidate: Candidate
    ratios: list[float]  # of each questioned signature
    named: bool


def choose_references(questioned: Sample, known: Sequence[Sample]) -> list[Sample]:
    """The known signatures of the form nearest to the questioned one, without copies of each other."""
    outlines, asked = [outline(sample) for sample in known], outline(questioned)
    nearest = min(outlines, key=lambda each: fit(each, asked).distance)
    form = [sample for sample, own in zip(known, outlines, strict=True) if fit(nearest, own).distance < ALIKE]
    chosen: list[Sample] = []
    for sample in reversed([sample for sample in form if has_timing(sample)] or form):
        if len(chosen) < MOST_REFERENCES and not original_of(sample, chosen):
            chosen.insert(0, sample)
    return chosen


def _weigh_signer(name: str, questioned: Sequence[Sample], known: Sequence[Sample]) -> _Weighed:
    calibration, chosen = load_calibration(), choose_references(questioned[0], known)
    timed = all(has_timing(sample) for sample in (*questioned, *chosen))
    references, regression = References(chosen, timed), calibration.regression(timed, len(chosen))
    measured = [references.measure(sample) for sample in questioned]
    unbounded = np.array([regression.log10_lr(each.terms) for each in measured])
    unbounded *= MOUSE_DISCOUNT if questioned[0].tool == "mouse" else 1
    ratios = unbounded.clip(-calibration.bound, calibration.bound)
    # Signatures from one sitting aren't independent evidence, so their ratios are averaged, not multiplied.
    candidate = Candidate(
        name,
        float(ratios.mean()),
        float(unbounded.mean()),
        kind="signature",
        references=[sample.sha256 for sample in chosen],
        timed=timed,
        unusual_pressure=any((each.pressure or 0) > UNUSUAL_PRESSURE for each in measured),
    )
    return _Weighed(candidate, ratios.tolist(), bool(regression.names(unbounded.mean())))


def _cautions(best: _Weighed) -> list[str]:
    candidate, cautions = best.candidate, []
    if not candidate.timed:
        cautions.append(UNTIMED_CAUTION)
    if (count := len(candidate.references)) < FEWEST_TO_NAME:
        cautions.append(
            f"{candidate.name} has {counted(count, 'known signature')} to compare with. It takes "
            f"{FEWEST_TO_NAME} to show how they vary, and to name them."
        )
    if candidate.unusual_pressure:
        cautions.append(
            f"The pen's pressure runs quite unlike that in {candidate.name}'s known signatures. The ratio "
            "leaves pressure out, so no name is given."
        )
    return cautions


def _conclude(weighed: list[_Weighed], everyone_compared: bool) -> tuple[Verdict, str]:
    if not weighed:
        reason = "It is unlike every enrolled signature."
        return ("none" if everyone_compared else "not_comparable"), reason
    best, rivals = weighed[0], [each.candidate for each in weighed[1:]]
    said = f"Against {best.candidate.name}'s known signatures, it gives {best.candidate.wording}."
    if best.candidate.log10_lr <= AGAINST["signature"]:
        return ("none" if everyone_compared else "not_comparable"), said
    if rivals and rivals[0].log10_lr >= WEAK_SUPPORT:
        return "inconclusive", f"It fits the signatures of both {best.candidate.name} and {rivals[0].name}."
    if best.named and not best.candidate.unusual_pressure:
        return "match", said
    return "inconclusive", f"{said} That is not enough to call it genuine or an imitation."


def weigh_signatures(
    questioned: Sequence[Sample],
    names: Sequence[str],
    signers: Sequence[str],
    alike: Mapping[str, Sequence[Sample]],
    letters: float,
) -> Identification:
    """`signers` enrolled signatures with this tool, and `alike` has those like the questioned ones."""
    tool, signing = questioned[0].tool, set(signers)
    weighed = [_weigh_signer(name, questioned, known) for name, known in alike.items()]
    weighed.sort(key=lambda each: -(each.candidate.score or 0))
    floor = -load_calibration().bound
    unlike = [
        Candidate(name, floor, floor, kind="signature", different=True)
        for name in signers
        if name not in alike
    ]
    rest = [Candidate(name, kind="signature") for name in names if name not in signing]
    verdict, reason = _conclude(weighed, not rest)
    cautions = [MOUSE_CAUTION] * (tool == "mouse") + (_cautions(weighed[0]) if weighed else [])
    if not signers:
        verdict, reason = "not_comparable", f"No one has enrolled {tool} signatures to compare it with."
    elif rest:
        cautions.append(uncompared_caution(len(rest), len(names), tool, "signatures"))
    candidates = [each.candidate for each in weighed] + unlike + rest
    result = Identification(verdict, reason, candidates, letters, tool, cautions, "signature")
    ratios = weighed[0].ratios if weighed else [0]
    odd = [sample for sample, ratio in zip(questioned, ratios, strict=False) if ratio <= -WEAK_SUPPORT]
    if odd and max(ratios) >= WEAK_SUPPORT:
        reason = f"Unlike the rest, {name_samples(odd, questioned)} may be imitated. Check each by itself."
        return replace(result, verdict="inconclusive", reason=reason, odd=[sample.sha256 for sample in odd])
    return result
