"""The report's page on one exhibit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from inkshield.cases.exhibits import Details, Finding
from inkshield.cases.report.markup import (
    Html,
    Section,
    bullets,
    facts,
    file_facts,
    image,
    join,
    small,
    table,
    tag,
    when,
)
from inkshield.cases.report.reported import Ratio, Reported
from inkshield.cases.report.weaknesses import weaknesses
from inkshield.ink.sample import Sample
from inkshield.writers.evidence import counted, listed, ratio_text
from inkshield.writers.side_by_side import measures
from inkshield.writers.signatures.calibration import load_calibration

if TYPE_CHECKING:
    from inkshield.writers.model import WriterModel

LISTED_CANDIDATES = 10


def _recorded(samples: Sequence[Sample], fact: str) -> str:
    return listed(sorted({getattr(sample, fact) or "not recorded" for sample in samples}), 3)


def _facts(item: Reported, details: Details) -> Html:
    exhibit, result, samples = item.exhibit, item.result, item.questioned
    ink = "A signature" if result.kind == "signature" else f"Text of about {result.letters:.0f} letters"
    ink += f" by {result.tool}, in {counted(len(samples), 'sample')}."
    if unused := len(samples) - len({sample.sha256 for sample in samples} - set(result.left_out)):
        ink += f" {unused} of them took no part, being repeats or copies of known ink."
    ink += f" Device: {_recorded(samples, 'device')}. Written: {when(_recorded(samples, 'written'))}."
    stated = {
        "Submitted by": exhibit.submitted_by or details.submitted_by,
        "Received": exhibit.received or details.received,
        "Files": Html("<br>".join(map(file_facts, exhibit.files))),
        "Ink": ink,
        "Checked": f"{when(item.findings[-1].made)}\n{item.findings[-1].method}",
    }
    return facts(stated | ({"Notes": exhibit.notes} if exhibit.notes else {}))


def _ratio(ratio: Ratio, model: WriterModel) -> Html:
    candidate, (first, second) = ratio.candidate, ratio.propositions
    if candidate.kind == "signature":
        people, bound = load_calibration().signers, load_calibration().bound
        population = (
            f"That person is taken to be like the skilled forgers of the {people} signers in the SVC2004 "
            "collection, whose signatures are in Latin letters or Chinese characters."
        )
    else:
        people, bound = model.calibration.writers, model.calibration.bound
        population = (
            f"That person is taken to write naturally, on the same kind of device, and to be like the "
            f"{people} people of the calibration, who wrote Latin letters, digits or Chinese characters."
        )
    figure = f" The likelihood ratio of H1 to H2 is {ratio_text(candidate.log10_lr)}."
    if abs(candidate.log10_lr) >= bound - 1e-9:
        figure += f" That is the cap, since a calibration on {people} people can show no more."
    return join(
        tag("h3", "Propositions"),
        tag(
            "p",
            tag("b", "H1:"),
            f" {first}.\n",
            tag("b", "H2:"),
            f" {second}. {population} How like the people in this case they are is not known.",
        ),
        tag("h3", "Finding"),
        tag("p", tag("b", ratio.in_words), figure),
        tag("h3", "Error rates"),
        tag("p", ratio.error_rates),
    )


def _all_writers(finding: Finding) -> Html:
    listed_here = finding.result.candidates[:LISTED_CANDIDATES]
    intro = f"{finding.compared} of the {finding.enrolled} could be compared."
    if more := finding.enrolled - len(listed_here):
        intro += f" The {more} not listed have no more support than the last, or were not compared."
    rows = [(each.name, each.ratio, each.wording) for each in listed_here]
    return join(tag("h3", "All writers of the case"), tag("p", intro), small(table(rows)))


def _earlier(finding: Finding) -> Html:
    best = finding.result.best
    outcome = f"{best.ratio} for {best.name}" if best and best.ratio else "no ratio"
    return tag("p", f"Earlier, on {when(finding.made)}, {finding.method} gave {outcome}.")


def exhibit_page(item: Reported, details: Details, model: WriterModel, repeat_weaknesses: bool) -> Section:
    exhibit, ratio, finding = item.exhibit, item.ratio, item.findings[-1]
    parts = [tag("h2", f"Exhibit {exhibit.code}: {exhibit.label}"), _facts(item, details)]
    parts += [_ratio(ratio, model)] if ratio else [tag("h3", "Finding"), tag("p", tag("b", item.finding))]
    if cautions := dict.fromkeys(item.result.cautions + weaknesses(item) * repeat_weaknesses):
        parts += [tag("h3", "Cautions"), bullets(cautions)]
    pictures: dict[str, Sequence[Sample]] = {"questioned": item.questioned}
    parts.append(image("The questioned ink:", "questioned"))
    if ratio:
        pictures["known"] = ratio.known
        samples = counted(len(ratio.known), "sample")
        parts.append(image(f"The known ink of {ratio.candidate.name} that was compared, {samples}:", "known"))
        if ratio.candidate.kind == "signature":
            parts.append(table(measures(item.questioned, ratio.known), ("Measure", "Questioned", "Known")))
    if item.result.best and finding.enrolled > 1 and not item.result.odd:
        parts.append(_all_writers(finding))
    return Section(join(*parts, *map(_earlier, item.findings[:-1])), pictures)
