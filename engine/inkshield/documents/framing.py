"""Turns a page and crops it to its sheet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkshield.documents.page import Page, shrunk, to_grey

Corners = tuple[tuple[float, float], ...]  # (x, y) pixels: top left, top right, bottom right, bottom left
SEARCH_SIDE = 480
SMALLEST_SHEET = 0.15  # of the picture's area


@dataclass(frozen=True)
class Framing:
    """The sheet's corners are straightened first, then it gets quarter turns anticlockwise."""

    turns: int = 0
    corners: Corners | None = None

    def __post_init__(self) -> None:
        if self.corners is not None and not is_sheet(self.corners):
            raise ValueError("The corners must go clockwise around a sheet, from its top left.")

    def applied(self, page: Page) -> Page:
        return (_straightened(page, self.corners) if self.corners else page).turned(self.turns)


def is_sheet(corners: Corners) -> bool:
    points = np.array(corners, np.float32)
    return points.shape == (4, 2) and cv2.isContourConvex(points) and cv2.contourArea(points, True) >= 64


def whole_picture(size: tuple[int, int]) -> Corners:
    return (0, 0), (size[0], 0), size, (0, size[1])


def reframed(
    box: Sequence[int], old: Framing, new: Framing, size: tuple[int, int]
) -> tuple[int, int, int, int]:
    """Where a box (x, y, width, height) lies under another framing. `size` is the unframed page's."""
    corners = np.array(whole_picture((box[2], box[3])), float) + box[:2]
    matrix = _matrix(new, size) @ np.linalg.inv(_matrix(old, size))
    points = cv2.perspectiveTransform(corners[None], matrix)[0].round().astype(int)
    return (*points.min(0).tolist(), *np.ptp(points, axis=0).tolist())


def _matrix(framing: Framing, size: tuple[int, int]) -> np.ndarray:
    """From the unframed page's pixels to the framed one's."""
    points, (width, height) = _sheet(framing.corners or whole_picture(size), size)
    framed = whole_picture((height, width) if framing.turns % 2 else (width, height))
    return cv2.getPerspectiveTransform(points, np.roll(np.array(framed, np.float32), framing.turns, 0))


def _sheet(corners: Corners, size: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int]]:
    """The corners within a page of this size, and the sheet's size once it is straight."""
    points = np.array(corners, np.float32).clip(0, size).astype(np.float32)
    top, right, bottom, left = np.linalg.norm(points - np.roll(points, -1, 0), axis=1).tolist()
    return points, (max(1, round(max(top, bottom))), max(1, round(max(left, right))))


def _straightened(page: Page, corners: Corners) -> Page:
    points, size = _sheet(corners, page.size)
    # OpenCV counts from the middle of a pixel, and the corners from its edge.
    matrix = cv2.getPerspectiveTransform(points - 0.5, np.array(whole_picture(size), np.float32) - 0.5)

    def warped(plane: np.ndarray) -> np.ndarray:
        return cv2.warpPerspective(plane, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)

    return replace(page, pixels=warped(page.pixels), alpha=None if page.alpha is None else warped(page.alpha))


def find_sheet(page: Page) -> Corners:
    """The corners of the sheet in a photo, or of the whole picture if none stands out from its ground."""
    small = shrunk(page.look, max(page.size) / SEARCH_SIDE)
    plain = cv2.medianBlur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)), 5)
    grey, darkest = to_grey(plain), np.atleast_3d(plain).min(2)
    edges = cv2.morphologyEx(plain, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))
    sharpness = np.atleast_3d(edges).max(2)
    # Paper is lighter than most grounds, and less coloured than the rest.
    planes = grey, darkest, ~(np.atleast_3d(plain).max(2) - darkest)
    outlines = [
        outline
        for plane in planes
        for level in np.linspace(plane.min(), plane.max(), 14)[1:-1]
        if (outline := _four_corners(plane > level)) is not None
    ]
    best = max(outlines, key=lambda outline: _evidence(outline, sharpness), default=None)
    if best is None or not _evidence(best, sharpness):
        return whole_picture(page.size)
    points = ((best + 0.5) * page.size / small.shape[1::-1]).clip(0, page.size)
    corners = tuple((round(x), round(y)) for x, y in points.tolist())
    return corners if is_sheet(corners) else whole_picture(page.size)


def _four_corners(region: np.ndarray) -> np.ndarray | None:
    """Of the largest part, clockwise from the top left, if it is large and has about four straight sides."""
    opened = cv2.morphologyEx(region.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    parts = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not parts or (area := cv2.contourArea(part := max(parts, key=cv2.contourArea))) < (
        SMALLEST_SHEET * region.size
    ):
        return None
    hull = cv2.convexHull(part)
    points = cv2.approxPolyN(hull.astype(np.float32), 4).reshape(-1, 2) if len(hull) >= 4 else hull
    if len(points) != 4 or area < 0.93 * cv2.contourArea(points):
        return None
    points = points if cv2.contourArea(points, True) > 0 else points[::-1]
    return np.roll(points, -int(points.sum(1).argmin()), 0)


def _evidence(corners: np.ndarray, sharpness: np.ndarray) -> float:
    """High for a long outline along sharp edges. 0 if a side inside the picture is soft, as a shadow's is."""
    height, width = sharpness.shape
    total = 0.0
    for start, end in zip(corners, np.roll(corners, -1, 0), strict=True):
        x, y = np.linspace(start, end, 50).round().astype(int).T
        inside = (np.minimum(x, y) > 3) & (x < width - 4) & (y < height - 4)
        if inside.mean() > 0.3:
            if (sharp := np.percentile(sharpness[y[inside], x[inside]], 25)) < 12:
                return 0.0
            total += float(np.sqrt(sharp) * inside.mean() * np.linalg.norm(end - start))
    return total
