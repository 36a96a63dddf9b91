"""Protects one file from end to end."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from inkshield.analysis import Edit, PageAnalysis, analyse
from inkshield.checking.check import PageCheck
from inkshield.checking.report import PageReport, Report
from inkshield.checksums import shipped_hashes
from inkshield.devices import CPU, describe, is_out_of_memory, pick_device
from inkshield.documents import Document, Page, open_document
from inkshield.documents.naming import check_replaceable, maker_of, refuse_own_copy, stamp
from inkshield.documents.writing import Encoding, write_pages
from inkshield.errors import DocumentError, NoInkError
from inkshield.files import atomic_write
from inkshield.protection.progress import Progress
from inkshield.protection.protector import Protector
from inkshield.protection.settings import DEFAULT_STRENGTH, Settings, settings_for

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
    run = _Run(Protector(settings, pick_device(device), seed), edits or {}, progress)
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
    return Report(source, target, pages, describe(run.protector.device), seconds, kept is not None)


def _recipe(settings: Settings, *choices: object) -> str:
    """All that a copy depends on besides its source."""
    files = [Path(own) for own in (settings.one_dm, settings.vae) if own]
    versions = [(own.stat().st_size, own.stat().st_mtime_ns) for own in files if own.exists()]
    numbers = replace(settings, one_dm=None, vae=None)
    return repr((version("inkshield"), shipped_hashes(), numbers, len(files), versions, choices))


class _Run:
    """The two passes over a file: protect each page as it is written, then check what was written."""

    def __init__(
        self, protector: Protector, edits: Mapping[int, Sequence[Edit]], progress: Callable[[Progress], None]
    ) -> None:
        self.protector, self._edits, self._progress = protector, edits, progress
        self._checks: list[PageCheck | None] = []
        self._stage, self._fraction = "", 0.0

    def _enter(self, stage: str, fraction: float) -> None:
        self._stage, self._fraction = stage, fraction
        self._pause()

    def _pause(self, step: int = 0, objective: float = 0.0) -> None:
        self._progress(
            Progress(self._stage, self._fraction, describe(self.protector.device), step, objective)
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
                check = PageCheck(page, self._analyse(page, index), self.protector.device, self._pause)
                reports.append(check.report(copy))
            return tuple(reports)
        return None

    def _analyse(self, page: Page, index: int) -> PageAnalysis:
        return analyse(page, self._pause).edited(self._edits.get(index, ()))

    def _protect(self, document: Document) -> Iterator[Page]:
        self.protector.prepare(self._enter)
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
        analysis = self._analyse(page, index)
        words = [word for word in analysis.words if word.state != "keep"]
        if not words:
            self._checks.append(None)
            return page

        def on_step(done: float, step: int, objective: float) -> None:
            self._fraction = (index + done) * share
            self._pause(step, objective)

        stage = f"Protecting {len(words)} words{where}"
        if self.protector.settings.one_dm and self.protector.device == CPU and not any(self._checks):
            self._enter("Timing One-DM", index * share)
            seconds = self.protector.expected_seconds(page, analysis, self._pause) * (len(document) - index)
            self._progress(Progress(stage, self._fraction, describe(CPU), expected=seconds))
        self._enter(stage, index * share)
        protected = self.protector.protect(page, analysis, on_step, self._pause)
        self._checks.append(PageCheck(page, analysis, self.protector.device, self._pause))
        return protected

    def _check(self, saved: Document) -> tuple[PageReport, ...]:
        reports = []
        for index, check in enumerate(self._checks):
            self._enter("Checking the copy", 1 - CHECK_SHARE * (1 - index / len(saved)))
            reports.append(check.report(saved.page(index)) if check else PageReport())
        self._enter("Done", 1)
        return tuple(reports)
