"""A file's protected pages before they have a format. One draft can be saved in several."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from inkshield.analysis import PageAnalysis
from inkshield.devices import CPU, describe
from inkshield.documents import Page
from inkshield.documents.naming import refuse_own_copy
from inkshield.errors import NoInkError
from inkshield.files import digest_of
from inkshield.protection.progress import Tracker
from inkshield.protection.protector import Protector
from inkshield.protection.source import Pages, Source
from inkshield.protection.spool import Spool

Difference = tuple[np.ndarray, np.ndarray | None]  # of the pixels and of the alpha, wrapping around


@dataclass(frozen=True)
class Draft:
    source: Source
    digest: str  # the source's SHA-256
    differences: tuple[Callable[[], Difference] | None, ...]  # by page; mostly zeros, so they keep small
    word_height: float  # in pixels: the median on the page with the smallest writing
    seconds: float

    @property
    def has_writing(self) -> bool:
        return any(self.differences)

    def applied(self, index: int, page: Page) -> Page:
        if (read := self.differences[index]) is None:
            return page
        pixels, alpha = read()
        return replace(
            page, pixels=page.pixels + pixels, alpha=None if page.alpha is None else page.alpha + alpha
        )

    def require_writing(self) -> Draft:
        if self.has_writing:
            return self
        cause = "no ink is marked to protect" if any(self.source.edits.values()) else "no ink was found"
        raise NoInkError(self.source.path, f"{cause}, so no copy was made")


def make_draft(source: Source, protector: Protector, spool: Spool, tracker: Tracker) -> Draft:
    started = time.monotonic()
    with source.open() as pages:
        refuse_own_copy(source.path)
        digest = digest_of(source.path)
        differences: list[Callable[[], Difference] | None] = []
        heights: list[float] = []
        protector.prepare(tracker.enter)
        for index in range(len(pages)):
            tracker.enter(f"Finding the handwriting{_where(index, pages)}", index / len(pages))
            analysis = pages.analysis(index, tracker.check_cancelled)
            if all(word.state == "keep" for word in analysis.words):
                differences.append(None)
                continue
            protected = _protected(pages, index, analysis, protector, tracker, forecast=not heights)
            differences.append(spool.put(_difference(pages.page(index), protected)))
            heights.append(float(np.median([min(word.box[2:]) for word in analysis.words])))
        return Draft(
            replace(source, version=pages.version),
            digest,
            tuple(differences),
            min(heights, default=np.inf),
            time.monotonic() - started,
        )


def _difference(before: Page, after: Page) -> Difference:
    alpha = None if before.alpha is None or after.alpha is None else after.alpha - before.alpha
    return after.pixels - before.pixels, alpha


def _where(index: int, pages: Pages) -> str:
    return f" on page {index + 1} of {len(pages)}" if len(pages) > 1 else ""


def _protected(
    pages: Pages, index: int, analysis: PageAnalysis, protector: Protector, tracker: Tracker, forecast: bool
) -> Page:
    states = [word.state for word in analysis.words]
    page, count = pages.page(index), states.count("protect") + states.count("cover")
    if not count:
        return page
    stage, expected = f"Protecting {count} word{'s' * (count > 1)}{_where(index, pages)}", 0.0
    if forecast and "protect" in states and protector.settings.one_dm and protector.device == CPU:
        tracker.enter("Timing One-DM", index / len(pages))
        expected = protector.expected_seconds(page, analysis, tracker.check_cancelled) * (len(pages) - index)
    tracker.enter(stage, index / len(pages), expected)

    def on_step(done: float, step: int, objective: float) -> None:
        tracker.device = describe(protector.device)
        tracker.step((index + done) / len(pages), step, objective)

    return protector.protect(page, analysis, on_step=on_step, check_cancelled=tracker.check_cancelled)
