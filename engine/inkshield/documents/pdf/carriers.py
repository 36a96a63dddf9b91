"""Which of a page's marks carry handwriting: where it shows, and where it is hidden."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from inkshield.documents.page import Page, shrunk, to_grey
from inkshield.documents.pdf import pictures
from inkshield.documents.pdf.geometry import cut_out
from inkshield.documents.pdf.marks import ROUND_CAP, Mark

SOLID_INK = 128  # of 255
NEAR, THIN = 3, 7  # pixels
STRAIGHT_ON_INK, CURVED_ON_INK = 0.6, 0.1  # the share of its length that makes a line part of the writing
SCRIBBLE_STEPS = 10
UNSEEN_SHARE = 0.8
SMALLEST_PICTURE = 24  # pixels a side
SMALLEST_STROKE = 30  # pixels of area
SAME_SHADE = 24

Window = tuple[slice, slice]


def grown(mask: np.ndarray, by: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)).view(bool)


def window_of(corners: np.ndarray, margin: float = 0) -> Window:
    (left, top), (right, bottom) = (
        (corners + np.array([[-margin], [margin]])).round().clip(0, 1e6).astype(int).tolist()
    )
    return slice(top, bottom), slice(left, right)


def pen_width(mark: Mark) -> float:
    """In pixels; 0 for a path that is only filled."""
    stroked = mark.kind == "path" and mark.operators[-1][0] in "SsBb"
    return stroked * mark.state.width * float(np.sqrt(abs(np.linalg.det(mark.state.matrix))))


def is_opaque(mark: Mark) -> bool:
    state = mark.state
    return not (state.see_through or state.soft_mask or state.hidden or pictures.is_masked(mark.picture))


def lies_within(inner: Mark, outer: Mark) -> bool:
    return bool(
        (inner.corners[0] >= outer.corners[0] - 1).all() and (inner.corners[1] <= outer.corners[1] + 1).all()
    )


def clips(mark: Mark) -> bool:
    return "W" in mark.operators or "W*" in mark.operators


def is_thin(mark: Mark) -> bool:
    """Whether a path is too narrow to hide writing."""
    if clips(mark):
        return False
    filled = mark.operators[-1] not in ("S", "s")
    return pen_width(mark) <= THIN and not (
        filled and any(np.ptp(line, axis=0).min() > THIN for line in mark.lines)
    )


def outlines(marks: list[Mark], size: tuple[int, int]) -> np.ndarray:
    """The pixels on and beside these paths' lines, as booleans (height, width)."""
    near = np.zeros(size[::-1], np.uint8)
    for mark in marks:
        lines = [line.clip(-1e6, 1e6).astype(np.int32) for line in mark.lines]
        cv2.polylines(near, lines, False, (1,), min(100, round(pen_width(mark))) + 2 * NEAR)
    return near.view(bool)


def _steps(mark: Mark) -> int:
    return sum(operator in ("l", "c", "v", "y") for operator in mark.operators)


def _is_ruled(mark: Mark) -> bool:
    """Made of level and upright lines alone, as tables and boxes are."""
    return all((abs(np.diff(line, axis=0)).min(1) < 0.01).all() for line in mark.lines)


def _along(mark: Mark) -> np.ndarray:
    """Evenly spaced points (count, 2) on its lines, in whole pixels."""
    points = []
    for line in mark.lines:
        distances = np.concatenate([[0], np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()])
        places = np.linspace(0, distances[-1], int(min(400, 2 + distances[-1] / 3)))
        points.append(np.stack([np.interp(places, distances, axis) for axis in line.T], 1))
    return np.floor(np.concatenate(points).clip(-1, 1e6)).astype(int)


