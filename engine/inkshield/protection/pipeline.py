"""Protects one file from end to end."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from inkshield.checksums import shipped_hashes
from inkshield.devices import CPU, describe, is_out_of_memory, pick_device
from inkshield.documents import Document, Page, open_document
from inkshield.documents.naming import check_replaceable, maker_of, refuse_own_copy, stamp
from inkshield.documents.writing import Encoding, write_pages
from inkshield.errors import DocumentError, NoInkError
from inkshield.files import atomic_write
from inkshield.mimicry.embedded import CHECKER, SURROGATES, load_reader
from inkshield.protection.check import PageCheck
from inkshield.protection.forecast import expected_seconds
from inkshield.protection.layout import Edit, Layout, find_layout
from inkshield.protection.optimise import Optimiser
from inkshield.protection.progress import Progress
from inkshield.protection.report import PageReport, Report
from inkshield.protection.settings import DEFAULT_STRENGTH, Settings, settings_for
from inkshield.protection.surrogates import chosen_generator
from inkshield.protection.upright import upright_turns

CHECK_SHARE = 0.08  # of a run's time, roughly


def protect_file(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    strength: str | Settings = DEFAULT_STRENGTH,
    *,
    seed: int = 0,
    device: str = "auto",
    jpeg_quality: int | None = None,
    edits: Mapping[int, Sequence[Edit]] | None = None,
    progress: Callable[[Progress], None] = lambda _: None,
    resume: bool = False,
) -> Report:
    """Writes a protected copy of `source`, in the format that `target`'s ending names.

    `edits` holds added and excluded regions by page index. `progress` is called several times a second,
    and may raise to cancel. With `resume`, a target that this very call made before is checked, not made
    again. Nothing is written unless the whole run succeeds: a file with no ink raises `NoInkError`, and
    any other trouble with the files `DocumentError`.
    """
    source, target, settings = Path(source), Path(target), settings_for(strength)
    started = time.monotonic()
    run = _Run(Optimiser(settings, pick_device(device), seed), edits or {}, progress)
    try:
        with open_document(source) as document:
            refuse_own_copy(document)
            encoding = Encoding.of(target, len(document), jpeg_quality)
            check_replaceable(source, target)
            maker = stamp(source, _recipe(settings, seed, jpeg_quality, edits or {}))
            kept = run.recheck(document, target) if resume and maker_of(target) == maker else None
            pages = kept or run.write(document, target, encoding, maker)
    except OSError as error:
        raise DocumentError(source, f"can't write {target} ({error.strerror or error})") from error
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise DocumentError(source, "there is not enough memory to protect it") from error
    seconds = time.monotonic() - started
    return Report(source, target, pages, describe(run.optimiser.device), seconds, kept is not None)


def _recipe(settings: Settings, *choices: object) -> str:
    """All that a copy depends on besides its source."""
    files = [Path(own) for own in (settings.one_dm, settings.vae) if own]
    versions = [(own.stat().st_size, own.stat().st_mtime_ns) for own in files if own.exists()]
    numbers = replace(settings, one_dm=None, vae=None)
    return repr((version("inkshield"), shipped_hashes(), numbers, len(files), versions, choices))


class _Run:
    """The two passes over a file: protect each page as it is written, then check what was written."""

    def __init__(
        self, optimiser: Optimiser, edits: Mapping[int, Sequence[Edit]], progress: Callable[[Progress], None]
    ) -> None:
        self.optimiser, self._edits, self._progress = optimiser, edits, progress
        self._checks: list[PageCheck | None] = []
        self._stage, self._fraction = "", 0.0

    def _enter(self, stage: str, fraction: float) -> None:
        self._stage, self._fraction = stage, fraction
        self._pause()

    def _pause(self, step: int = 0, objective: float = 0.0) -> None:
        self._progress(
            Progress(self._stage, self._fraction, describe(self.optimiser.device), step, objective)
        )

    def write(
        self, document: Document, target: Path, encoding: Encoding, maker: str
    ) -> tuple[PageReport, ...]:
        with atomic_write(target) as file:
            write_pages(file, self._protect(document), encoding, maker)
            file.flush()
            with open_document(Path(file.name)) as saved:
                return self._check(saved)

    def recheck(self, document: Document, target: Path) -> tuple[PageReport, ...] | None:
        """The report on an earlier copy, or None if it has since been damaged or cut."""
        reports = []
        with suppress(DocumentError), open_document(target) as saved:
            if len(saved) != len(document):
                return None
            for index in range(len(document)):
                self._enter("Checking the earlier copy", index / len(document))
                page, copy = document.page(index), saved.page(index)
                if page.size != copy.size:
                    return None
                layout, turns = self._survey(page, index)
                reports.append(
                    self._page_check(page, layout, turns).report(copy) if layout.words else PageReport()
                )
            return tuple(reports)
        return None

    def _survey(self, page: Page, index: int) -> tuple[Layout, int]:
        layout = find_layout(page, self._edits.get(index, ()), self._pause)
        readers = [load_reader(name, CPU) for name in SURROGATES]  # a few words: no reason to fill a GPU
        return layout, upright_turns(page, layout, readers) if layout.words else 0

    def _page_check(self, page: Page, layout: Layout, turns: int) -> PageCheck:
        return PageCheck(
            load_reader(CHECKER, self.optimiser.device),
            page,
            layout,
            turns,
            self._pause,
            self.optimiser.settings.reach,
        )

    def _protect(self, document: Document) -> Iterator[Page]:
        if self.optimiser.settings.lpips:
            self.optimiser.trunk(lambda done: self._enter("Downloading LPIPS (59 MB)", done))
        if self.optimiser.settings.one_dm:
            self._enter("Loading One-DM", 0)
            chosen_generator(
                self.optimiser.settings,
                self.optimiser.device,
                on_download=lambda done: self._enter("Downloading One-DM's autoencoder (335 MB)", done),
            )
        for index in range(len(document)):
            page = self._protect_page(document, index)
            if index + 1 == len(document) and not any(self._checks):
                raise NoInkError(document.path, "no ink was found, so no copy was made")
            self._enter("Writing the copy", (1 - CHECK_SHARE) * (index + 1) / len(document))
            yield page

    def _protect_page(self, document: Document, index: int) -> Page:
        share = (1 - CHECK_SHARE) / len(document)
        where = f" on page {index + 1} of {len(document)}" if len(document) > 1 else ""
        self._enter(f"Finding the handwriting{where}", index * share)
        page = document.page(index)
        layout, turns = self._survey(page, index)
        if not layout.words:
            self._checks.append(None)
            return page

        def on_step(done: float, step: int, objective: float) -> None:
            self._fraction = (index + done) * share
            self._pause(step, objective)

        stage = f"Protecting {len(layout.words)} words{where}"
        upright = page.turned(turns), layout.turned(turns)
        if self.optimiser.settings.one_dm and self.optimiser.device == CPU and not any(self._checks):
            self._enter("Timing One-DM", index * share)
            seconds = expected_seconds(self.optimiser, *upright, self._pause) * (len(document) - index)
            self._progress(Progress(stage, self._fraction, describe(CPU), expected=seconds))
        self._enter(stage, index * share)
        protected = self.optimiser.protect(*upright, on_step, self._pause)
        self._checks.append(self._page_check(page, layout, turns))
        return protected.turned(-turns)

    def _check(self, saved: Document) -> tuple[PageReport, ...]:
        reports = []
        for index, check in enumerate(self._checks):
            self._enter("Checking the copy", 1 - CHECK_SHARE * (1 - index / len(saved)))
            reports.append(check.report(saved.page(index)) if check else PageReport())
        self._enter("Done", 1)
        return tuple(reports)
