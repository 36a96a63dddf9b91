"""The check sees the hand, and not the pen."""

import cv2
import numpy as np
import pytest

from inkshield import STRENGTHS
from inkshield.analysis import analyse
from inkshield.checking.check import PageCheck, verdict_of
from inkshield.checking.report import Found
from inkshield.devices import CPU
from inkshield.documents import Page
from inkshield.protection.protector import Protector

CHANGES = {
    "none": lambda page: page,
    "darker": lambda page: 255 - 1.8 * (255 - page),
    "paler": lambda page: 255 - 0.5 * (255 - page),
    "bolder": lambda page: cv2.erode(page, np.ones((3, 3))),
    "noisy": lambda page: page + np.random.default_rng(0).normal(0, 10, page.shape),
    "half the size": lambda page: cv2.resize(page, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
}


@pytest.fixture(scope="module")
def page(ballpoint):
    return Page(ballpoint[:260])


@pytest.fixture(scope="module")
def check(page):
    return PageCheck(page, analyse(page), CPU)


@pytest.mark.parametrize("change", CHANGES)
def test_another_pen_is_not_called_protected(page, check, change):
    report = check.report(Page(CHANGES[change](page.pixels.astype(float)).clip(0, 255).astype(np.uint8)))
    assert report.status == "weak"
    assert report.found.after > 0.8 * report.found.before > 0.4 * report.words


def test_an_invisible_change_is_not_called_protected(page, check):
    assert check.report(Protector(STRENGTHS["light"], CPU).protect(page, analyse(page))).status == "weak"


def test_the_worst_way_of_sharing_decides():
    counts = [
        (10, 0, 10, 0, 10, 0),
        (10, 9, 10, 0, 10, 0),
        (10, 0, 10, 9, 10, 0),
        (10, 0, 10, 0, 10, 9),
        (1, 0),
    ]
    assert [verdict_of(12, Found(*each)) for each in counts] == [
        "protected",
        "weak",
        "weak",
        "weak",
        "unclear",
    ]
