"""Whole pages, protected as a user would and cropped as a forger would: is the hand gone?"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import cv2
import numpy as np

from inkshield.analysis import PageAnalysis, analyse
from inkshield.checking.check import PageCheck
from inkshield.documents.page import Page, to_grey
from inkshield.errors import InkShieldError
from inkshield.lab.bench.tables import markdown, percent
from inkshield.lab.data.pages import KnownPage, known_photos, known_scans
from inkshield.lab.metrics.quality import Transcriber, can_read, error_rate, error_rise
from inkshield.lab.metrics.retrieval import removed, with_interval
from inkshield.lab.metrics.yardstick import COPY, SHRUNK, Yardstick, cut_words
from inkshield.lab.options import BenchOptions
from inkshield.protection.disguise.movement import Movement
from inkshield.protection.disguise.proportions import Proportions
from inkshield.protection.disguise.render import lay_back, outlines_of
from inkshield.protection.protector import Protector
from inkshield.protection.settings import DEFAULT_STRENGTH, STRENGTHS, Disguise

WORDS_A_LINE = 4
LINES_READ = 6  # of each page
Method = Callable[[Page, PageAnalysis], Page]


def paler_ink(page: Page, analysis: PageAnalysis) -> Page:
    return Page(cv2.addWeighted(page.look, 0.6, analysis.emptied(page).look, 0.4, 0))


def bolder_ink(page: Page, analysis: PageAnalysis) -> Page:
    side = 1 + max(1, round(np.median([word.height for word in analysis.words]) / 64))
    inked = cv2.dilate(analysis.ink(), np.ones((side, side))) > 0
    return Page(
        cv2.copyTo(cv2.erode(page.look, np.ones((side, side))), inked.view(np.uint8), page.look.copy())
    )


def noise(page: Page, analysis: PageAnalysis) -> Page:
    change = np.random.default_rng(0).integers(-16, 17, page.look.shape[:2], np.int16) * analysis.mask()
    return Page((page.look.T + change.T).T.clip(0, 255).astype(np.uint8, order="C"))


def random_warp(page: Page, analysis: PageAnalysis) -> Page:
    """Every knot anywhere within the default's reach."""
    rng, reach = np.random.default_rng(0), Disguise().further_reach
    movements = [
        Movement(own, Proportions(), rng.uniform(-reach, reach, (own.knots[0] * own.knots[1], 2)))
        for own in outlines_of(analysis.having("protect"), analysis.words)
    ]
    return lay_back(page, analysis, movements)[0]


def covered(page: Page, analysis: PageAnalysis) -> Page:
    """No disguise can do better, so it shows how much a judge knows a writer by all but the writing."""
    return analysis.emptied(page)


def ink_alone(page: Page, emptied: Page) -> np.ndarray:
    """In grey, without the paper, grid and drawings, as a forger who cleans each word would have it."""
    return 255 - cv2.subtract(to_grey(emptied.look), to_grey(page.look))


CONTROLS: dict[str, Method] = {
    "paler ink": paler_ink,
    "bolder ink": bolder_ink,
    "noise": noise,
    "random warp": random_warp,
    "all writing covered": covered,
}
_DEFAULT = STRENGTHS[DEFAULT_STRENGTH]
VARIANTS = STRENGTHS | {
    "reshaping alone": replace(_DEFAULT, stages=(Disguise(steps=0), _DEFAULT.shield)),
    "warp alone": replace(_DEFAULT, stages=(Disguise(slant=0, width=0, zones=0), _DEFAULT.shield)),
}
USUAL = (*CONTROLS, "reshaping alone", "balanced", "strong")


def _rates(found: Sequence[dict[str, float]]) -> dict[str, str]:
    rates = {forger: percent(fmean([own[forger] for own in found])) for forger in found[0]}
    return {"method": "originals: Top-5 %"} | rates


