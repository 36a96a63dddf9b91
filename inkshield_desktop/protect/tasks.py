"""The work that runs off the UI thread."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QImage

import inkshield
from inkshield.analysis import Box, Edit, PageAnalysis, analyse
from inkshield.documents import open_document
from inkshield.documents.encoding import Output
from inkshield.documents.naming import refuse_own_copy
from inkshield.protection import previews
from inkshield.protection.progress import Progress
from inkshield_desktop.jobs import Job, load_module
from inkshield_desktop.protect.items import Choices, Edits, Result
from inkshield_desktop.widgets.basics import to_qimage

if TYPE_CHECKING:
    from inkshield.checking.forgers_view import ForgersView

THUMBNAIL_SIDE = 144
MASK_COLOUR = (214, 31, 105)


@dataclass(frozen=True)
class PageKey:
    """All that a page's pictures depend on."""

    source: Path
    version: tuple[int, int]
    page: int
    edits: tuple[Edit, ...]
    copy: Path | None


@dataclass(frozen=True)
class Pictures:
    key: PageKey
    analysis: PageAnalysis
    clean: list[QImage]
    mask: list[QImage]
    protected: list[QImage]  # empty before a run
    change: list[QImage]

    @property
    def words(self) -> list[Box]:
        return [word.box for word in self.analysis.words if word.state == "protect"]


def _levels(pixels: np.ndarray) -> list[QImage]:
    return [to_qimage(level) for level in previews.pyramid(pixels)]


def glance(source: Path) -> tuple[tuple[int, int], int, QImage]:
    """The file's time and size, its number of pages, and a thumbnail."""
    with open_document(source) as document:
        refuse_own_copy(source)
        status, thumbnail = source.stat(), previews.thumbnail(document.page(0), THUMBNAIL_SIDE)
        return (status.st_mtime_ns, status.st_size), len(document), to_qimage(thumbnail)


def draw_page(job: Job, key: PageKey, earlier: Pictures | None) -> Pictures:
    with open_document(key.source) as document:
        page = document.page(key.page)
    if earlier and replace(earlier.key, copy=key.copy) == key:  # only the copy is new
        pictures = replace(earlier, key=key, protected=[], change=[])
    else:
        analysis, clean = analyse(page, job.pause).edited(key.edits), previews.on_screen(page)
        job.pause()
        mask = _levels(previews.masked(clean, analysis.mask(), MASK_COLOUR))
        pictures = Pictures(key, analysis, _levels(clean), mask, [], [])
    if not key.copy:
        return pictures
    with open_document(key.copy) as document:  # the very bytes that will be saved
        copy = document.page(key.page)
    job.pause()
    return replace(
        pictures, protected=_levels(previews.on_screen(copy)), change=_levels(previews.amplified(page, copy))
    )


def forgers_view(job: Job, key: PageKey, analysis: PageAnalysis, choices: Choices) -> ForgersView:
    from inkshield.checking.forgers_view import ForgersView
    from inkshield.devices import pick_device

    pages = []
    for path in (key.source, key.copy or key.source):
        with open_document(path) as document:
            pages.append(document.page(key.page))
        job.pause()
    return ForgersView(choices.settings, pick_device(choices.device), pages[0], pages[1], analysis)


def load_engine(device: str) -> str:
    """Imports torch ahead of the first run, and names the device."""
    load_module("inkshield.protection.pipeline")
    from inkshield.devices import describe, pick_device

    return describe(pick_device(device))


def load_sampler() -> None:
    """Imports diffusers ahead of the Forger's view."""
    load_module("diffusers.schedulers.scheduling_flow_match_euler_discrete")


def protect(job: Job, source: Path, edits: Edits, choices: Choices, scratch: Path) -> Result:
    job.report(Progress("Loading the models", 0))
    with open_document(source) as document:
        suffix = Output(jpeg_quality=choices.jpeg_quality).suffix(document)
    report = inkshield.protect_file(
        source,
        Path(tempfile.mkdtemp(dir=scratch)) / f"copy{suffix}",
        choices.settings,
        seed=choices.seed,
        device=choices.device,
        jpeg_quality=choices.jpeg_quality,
        edits=edits,
        progress=job.report,
    )
    return Result(report, choices, edits)
