"""Puts a report together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from inkshield.cases.case import Case
from inkshield.cases.report.appendix import closing, known_ink, log
from inkshield.cases.report.exhibit_page import exhibit_page
from inkshield.cases.report.markup import Section
from inkshield.cases.report.reported import reported
from inkshield.cases.report.summary import MOST_RUNS, summary
from inkshield.errors import InkShieldError


@dataclass(frozen=True)
class CaseReport:
    reference: str
    sections: list[Section]


def _report(case: Case, numbers: Sequence[int], writer: str | None, searched: int = 0) -> CaseReport:
    details, specimens = case.details(), cache(case.library.specimens)
    items = [reported(case, number, writer, specimens) for number in numbers]
    pages = [exhibit_page(item, details, case.library.model, len(items) > MOST_RUNS) for item in items]
    appendix = [*known_ink(case, items, specimens), *log(case), closing(case, items)]
    return CaseReport(details.reference, [*summary(case, items, searched), *pages, *appendix])


def build_report(case: Case, numbers: Sequence[int] | None = None, writer: str | None = None) -> CaseReport:
    """On these exhibits, or all. Each is reported against `writer`, or else its best supported writer."""
    numbers = numbers or [exhibit.number for exhibit in case.exhibits()]
    if not numbers:
        raise InkShieldError("The case has no exhibits to report on.")
    if case.has_own_writers:
        return _report(case, numbers, writer)
    if writer is None:
        raise InkShieldError("Choose the writer whom the report is about.")
    # A shared library holds the people of other cases. Only the writer in question may appear.
    with Case() as narrowed:
        narrowed.remember(**vars(case.details()))
        narrowed.add_writers(case.library, "a library", [writer])
        for number in numbers:
            narrowed.copy_exhibit(case, number)
        return _report(narrowed, numbers, writer, searched=len(case.library.writers()))
