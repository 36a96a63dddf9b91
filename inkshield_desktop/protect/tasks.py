"""The work that runs off the UI thread."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QImage

from inkshield.analysis import PageAnalysis
from inkshield.documents import Page, open_document
from inkshield.documents.encoding import Output
from inkshield.documents.framing import Corners, find_sheet
from inkshield.documents.naming import copy_names, refuse_own_copy
from inkshield.protection import previews
from inkshield.protection.progress import Progress
from inkshield.protection.source import Source, Version, version_of
from inkshield_desktop.jobs import Job, load_module
from inkshield_desktop.protect.items import Choices, Copy, Markups, Run
from inkshield_desktop.widgets.basics import to_qimage

if TYPE_CHECKING:
    from inkshield.checking.forgers_view import ForgersView
    from inkshield.protection.pipeline import Batch

THUMBNAIL_SIDE = 144
MASK_COLOUR = (214, 31, 105)
ENGINE = "inkshield.protection.pipeline"

Levels = list[QImage]  # full size, half size, and so on


@dataclass(frozen=True)
class Glance:
    version: Version
    page_count: int
    is_pdf: bool
    is_signed: bool
    thumbnail: QImage


@dataclass(frozen=True)
class Picture:
    page: Page  # framed
    levels: Levels
    unframed_size: tuple[int, int]


def _levels(pixels: np.ndarray) -> Levels:
    return [to_qimage(level) for level in previews.pyramid(pixels)]


def glance(source: Path) -> Glance:
    with open_document(source) as document:
        refuse_own_copy(source)
        thumbnail = to_qimage(previews.thumbnail(document, 0, THUMBNAIL_SIDE))
        return Glance(version_of(source), len(document), document.is_pdf, document.is_signed, thumbnail)


def page_thumbnails(job: Job, source: Path) -> None:
    """Reports each page's index and thumbnail."""
    with open_document(source) as document:
        for index in range(len(document)):
            job.report((index, to_qimage(previews.thumbnail(document, index, THUMBNAIL_SIDE))))


def picture(source: Source, index: int) -> Picture:
    with source.open() as pages:
        unframed = pages.document.page(index)
        page = pages.framing(index).applied(unframed)
    return Picture(page, _levels(previews.on_screen(page)), unframed.size)


def analysis(job: Job, source: Source, index: int) -> PageAnalysis:
    load_module(ENGINE)
    with source.open() as pages:
        return pages.unedited_analysis(index, job.check_cancelled)


def edited_analysis(job: Job, source: Source, index: int) -> PageAnalysis:
    with source.open() as pages:
        return pages.analysis(index, job.check_cancelled)


def mask(page: Page, edited: PageAnalysis) -> Levels:
    return _levels(previews.masked(previews.on_screen(page), edited.mask(), MASK_COLOUR))


def _saved_page(copy: Path, index: int, size: tuple[int, int]) -> Page:
    """From the very bytes that will be saved."""
    with open_document(copy) as document:
        return previews.at_size(document.page(index, size), size)


def copy_levels(copy: Path, index: int, page: Page) -> Levels:
    return _levels(previews.on_screen(_saved_page(copy, index, page.size)))


def change(copy: Path, index: int, page: Page) -> Levels:
    return _levels(previews.amplified(page, _saved_page(copy, index, page.size)))


def sheet(source: Path, index: int) -> tuple[Levels, Corners]:
    """The page before any framing, and the corners found on it."""
    with open_document(source) as document:
        page = document.page(index)
    return _levels(previews.on_screen(page)), find_sheet(page)


def sample_lines(job: Job, source: Source, index: int, strengths: Sequence[str], seed: int) -> None:
    """Reports each strength with a line of the page as it would come out."""
    load_module(ENGINE)
    from inkshield.protection.sample_line import sample_lines

    with source.open() as pages:
        page, found = pages.page(index), pages.unedited_analysis(index, job.check_cancelled)
    for strength, line in sample_lines(page, found, strengths, seed, job.check_cancelled):
        job.report((strength, to_qimage(previews.on_screen(line))))


def forgers_view(job: Job, source: Source, index: int, copy: Path, choices: Choices) -> ForgersView:
    from inkshield.checking.forgers_view import ForgersView
    from inkshield.devices import pick_device
    from inkshield.protection.shield.surrogates import chosen_generator

    with source.open() as pages, open_document(copy) as saved:
        page, edited = pages.page(index), pages.analysis(index, job.check_cancelled)
        protected = previews.at_size(saved.page_without_text(index, page.size), page.size)
    return ForgersView(
        chosen_generator(choices.settings, pick_device(choices.device)), page, protected, edited
    )


def load_engine(device: str) -> str:
    """Imports torch ahead of the first run, and names the device."""
    load_module(ENGINE)
    from inkshield.devices import describe, pick_device

    return describe(pick_device(device))


def load_sampler() -> None:
    """Imports diffusers ahead of the Forger's view."""
    load_module("diffusers.schedulers.scheduling_flow_match_euler_discrete")


def batch_for(choices: Choices) -> Callable[[], Batch]:
    """The batch is made when a job first calls for it."""
    return cache(lambda: load_module(ENGINE).Batch(choices.settings, choices.seed, choices.device))


def protect(job: Job, source: Source, markups: Markups, choices: Choices, batch: Callable[[], Batch]) -> Run:
    job.report(Progress("Loading the models", 0))
    return Run(batch().draft(source, _news_to(job)), batch(), choices, markups)


def _news_to(job: Job) -> Callable[[Progress], None]:
    """The engine repeats itself to allow a cancel. Waking the window each time would slow the run."""
    last = None

    def report(progress: Progress) -> None:
        nonlocal last
        job.check_cancelled()
        if progress != last:
            job.report(last := progress)

    return report


def make_copy(job: Job, runs: Sequence[Run], output: Output, scratch: Path, suffix: str = "") -> Copy:
    """Under the name that it has when it is pasted or dragged out."""
    source = runs[0].draft.source.path
    with open_document(source) as document:
        name = next(
            copy_names(source, Path(tempfile.mkdtemp(dir=scratch)), suffix or output.suffix(document))
        )
    return Copy(runs[0].batch.save([run.draft for run in runs], name, output, _news_to(job)), output)
