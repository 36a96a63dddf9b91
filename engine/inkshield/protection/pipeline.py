"""Protects one file from end to end."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from inkshield.devices import CPU, describe, is_out_of_memory, pick_device
from inkshield.documents import Document, Page, open_document
from inkshield.documents.naming import check_replaceable, stamp
from inkshield.documents.writing import Encoding, write_pages
from inkshield.errors import DocumentError, NoInkError
from inkshield.files import atomic_write
from inkshield.mimicry.embedded import CHECKER, SURROGATES, load_reader
from inkshield.protection.check import PageCheck
from inkshield.protection.layout import Edit, find_layout
from inkshield.protection.optimise import Optimiser
from inkshield.protection.progress import Progress
from inkshield.protection.report import PageReport, Report
from inkshield.protection.settings import DEFAULT_STRENGTH, Settings, settings_for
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
) -> Report:
    """Writes a protected copy of `source`, in the format that `target`'s ending names.

    `edits` holds added and excluded regions by page index. `progress` is called several times a second,
    and may raise to cancel. Nothing is written unless the whole run succeeds: a file with no ink raises
    `NoInkError`, and any other trouble with the files `DocumentError`.
    """
    source, target = Path(source), Path(target)
    started = time.monotonic()
    run = _Run(Optimiser(settings_for(strength), pick_device(device), seed), edits or {}, progress)
    try:
        with open_document(source) as document:
            encoding = Encoding.of(target, len(document), jpeg_quality)
            check_replaceable(source, target)
            with atomic_write(target) as file:
                write_pages(file, run.protect(document), encoding, stamp(source))
                file.flush()
                with open_document(Path(file.name)) as saved:
                    pages = run.check(saved)
    except OSError as error:
        raise DocumentError(source, f"can't write {target} ({error.strerror or error})") from error
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise DocumentError(source, "there is not enough memory to protect it") from error
    return Report(source, target, pages, describe(run.optimiser.device), time.monotonic() - started)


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

    def protect(self, document: Document) -> Iterator[Page]:
        if self.optimiser.settings.lpips:
            from inkshield.protection.lpips_vgg import fetch_trunk  # torchvision is slow to load

            self.optimiser.lpips_trunk = fetch_trunk(
                lambda done: self._enter("Downloading LPIPS (59 MB)", done)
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
        layout = find_layout(page, self._edits.get(index, ()), self._pause)
        if not layout.words:
            self._checks.append(None)
            return page

        def on_step(done: float, step: int, objective: float) -> None:
            self._fraction = (index + done) * share
            self._pause(step, objective)

        self._enter(f"Protecting {len(layout.words)} words{where}", index * share)
        # Reading words is little work, and on the CPU it can't run a GPU out of memory.
        surrogates = [load_reader(name, CPU, self.optimiser.weights) for name in SURROGATES]
        turns = upright_turns(page, layout, surrogates)
        protected = self.optimiser.protect(page.turned(turns), layout.turned(turns), on_step, self._pause)
        self._checks.append(PageCheck(load_reader(CHECKER, CPU), page, layout, turns, self._pause))
        return protected.turned(-turns)

    def check(self, saved: Document) -> tuple[PageReport, ...]:
        reports = []
        for index, check in enumerate(self._checks):
            self._enter("Checking the copy", 1 - CHECK_SHARE * (1 - index / len(saved)))
            reports.append(check.report(saved.page(index)) if check else PageReport())
        self._enter("Done", 1)
        return tuple(reports)
