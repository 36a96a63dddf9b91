"""Between a PDF's units and the pixels of its drawn pages."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
import pikepdf

# From the unit square of a page's box, y up, to that of its picture, y down, by the page's /Rotate.
ROTATIONS = {
    0: (1, 0, 0, -1, 0, 1),
    90: (0, 1, 1, 0, 0, 0),
    180: (-1, 0, 0, 1, 1, 0),
    270: (0, -1, -1, 0, 1, 1),
}


OWN_SIZE_WITHIN = 1.5  # pixels; a picture that is drawn this near its own size is drawn pixel for pixel
NUDGE = 0.013  # pixels; keeps a centred picture's edge off a boundary between two


def matrix_of(numbers: Any) -> np.ndarray:
    """PDF's six numbers as a 3 x 3 matrix that rows (x, y, 1) are multiplied by."""
    a, b, c, d, e, f = map(float, numbers)
    return np.array([[a, b, 0], [c, d, 0], [e, f, 1]])


def moved(points: Any, matrix: np.ndarray) -> np.ndarray:
    return np.asarray(points, float) @ matrix[:2, :2] + matrix[2, :2]


def bounds(rectangle: Any, matrix: np.ndarray) -> np.ndarray:
    """The least and the greatest (x, y) of a PDF rectangle once it is moved."""
    left, bottom, right, top = map(float, rectangle)
    points = moved([(left, bottom), (right, bottom), (right, top), (left, top)], matrix)
    return np.stack([points.min(0), points.max(0)])


def page_to_pixels(page: pikepdf.Page, size: tuple[int, int]) -> np.ndarray:
    media = bounds(page.get("/MediaBox", (0, 0, 612, 792)), np.eye(3))
    crop = bounds(page.get("/CropBox", media.ravel()), np.eye(3))
    low, high = np.maximum(media[0], crop[0]), np.minimum(media[1], crop[1])
    low, high = (low, high) if (high > low).all() else media
    box = matrix_of((high[0] - low[0], 0, 0, high[1] - low[1], *low))
    rotation = matrix_of(ROTATIONS[int(page.get("/Rotate", 0)) // 90 * 90 % 360])
    return np.linalg.inv(box) @ rotation @ np.diag([*size, 1])


def sides(matrix: np.ndarray) -> np.ndarray:
    """A picture's width and height on the drawn page, in pixels."""
    return np.linalg.norm(matrix[:2, :2], axis=1).clip(1e-6)


def pixel_for_pixel(drawn: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Shrinks a picture's unit square so that its box, once PDFium has rounded it outward, is its own size.

    It would otherwise be a pixel larger, and so blurred. `drawn` is its width and height on the page.
    """
    scale = (size - 1) / drawn
    return matrix_of((scale[0], 0, 0, scale[1], *((1 - scale) / 2 + NUDGE / drawn)))


def cut_out(pixels: np.ndarray, matrix: np.ndarray, size: np.ndarray) -> np.ndarray:
    """What the page shows where a picture lies, turned as the picture is stored, at this size."""
    corners = moved([(0, 1), (1, 1), (0, 0)], matrix)
    outward = np.where(corners < moved((0.5, 0.5), matrix), -1, 1)
    if (abs(sides(matrix) - size) < OWN_SIZE_WITHIN).all():
        corners = moved([(0, 1), (1, 1), (0, 0)], pixel_for_pixel(sides(matrix), size) @ matrix)
    corners = np.ceil(corners * outward - 0.001) * outward  # as the picture was drawn
    across, down = (max(1, round(float(side))) for side in np.linalg.norm(corners[1:] - corners[0], axis=1))
    if across * down > 4 * pixels.shape[0] * pixels.shape[1]:  # it lies mostly off the page
        across, down = size.tolist()
    own = np.array([(0, 0), (across, 0), (0, down)], np.float32)
    to_page = cv2.getAffineTransform(own - 0.5, corners.astype(np.float32) - 0.5)
    how = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    cut = cv2.warpAffine(pixels, to_page, (across, down), flags=how, borderValue=(255, 255, 255))
    return cv2.resize(cut, size.tolist(), interpolation=cv2.INTER_AREA)
