"""Writes drafts into a file, and checks the very bytes that were written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from inkshield.analysis import analyse
from inkshield.checking.check import PageCheck
from inkshield.checking.report import SIGNED, PageReport
from inkshield.documents import Page, open_document
from inkshield.documents.compression import in_own_colours
from inkshield.documents.encoding import Encoding, file_size
from inkshield.documents.page import changed_pixels
from inkshield.documents.writing import write_pages
from inkshield.errors import DocumentError
from inkshield.protection.draft import Draft
from inkshield.protection.progress import Tracker
from inkshield.protection.source import Source

READABLE_HEIGHT = 16  # pixels, of a word


def write_copy(
    path: Path, drafts: Sequence[Draft], encoding: Encoding, max_bytes: int | None, tracker: Tracker
) -> list[str]:
    """Returns what the user should know about the copy."""
    most_shrink = max(1, min(draft.word_height for draft in drafts) / READABLE_HEIGHT)
    for own in (own for own in encoding.squeezed() if own.shrink <= most_shrink):
        notes = _write(path, drafts, own, tracker)
        if max_bytes is None or path.stat().st_size <= max_bytes:
            shrunk = f"To fit, its pictures were shrunk to {1 / own.shrink:.0%} of their width."
            return notes + [shrunk] * (own.shrink > 1)
    least = file_size(path.stat().st_size)
    raise DocumentError(
        drafts[0].source.path,
        f"the copy can't fit in {file_size(max_bytes or 0)} and stay readable; the least is {least}",
    )


def _write(path: Path, drafts: Sequence[Draft], encoding: Encoding, tracker: Tracker) -> list[str]:
    first = drafts[0]
    with first.source.open() as pages:
        if not (pages.document.is_pdf and encoding.kind == "PDF" and len(drafts) == 1):
            write_pages(path, _pictures(drafts, encoding, tracker), encoding)
            return [SIGNED] * pages.document.is_signed
        from inkshield.documents.pdf.editing import edited_pdf  # pikepdf would slow the start
        from inkshield.documents.pdf.page_editor import Revision

        def revisions() -> Iterator[Revision]:
            for index in range(len(pages)):
                tracker.enter("Writing the copy", index / len(pages))
                page, analysis = pages.page(index), pages.analysis(index, tracker.check_cancelled)
                ink = analysis.ink() if first.differences[index] else None
                covered = [word.box for word in analysis.words if word.state == "cover"]
                yield Revision(page, first.applied(index, page), ink, covered, pages.framing(index))

        def has_writing(picture: Page) -> bool:
            return any(word.state == "protect" for word in analyse(picture, tracker.check_cancelled).words)

        data, notes = edited_pdf(pages.document, revisions(), encoding, has_writing)
        path.write_bytes(data)
        return [SIGNED] * pages.document.is_signed + notes


def _pictures(drafts: Sequence[Draft], encoding: Encoding, tracker: Tracker) -> Iterator[Page]:
    for number, draft in enumerate(drafts):
        with draft.source.open() as pages:
            for index in range(len(pages)):
                tracker.enter("Writing the copy", (number + index / len(pages)) / len(drafts))
                before = pages.page(index)
                after = draft.applied(index, before)
                if pages.document.is_pdf:
                    after = pages.as_seen(index).with_pixels_of(after, changed_pixels(before, after))
                elif before.storage.few_colours and not encoding.lossless and encoding.kind != "JPEG":
                    after = in_own_colours(after, before)
                yield after


def check_copy(
    path: Path, sources: Sequence[Source], device: torch.device, tracker: Tracker
) -> tuple[PageReport, ...]:
    """A report for each page of a file that holds these sources' pages, in order."""
    reports: list[PageReport] = []
    with open_document(path) as saved:
        for source in sources:
            with source.open() as pages:
                for index in range(len(pages)):
                    tracker.enter("Checking the copy", len(reports) / len(saved))
                    if not (analysis := pages.analysis(index, tracker.check_cancelled)).words:
                        reports.append(PageReport())
                        continue
                    page = pages.page(index)
                    check = PageCheck(page, analysis, device, tracker.check_cancelled)
                    reports.append(check.report(saved.page_without_text(len(reports), page.size)))
    return tuple(reports)