def _at(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    """False off the page."""
    inside = np.asarray(((points >= 0) & (points < mask.shape[::-1])).all(1))
    x, y = (points * inside[:, None]).T
    return mask[y, x] & inside


class Carriers:
    def __init__(
        self, page: Page, protected: Page, ink: np.ndarray | None, has_writing: Callable[[Page], bool]
    ) -> None:
        """`ink` is each pixel's share of the writing to replace, and `has_writing` judges a picture."""
        self._page, self._protected, self._has_writing = page, protected, has_writing
        self.ink = (
            np.zeros(page.size[::-1], bool) if ink is None else ink >= min(SOLID_INK, max(1, ink.max() // 2))
        )
        self.any_ink = bool(self.ink.any())

    @cached_property
    def _near_ink(self) -> np.ndarray:
        return grown(self.ink, NEAR)

    @cached_property
    def _near_an_edge(self) -> np.ndarray:
        square = np.ones((2 * NEAR + 1,) * 2, np.uint8)
        return cv2.morphologyEx(to_grey(self._page.look), cv2.MORPH_GRADIENT, square) > 1

    def draws_ink(self, mark: Mark) -> bool:
        if not (self.any_ink and mark.kind == "path" and self._near_ink[window_of(mark.corners, 1)].any()):
            return False
        if _is_ruled(mark) and ("re" in mark.operators or clips(mark)) and len(mark.lines) <= SCRIBBLE_STEPS:
            return False
        share = _at(self._near_ink, _along(mark)).mean()
        return bool(
            share
            > (CURVED_ON_INK if _steps(mark) >= SCRIBBLE_STEPS and not _is_ruled(mark) else STRAIGHT_ON_INK)
        )

    def hides_ink(self, mark: Mark, above: list[Mark]) -> bool:
        """Whether it may hold writing that doesn't show. `above` are the opaque pictures painted later."""
        if mark.kind == "picture":
            planes = pictures.unmasked(mark.picture)
            large = min(pictures.size_of(mark.picture)) >= SMALLEST_PICTURE
            return large and any(
                not self._shows(mark, plane) and self._has_writing(plane) for plane in planes
            )
        if mark.kind != "path" or clips(mark):
            return False
        like_a_pen = mark.state.cap == ROUND_CAP and pen_width(mark) > 0
        if _is_ruled(mark) or not (like_a_pen or _steps(mark) >= SCRIBBLE_STEPS):
            return False
        if mark.state.hidden or any(lies_within(mark, picture) for picture in above):
            return True
        points, half = _along(mark), round(pen_width(mark) / 2)
        sides = np.array([(0, 0), (half, 0), (-half, 0), (0, half), (0, -half)][: 5 if half > NEAR else 1])
        return bool(
            np.any([_at(self._near_an_edge, points + side) for side in sides], 0).mean() < 1 - UNSEEN_SHARE
        )

    def _shows(self, mark: Mark, plane: Page) -> bool:
        """Whether the protected page shows all of a picture just as it is stored."""
        own = to_grey(shrunk(plane.pixels, 2))
        shown = cut_out(to_grey(self._protected.look), mark.state.matrix, np.array(own.shape[::-1]))
        return bool(cv2.absdiff(own, shown).max() < SAME_SHADE)

    def ink_left_in(self, drawn: np.ndarray, marks: list[Mark]) -> np.ndarray:
        """The strokes that still show in a drawing of the page. What lies on a printed rule doesn't count."""
        same = (cv2.absdiff(to_grey(drawn), to_grey(self._page.look)) < SAME_SHADE) & self.ink
        paths = [mark for mark in marks if mark.kind == "path" and not (mark.dropped or clips(mark))]
        rules = outlines([mark for mark in paths if len(mark.lines) <= 4 * SCRIBBLE_STEPS], self._page.size)
        count, strokes = cv2.connectedComponents(self.ink.view(np.uint8))
        left, whole = (np.bincount(strokes[own], minlength=count) for own in (same & ~rules, self.ink))
        return ((left >= SMALLEST_STROKE) & (left > 0.25 * whole))[np.asarray(strokes, np.int32)] & same
