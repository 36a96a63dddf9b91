"""What a case report says, as HTML. The window turns it into a PDF."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from html import escape
from importlib.metadata import version
from typing import TYPE_CHECKING

from inkshield.checksums import verified
from inkshield.files import resource
from inkshield.ink.sample import Sample
from inkshield.writers.evidence import SCALE, Candidate, Identification, ratio_text

if TYPE_CHECKING:
    from inkshield.writers.model import WriterModel

LISTED_CANDIDATES = 10
PICTURE_SIZE = (600, 130)
LIMITS = (
    "The method was never tested on disguised writing or on skilled forgery, and detects neither.",
    "The ratio weighs the ink alone. It is not the probability that the person wrote it, which also depends "
    "on the rest of the case.",
    "Nearly all validation writers gave their ink on one day and on one device. Writing drifts with time, "
    "health, posture and tablet, so real cases can be harder than the figures here.",
    "The validation writers wrote Latin letters, digits or Chinese characters. Their likeness to the people "
    "who matter in this case is unknown.",
    "The model reads the pen's path and relative speed. It doesn't use size, pressure, tilt or meaning.",
)


@dataclass(frozen=True)
class Case:
    reference: str
    examiner: str
    notes: str
    result: Identification
    candidate: Candidate
    questioned: Sequence[Sample]
    known: Sequence[Sample]


def _text(value: str) -> str:
    return escape(value).replace("\n", "<br>")


def _table(rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> str:
    head = "".join(f'<th align="left" bgcolor="#eceff4">{_text(cell)}</th>' for cell in header)
    body = "".join(f"<tr>{''.join(f'<td>{_text(cell)}</td>' for cell in row)}</tr>" for row in rows)
    head = f"<thead><tr>{head}</tr></thead>" if head else ""
    return f'<table width="100%" cellpadding="3" cellspacing="0">{head}{body}</table>'


def _samples(samples: Sequence[Sample]) -> str:
    rows = (
        (
            str(number),
            "\n".join(filter(None, (sample.text, sample.source, sample.written))),
            f"{sample.tool}, {sample.device or 'device not recorded'}",
            f"{sample.sha256[:32]}\n{sample.sha256[32:]}",
        )
        for number, sample in enumerate(samples, 1)
    )
    table = _table(rows, ("No.", "Sample", "Device", "SHA-256 of the path"))
    return f'<div style="font-size: 8pt">{table}</div>'


def _validation(model: WriterModel) -> str:
    figures = json.loads(verified(resource("weights/cmae.validation.json")).read_bytes())
    if figures["sha256"] != model.sha256:
        return "<p>These weights have not been validated.</p>"
    return _table((row.values() for row in figures["rows"]), list(figures["rows"][0]))


def report_html(case: Case, model: WriterModel) -> str:
    """Its two pictures are named `questioned` and `known`."""
    result, candidate, calibration = case.result, case.candidate, model.calibration
    name, ratio = _text(candidate.name), ratio_text(abs(candidate.log10_lr))
    likelier, other = ("H1", "H2") if candidate.log10_lr >= 0 else ("H2", "H1")
    finding = (
        f"<b>Likelihood ratio {ratio_text(candidate.log10_lr)}: {candidate.wording}.</b> "
        f"The ink is about {ratio} times as probable if {likelier} is true as if {other} is."
    )
    if abs(candidate.log10_lr) >= calibration.bound:
        finding += " This is the most that the validation data can support."
    facts = {
        "Case": case.reference,
        "Examiner": case.examiner,
        "Date": datetime.now().astimezone().isoformat(" ", "minutes"),
        "Notes": case.notes,
    }
    ranking = [(c.name, ratio_text(c.log10_lr), c.wording) for c in result.candidates[:LISTED_CANDIDATES]]
    scale = ", ".join(f"{words} from {ratio_text(start)}" for start, words in reversed(SCALE))
    return f"""
<h1>Writer comparison report</h1>
<p>{"<br>".join(f"<b>{key}:</b> {_text(value)}" for key, value in facts.items() if value)}</p>
<h2>Propositions</h2>
<p><b>H1:</b> {name} wrote the questioned ink.<br><b>H2:</b> Someone else wrote it.</p>
<h2>Finding</h2>
<p>{finding}</p>
{"".join(f"<p><b>Caution:</b> {_text(caution)}</p>" for caution in result.cautions)}
<p>Questioned ink, about {result.letters:.0f} letters:<br>
<img src="questioned" width="{PICTURE_SIZE[0]}"></p>
<p>Known ink of {name}, about {candidate.letters:.0f} letters:<br>
<img src="known" width="{PICTURE_SIZE[0]}"></p>
<h2>Search of the library</h2>
<p>Writers enrolled: {len(result.candidates)}. Verdict: <b>{_text(result.headline)}</b>.
{_text(result.reason)}</p>
{_table(ranking, ("Best candidates", "Ratio", "Wording"))}
<h2 style="page-break-before: always">Method</h2>
<p>InkShield {version("inkshield")}, CMAE model version {model.version}, with SHA-256<br>{model.sha256}</p>
<p>The model's score becomes a ratio through a calibration, by amount of ink, on {calibration.writers} writers
who took no part in its training. Ratios are bounded at {calibration.writers} either way. Support is called
{scale}.</p>
<h2>Validation</h2>
<p>On further writers, used in neither training nor calibration:</p>
{_validation(model)}
<h2>Limits</h2>
<ul>{"".join(f"<li>{limit}</li>" for limit in LIMITS)}</ul>
<h2>Questioned samples</h2>
{_samples(case.questioned)}
<h2>Known samples</h2>
{_samples(case.known)}
"""
