"""What a report tells the user."""

from pathlib import Path

import pytest

from inkshield import Box, Report
from inkshield.checking.report import NAMES, PageReport

GOOD, UNSURE = PageReport(words=9, verdict="protected"), (Box(0, 0, 9, 9),)


def report(*pages):
    return Report(Path("a.pdf"), Path("b.pdf"), pages, "CPU", 1)


@pytest.mark.parametrize(
    ("page", "status", "advice"),
    [
        (GOOD, "protected", ""),
        (PageReport(), "protected", ""),
        (PageReport(covered=2), "protected", ""),
        (PageReport(words=9, verdict="weak"), "weak", "copied from the writing on page 2. Go further."),
        (PageReport(words=9, verdict="unclear"), "unclear", "can't tell"),
        (PageReport(words=9, verdict="protected", unsure_words=UNSURE), "unclear", "Decide on the marked"),
        (PageReport(unsure_words=UNSURE), "unclear", "Some marks on page 2"),
    ],
)
def test_the_worst_page_gives_the_answer_and_what_to_do(page, status, advice):
    whole = report(GOOD, page)
    assert whole.status == status and whole.verdict.startswith(NAMES[status])
    assert ("can send" in whole.verdict) == (status == "protected")
    said = " ".join(whole.advice("Go further."))
    assert advice in said and bool(said) == bool(advice)


def test_kept_writing_is_named_in_the_answer_itself():
    assert "apart from what you kept" in report(GOOD, PageReport(has_exclusions=True)).verdict
