"""Replaces the handwriting on one page of a PDF, and leaves the rest as it is written.

A picture that holds writing is made anew from what the page shows, so nothing that it hid survives. Vector
ink and ink annotations are removed, and the new ink is laid over the page as a transparent picture.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

from inkshield.documents.compression import in_own_colours
from inkshield.documents.encoding import Encoding
from inkshield.documents.framing import Framing
from inkshield.documents.page import Page, Storage, changed_pixels
from inkshield.documents.pdf import pictures
from inkshield.documents.pdf.annotations import remove_handwritten, remove_look
from inkshield.documents.pdf.carriers import (
    Carriers,
    clips,
    grown,
    is_opaque,
    is_thin,
    lies_within,
    outlines,
    pen_width,
    window_of,
)
from inkshield.documents.pdf.content import Content, Tangled
from inkshield.documents.pdf.geometry import cut_out, matrix_of, page_to_pixels, sides
from inkshield.documents.pdf.layers import Layers
from inkshield.documents.pdf.marks import INVISIBLE_TEXT, Mark, State
from inkshield.documents.pdf.overlay import new_overlay
from inkshield.documents.pdf.rendering import SCAN_SHARE, drawn_without_text
from inkshield.documents.pdf.scrubbing import annotations_of, keep_only

TYPED = {
    f"/{name}"
    for name in ["Link", "Text", "Popup", "FreeText", "Highlight", "Underline", "Squiggly", "StrikeOut"]
}


@dataclass(frozen=True, eq=False)
class Revision:
    """A page drawn without its text, before and after protection."""

    before: Page
    after: Page
    ink: np.ndarray | None = None  # each pixel's share of the writing that was changed, 0 to 255
    covered: Sequence[tuple[int, int, int, int]] = ()  # x, y, width, height
    framing: Framing = field(default_factory=Framing)  # already applied


class PageEditor:
    def __init__(self, pdf: pikepdf.Pdf, page: pikepdf.Page, revision: Revision, encoding: Encoding) -> None:
        self._pdf, self._page, self._revision, self._encoding = pdf, page, revision, encoding
        self._layers = Layers(pdf)
        self._size = revision.before.size
        if revision.framing.turns % 4:
            page.Rotate = (int(page.get("/Rotate", 0)) - 90 * revision.framing.turns) % 360
        self._to_pixels = page_to_pixels(page, self._size)
        self._content: Content | None = None
        self._as_it_came: Any = page.get("/Contents", Array())
        self._lifted = np.zeros(self._size[::-1], bool)  # where removed marks may have shown
        self.removed_hidden = False

    def edit(self, has_writing: Callable[[Page], bool]) -> None:
        """Raises `Tangled` if any of the original writing would stay in the file."""
        revision = self._revision
        self._content = Content(self._page, None, State(self._to_pixels), self._layers)
        if revision.framing.corners:
            raise Tangled
        marks, carriers = (
            list(self._content.marks()),
            Carriers(revision.before, revision.after, revision.ink, has_writing),
        )
        for area, hidden in remove_handwritten(
            self._pdf, self._page, self._to_pixels, self._layers, carriers
        ):
            self._lifted[window_of(area, 2)] = True
            self.removed_hidden |= hidden
        self._drop_paths(marks, carriers)
        left = carriers.ink
        if carriers.any_ink and self._lifted.any():
            left = carriers.ink_left_in(self._drawn(), marks)
        holders = self._pictures_with_writing(marks, left, carriers)
        groups = self._group_pictures(holders, marks)
        replaced = list(groups)
        if groups:
            protected = self._without_lines(marks[marks.index(replaced[0]) :], carriers.ink)
            for mark, group in groups.items():
                mark.replacement = self._remade(group, protected)
        self._drop_text_of_covered_words(marks, replaced)
        elsewhere = ~grown(self._area(replaced), 1)
        overlay = self._lifted | (changed_pixels(revision.before, revision.after) & elsewhere)
        if overlay.any() or (left & elsewhere).any():
            base = self._drawn()
            if (carriers.ink_left_in(base, marks) & elsewhere).any():
                raise Tangled
            self._store(new_overlay(self._pdf, revision.after, base, overlay, self._encoding))
        else:
            self._store()

    def _area(self, marks: list[Mark]) -> np.ndarray:
        area = np.zeros(self._lifted.shape, np.uint8)
        for mark in marks:
            cv2.fillConvexPoly(area, mark.lines[0].clip(-1e6, 1e6).round().astype(np.int32), (1,))
        return area.view(bool)

    def _drop(self, mark: Mark) -> None:
        if clips(mark) or mark.state.soft_mask or mark.state.patterns:
            raise Tangled
        mark.dropped = True
        self._lifted[window_of(mark.corners, pen_width(mark) + 2)] = True

    def _drop_paths(self, marks: list[Mark], carriers: Carriers) -> None:
        above: list[Mark] = []
        for mark in reversed(marks):
            if mark.kind == "picture" and is_opaque(mark):
                above.append(mark)
            elif carriers.draws_ink(mark):
                self._drop(mark)
            elif mark.kind == "path" and not mark.state.patterns and carriers.hides_ink(mark, above):
                self._drop(mark)
                self.removed_hidden = True

    def _pictures_with_writing(self, marks: list[Mark], ink: np.ndarray, carriers: Carriers) -> list[Mark]:
        return [
            mark
            for mark in marks
            if mark.kind == "picture"
            and (
                (ink[window_of(mark.corners)].any() and not mark.state.hidden) or carriers.hides_ink(mark, [])
            )
        ]

    def _group_pictures(self, holders: list[Mark], marks: list[Mark]) -> dict[Mark, list[Mark]]:
        """Those to make anew in their place, each with the stencils that join it. The others are dropped."""
        groups: dict[Mark, list[Mark]] = {}
        after_text, wanted = False, set(holders)
        for mark in marks:
            after_text |= mark.kind == "text" and mark.state.text_mode != INVISIBLE_TEXT
            if mark.kind != "picture":
                continue
            below = next((own for own in reversed(groups) if lies_within(mark, own)), None)
            shown = self._lifted[window_of(mark.corners)].size / self._lifted.size
            hides_others = below or after_text or mark.state.hidden or mark.state.see_through  # if opaque
            if below and not mark.state.hidden and pictures.is_stencil(mark.picture):
                mark.dropped = True
                groups[below].append(mark)
            elif mark not in wanted:
                continue
            elif mark.state.soft_mask:
                raise Tangled
            elif shown and (is_opaque(mark) or (shown > SCAN_SHARE and not hides_others)):
                groups[mark] = [mark]
            else:
                self._drop(mark)
                self.removed_hidden |= mark.state.hidden or not shown
        return groups

    def _without_lines(self, marks: list[Mark], ink: np.ndarray) -> Page:
        """The protected page without the thin paths over its pictures. They stay paths, and would double."""
        before, after = self._revision.before, self._revision.after
        lines = [mark for mark in marks if mark.kind == "path" and not mark.dropped and is_thin(mark)]
        if not lines:
            return after
        for mark in lines:
            mark.dropped = True
        plain = Page(self._drawn())
        for mark in lines:
            mark.dropped = False
        near_lines = outlines(lines, self._size) & ~grown(ink | changed_pixels(before, after), 1)
        return after.with_pixels_of(plain, near_lines)

    def _remade(self, group: list[Mark], protected: Page) -> Stream:
        first, encoding = group[0], self._encoding
        size = np.max(
            [
                pictures.size_of(mark.picture) * sides(first.state.matrix) / sides(mark.state.matrix)
                for mark in group
            ],
            0,
        )
        size = np.minimum(size, np.maximum(sides(first.state.matrix) + 1, 1)).round().clip(1).astype(int)
        storage = pictures.storage_of([mark.picture for mark in group])
        before, after = (
            Page(cut_out(page.look, first.state.matrix, size), storage=storage)
            for page in (self._revision.before, protected)
        )
        if not encoding.lossless and any(pictures.is_stencil(mark.picture) for mark in group[1:]):
            return pictures.layered_picture(self._pdf, after.shrunk(encoding.shrink))
        if storage.few_colours and not encoding.lossless:
            after = in_own_colours(after, before)
        return pictures.new_picture(self._pdf, after.shrunk(encoding.shrink), encoding)

    def _drop_text_of_covered_words(self, marks: list[Mark], replaced: list[Mark]) -> None:
        """A scan's unseen text spells out what was covered. Lines go whole, as only starts are known."""
        behind = False
        for mark in reversed(marks):
            behind |= mark in replaced
            if mark.kind == "text" and (behind or mark.state.text_mode == INVISIBLE_TEXT):
                x, y = mark.lines[0][0]
                for left, top, width, height in self._revision.covered:
                    across, start, length = (y, top, height) if width >= height else (x, left, width)
                    mark.dropped |= bool(start - length / 4 <= across <= start + length * 1.25)

    def _store(self, overlay: tuple[Stream, np.ndarray] | None = None) -> None:
        assert self._content
        data, resources = self._content.rewritten(self._pdf)
        self._page.Resources = resources
        if overlay:
            self._paint(data or self._content.as_written(), *overlay)
        else:
            self._page.Contents = self._as_it_came if data is None else self._pdf.make_stream(data)

    def _paint(self, data: bytes, picture: Stream, corners: np.ndarray) -> None:
        """Sets the page's instructions to these, and then a picture over those pixels."""
        # A little inside them, since viewers round a picture's box outward.
        (left, top), (right, bottom) = corners[0] + 1e-3, corners[1] - 1e-3
        place = matrix_of((right - left, 0, 0, top - bottom, left, bottom)) @ np.linalg.inv(self._to_pixels)
        objects = dict(self._page.Resources.get("/XObject", {}).items())
        name = next(name for n in range(len(objects) + 1) if (name := f"/Im{n}") not in objects)
        self._page.Resources.XObject = Dictionary(objects | {name: picture})
        numbers = " ".join(f"{number:.6f}" for number in place[:, :2].ravel())
        self._page.Contents = self._pdf.make_stream(data + f"q {numbers} cm {name} Do Q\n".encode())

    def _drawn(self) -> np.ndarray:
        """The page as it now stands, without its text."""
        self._store()
        with pikepdf.new() as alone:
            own = {
                key: value for key, value in self._page.obj.items() if key not in ("/Parent", "/Annots", "/B")
            }
            own["/Annots"] = Array(
                Dictionary(
                    {key: value for key, value in each.items() if key not in ("/P", "/Parent", "/A", "/Dest")}
                )
                for each in annotations_of(self._page)
                if not _is_typed(each)
            )
            page = alone.add_blank_page()
            for key, value in alone.copy_foreign(self._pdf.make_indirect(Dictionary(Own=own))).Own.items():
                page[key] = value
            page.Annots = Array(map(alone.make_indirect, annotations_of(page)))
            alone.Root.AcroForm = Dictionary(Fields=page.Annots)
            if "/OCProperties" in self._pdf.Root:
                alone.Root.OCProperties = alone.copy_foreign(
                    self._pdf.make_indirect(self._pdf.Root.OCProperties)
                )
            return drawn_without_text(pictures.pdf_bytes(alone, compress_streams=False), self._size)

    def flatten(self, with_text: Page) -> None:
        """Makes the page one picture. Its text stays behind that, to be searched, unless it was cropped."""
        page, revision, encoding = self._page, self._revision, self._encoding
        marks = list(self._content.marks()) if self._content else []
        scans = [
            mark.picture
            for mark in marks
            if mark.kind == "picture" and self._area([mark]).mean() > SCAN_SHARE
        ]
        storage = pictures.storage_of(scans) if scans else Storage()
        flat = replace(
            with_text.with_pixels_of(revision.after, changed_pixels(revision.before, revision.after)),
            storage=storage,
        )
        cropped = revision.framing.corners is not None
        for annotation in annotations_of(page):
            if cropped or not _is_typed(annotation):
                remove_look(page, annotation)
        data, page.Resources = b"", Dictionary()
        if cropped:
            keep_only(page.obj, frozenset({"/Type", "/Parent", "/Resources"}))
            page.MediaBox = Array([0, 0, *(np.divide(flat.size, with_text.dpi or 72) * 72).tolist()])
            self._to_pixels = page_to_pixels(page, flat.size)
        elif self._content:
            self._drop_text_of_covered_words(marks, marks[-1:])
            data, page.Resources = self._content.text_alone(self._pdf)
        picture = pictures.new_picture(self._pdf, flat.shrunk(encoding.shrink), encoding)
        self._paint(data, picture, np.array([(0, 0), flat.size], float))


def _is_typed(annotation: Any) -> bool:
    kind = annotation.get("/FT", (annotation.get("/Parent") or {}).get("/FT"))
    return str(annotation.get("/Subtype")) in TYPED or kind in (Name.Tx, Name.Ch)
