"""One exhibit as it is reported: the writer in question, and the finding in words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from inkshield.cases.case import Case
from inkshield.cases.exhibits import Exhibit, Finding
from inkshield.cases.report.error_rates import error_rates
from inkshield.ink.sample import Sample
from inkshield.writers.evidence import Candidate, Identification, ratio_text, strength
from inkshield.writers.library import Specimen
from inkshield.writers.side_by_side import compared_ink


@dataclass(frozen=True)
class Ratio:
    candidate: Candidate
    known: Sequence[Sample]  # that it rests on
    known_is_mixed: bool
    by_search: bool  # whether the writer is the best of several, and not one chosen beforehand
    error_rates: str

    @property
    def propositions(self) -> tuple[str, str]:
        name = self.candidate.name
        if self.candidate.kind == "signature":
            return f"{name} signed it", f"someone else imitated {name}'s signature"
        return f"{name} wrote it", f"someone other than {name} wrote it"

    @property
    def in_words(self) -> str:
        log10_lr = self.candidate.log10_lr
        likelier, other = self.propositions if log10_lr > 0 else self.propositions[::-1]
        if (words := strength(log10_lr)) is None:
            return f"The ink is about as probable if {likelier} as if {other}. It supports neither."
        return (
            f"The ink is about {ratio_text(abs(log10_lr))} times as probable if {likelier} as if {other}. "
            f"That is {words} support for the first of these."
        )


@dataclass(frozen=True)
class Reported:
    exhibit: Exhibit
    findings: list[Finding]  # by each version of the method; the last is the present one
    questioned: list[Sample]
    ratio: Ratio | None
    why_no_ratio: str = ""

    @property
    def result(self) -> Identification:
        return self.findings[-1].result

    @property
    def finding(self) -> str:
        return self.ratio.in_words if self.ratio else f"No ratio is given. {self.why_no_ratio}"


def reported(
    case: Case, number: int, writer: str | None, specimens: Callable[[str], list[Specimen]]
) -> Reported:
    """Against `writer`, or else the best supported one."""
    case.library.check_cancelled()
    exhibit, findings, samples = case.check(number), case.findings(number), case.samples(number)
    for file in exhibit.files:
        case.original(file.sha256)  # the report vouches for the hash
    result = findings[-1].result
    if (candidate := result.best) is None or result.odd:
        return Reported(exhibit, findings, samples, None, result.reason)
    if writer:
        all_kept = findings[-1].enrolled == len(result.candidates)
        everyone = (result if all_kept else case.library.identify(samples, exhibit.kind)).candidates
        candidate = next((each for each in everyone if each.name == writer), Candidate(writer))
    if not candidate.compared:
        return Reported(exhibit, findings, samples, None, f"{writer} has enrolled no ink of this kind.")
    if candidate.different:
        theirs = f"{writer}'s" if writer else "any that is enrolled"
        return Reported(exhibit, findings, samples, None, f"It is quite another signature than {theirs}.")
    own = specimens(candidate.name)
    known = compared_ink(own, result, candidate)
    ratio = Ratio(
        candidate,
        known,
        any(each.odd and each.sample in known for each in own),
        not writer and findings[-1].compared > 1,
        error_rates(result, candidate, case.library.model),
    )
    return Reported(exhibit, findings, samples, ratio)