@dataclass
class Trial:
    """One kind of page, and what the forgers get from the originals."""

    setup: BenchOptions
    pages: Sequence[KnownPage]
    reader: Transcriber | None

    def __post_init__(self) -> None:
        self.yardstick = Yardstick(self.setup, self.pages)
        self.analyses = [analyse(known.page) for known in self.pages]
        self.clean = [self.yardstick.found(known, known.page.look) for known in self.pages]
        self.emptied = [own.emptied(known.page) for known, own in zip(self.pages, self.analyses, strict=True)]
        self.clean_ink = self._found_in_ink([known.page for known in self.pages])
        self.ink_rows = [_rates(self.clean_ink)]
        self.clean_errors = self._errors([known.page for known in self.pages])
        self.verdicts: list[tuple[str, dict[str, float], dict[str, float]]] = []

    def _found_in_ink(self, copies: Sequence[Page]) -> list[dict[str, float]]:
        return [
            self.yardstick.found(known, ink_alone(copy, emptied), generate=False)
            for known, copy, emptied in zip(self.pages, copies, self.emptied, strict=True)
        ]

    def _errors(self, copies: Sequence[Page]) -> np.ndarray | None:
        """(lines, 2): TrOCR's wrong characters and all characters, in lines made of each page's words."""
        if self.reader is None:
            return None
        lines, texts = [], []
        for known, copy in zip(self.pages, copies, strict=True):
            words = cut_words(known, copy.look)
            level = [n for n, box in enumerate(known.boxes) if box.width > box.height]
            for start in range(0, len(level), WORDS_A_LINE)[:LINES_READ]:
                lines.append([words[n] for n in level[start : start + WORDS_A_LINE]])
                texts.append([known.texts[n] for n in level[start : start + WORDS_A_LINE]])
        return self.reader.errors(lines, texts)

    def clean_row(self) -> dict[str, str]:
        row = _rates(self.clean)
        return row | ({} if self.clean_errors is None else {"misreading": error_rate(self.clean_errors)})

    def row(self, name: str) -> dict[str, str]:
        self.setup.log(f"measuring {name}")
        setup, copies, found, statuses = self.setup, [], [], []
        for known, analysis, clean in zip(self.pages, self.analyses, self.clean, strict=True):
            method = (
                CONTROLS.get(name) or Protector(VARIANTS[name], setup.device, weights=setup.weights).protect
            )
            copies.append(method(known.page, analysis))
            found.append(self.yardstick.found(known, copies[-1].look, generate=name in STRENGTHS))
            check = PageCheck(known.page, analysis, setup.device, weights=setup.weights)
            statuses.append(check.report(copies[-1]).status)
            self.verdicts.append((statuses[-1], clean, found[-1]))
        row = {"method": name} | {forger: self.removed(self.clean, found, forger) for forger in found[0]}
        if name in STRENGTHS:
            in_ink = self._found_in_ink(copies)
            cells = {forger: self.removed(self.clean_ink, in_ink, forger) for forger in in_ink[0]}
            self.ink_rows.append({"method": name} | cells)
        if (
            name in STRENGTHS
            and self.clean_errors is not None
            and (errors := self._errors(copies)) is not None
        ):
            row["misreading"] = error_rise(self.clean_errors, errors)
        return row | {"called protected": f"{statuses.count('protected')} of {len(statuses)}"}

    def removed(
        self, clean: Sequence[dict[str, float]], found: Sequence[dict[str, float]], forger: str
    ) -> str:
        before, after = (np.array([own[forger] for own in each]) for each in (clean, found))
        return with_interval(removed(before, after, self.yardstick.chance))


def bench_disguise(setup: BenchOptions) -> str:
    names = setup.strengths or USUAL
    if unknown := set(names) - {*CONTROLS, *VARIANTS}:
        raise InkShieldError(
            f"Unknown method {min(unknown)!r}. Choose from {', '.join([*CONTROLS, *VARIANTS])}."
        )
    reader, split = Transcriber(setup.device) if can_read() else None, "val" if setup.val else "test"
    tables, verdicts = [], []
    for kind, pages in (
        ("CSAFE pages", known_scans(setup.data, split)),
        ("photos", known_photos(setup.data, split)),
    ):
        trial = Trial(setup, pages, reader)
        tables.append(
            markdown(f"Top-5 removed, %, on {len(pages)} {kind}", [trial.clean_row(), *map(trial.row, names)])
        )
        tables.append(markdown("The same, with everything but the ink taken away", trial.ink_rows))
        setup.log("\n".join(tables[-2:]))
        verdicts += trial.verdicts
    rows = []
    for status in sorted({status for status, _, _ in verdicts}):
        clean, found = zip(*(own for said, *own in verdicts if said == status), strict=True)
        cells = {forger: trial.removed(clean, found, forger) for forger in (COPY, SHRUNK)}
        rows.append({"the app says": status, "copies": str(len(clean))} | cells)
    return "\n\n".join([*tables, markdown("Top-5 removed, %, by what the app said", rows)])
