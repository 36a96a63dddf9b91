"""The report's first page: the case, what weakens its findings, and the findings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from inkshield.cases.case import Case
from inkshield.cases.exhibits import Details
from inkshield.cases.report.markup import Section, bullets, facts, join, long_table, tag, when
from inkshield.cases.report.reported import Reported
from inkshield.cases.report.weaknesses import BY_CHANCE, weaknesses
from inkshield.writers.evidence import counted
from inkshield.writers.library import now

LONGEST_DETAIL = 250  # characters; a longer one is given in full under Notes
MOST_RUNS = 4  # of exhibits' numbers after a weakness
NOT_A_PROBABILITY = (
    "A ratio weighs the ink alone. It is not the probability that a person wrote it, which also depends on "
    "the rest of the case."
)


def detail_facts(details: Details) -> dict[str, str]:
    return {
        "Case": details.reference,
        "Examiner": details.examiner,
        "Submitted by": details.submitted_by,
        "Received": details.received,
        "Purpose": details.purpose,
    }


def _shortened(value: str) -> str:
    line = " ".join(value.split())
    return line if len(value) <= LONGEST_DETAIL else f"{line[:LONGEST_DETAIL]}… (in full under Notes)"


def _codes(numbers: Sequence[int]) -> str:
    grouped = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    runs = [[f"Q{number}" for _, number in run] for _, run in grouped]
    if len(runs) > MOST_RUNS:
        return f"{len(numbers)} exhibits, whose pages say so"
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def _all_weaknesses(case: Case, items: Sequence[Reported], searched: int) -> list[str]:
    exhibits = defaultdict(list)
    for item in items:
        for sentence in weaknesses(item):
            exhibits[sentence].append(item.exhibit.number)
    lines = [sentence + f" ({_codes(numbers)})" * (len(items) > 1) for sentence, numbers in exhibits.items()]
    if searched > 1:
        lines.append(
            f"The writer was chosen after a search among {searched:,} people, not listed here. {BY_CHANCE}"
        )
    if corrections := sum(entry.correction for entry in case.log()):
        lines.append(
            f"The examiner made {counted(corrections, 'correction')} by removing, moving or reclassifying "
            "ink. The log has each in bold."
        )
    if others := len(case.exhibits()) - len(items):
        lines.append(f"The case has {counted(others, 'other exhibit')}, which this report doesn't cover.")
    return [*lines, NOT_A_PROBABILITY]


def summary(case: Case, items: Sequence[Reported], searched: int) -> list[Section]:
    """The weaknesses come before the findings, so that they are on page 1 however many those are."""
    stated = {key: _shortened(value) for key, value in detail_facts(case.details()).items()}
    head = join(
        tag("h1", "Report on a comparison of pen ink"),
        facts(stated | {"Reported": when(now())}),
        tag("h2", "What weakens the findings"),
        bullets(_all_weaknesses(case, items, searched)),
    )
    by_search = any(item.ratio and item.ratio.by_search for item in items)
    intro = "Each is about the best supported writer of the case: no other has a higher ratio." * by_search
    rows = [(f"{item.exhibit.code}: {item.exhibit.label}", item.finding) for item in items]
    first, *rest = long_table("Findings", intro, rows, ("Exhibit", "Finding"), [170])
    return [Section(html) for html in (join(head, first), *rest)]
