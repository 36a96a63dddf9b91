"""Removes the annotations that hold handwriting: pen strokes, stamps and signature pictures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name, Stream

from inkshield.documents.pdf.carriers import Carriers, window_of
from inkshield.documents.pdf.content import Content
from inkshield.documents.pdf.geometry import bounds, matrix_of, moved
from inkshield.documents.pdf.layers import Layers
from inkshield.documents.pdf.marks import ROUND_CAP, Mark, State
from inkshield.documents.pdf.scrubbing import annotations_of, keep_only, remove_annotation

HIDDEN_FLAGS = 2 | 32  # Hidden and NoView


def remove_handwritten(
    pdf: pikepdf.Pdf, page: pikepdf.Page, to_pixels: np.ndarray, layers: Layers, carriers: Carriers
) -> Iterator[tuple[np.ndarray, bool]]:
    """Yields the bounds of each one removed, in pixels, and whether its writing was hidden."""
    for annotation in annotations_of(page):
        if "/Rect" not in annotation:
            continue
        area = bounds(annotation.Rect, to_pixels)
        hidden = bool(int(annotation.get("/F", 0)) & HIDDEN_FLAGS) or layers.may_hide(annotation.get("/OC"))
        marks = _strokes(annotation, State(to_pixels, cap=ROUND_CAP, hidden=hidden))
        for form, current in _appearances(annotation):
            state = State(_placement(form, annotation.Rect) @ to_pixels, hidden=hidden or not current)
            content = Content(form, None, state, layers)
            content.as_form(pdf)
            own = list(content.marks())
            if current:
                marks += own
            elif any(carriers.hides_ink(mark, []) for mark in own):  # as when a button is pressed
                form.write(b"")
                form.Resources = Dictionary()
        shows = not hidden and any(
            carriers.ink[window_of(mark.corners)].any()
            if mark.kind == "picture"
            else carriers.draws_ink(mark)
            for mark in marks
        )
        if shows or any(carriers.hides_ink(mark, []) for mark in marks):
            remove_look(page, annotation)
            yield area, not shows


def remove_look(page: pikepdf.Page, annotation: Any) -> None:
    """A form field stays, without its picture. Any other annotation goes."""
    if annotation.get("/Subtype") == Name.Widget:
        keep_only(annotation, frozenset(annotation.keys() - {"/AP", "/MK"}))
    else:
        remove_annotation(page, annotation)


def _strokes(annotation: Any, state: State) -> list[Mark]:
    """The pen's own points, which an annotation keeps beside its appearance."""
    lists = [*annotation.get("/InkList", ()), annotation.get("/Vertices", ())]
    lines = [
        moved(np.reshape([float(n) for n in own][: len(own) // 2 * 2], (-1, 2)), state.matrix)
        for own in lists
    ]
    return [Mark("path", [], state, [line], ["l"] * (len(line) - 1) + ["S"]) for line in lines if len(line)]


def _appearances(annotation: Any) -> Iterator[tuple[Stream, bool]]:
    """Each of its looks, and whether that is the one on show."""
    for when, looks in (annotation.get("/AP") or {}).items():
        chosen = str(annotation.get("/AS", ""))
        for name, form in looks.items() if isinstance(looks, Dictionary) else [(chosen, looks)]:
            if isinstance(form, Stream) and "/BBox" in form:
                yield form, when == "/N" and name == chosen


def _placement(form: Stream, rectangle: Any) -> np.ndarray:
    """From an appearance's units to the page's: its box is stretched over the annotation's."""
    own = matrix_of(form.get("/Matrix", (1, 0, 0, 1, 0, 0)))
    box, place = bounds(form.BBox, own), bounds(rectangle, np.eye(3))
    scale = (place[1] - place[0]) / np.maximum(box[1] - box[0], 1e-9)
    return own @ matrix_of((scale[0], 0, 0, scale[1], *(place[0] - scale * box[0])))
