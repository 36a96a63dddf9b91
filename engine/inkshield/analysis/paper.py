"""What lies beneath strokes: the paper's shade and grain, and the rules that run on under them."""

from __future__ import annotations

import cv2
import numpy as np

BUSY = 0.4
TILTS = np.linspace(-0.12, 0.12, 17)  # tangents
GRAIN_SHIFTS = ((7, 11), (-13, 5), (17, -19), (-23, -9), (5, 29), (31, 3), (-11, 37), (41, -27))


def smooth_fill(planes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Planes (height, width, channels) blurred, from the known pixels alone, however wide the gaps are."""
    weights = known.astype(np.float32)
    return _fill(planes * weights[..., None], weights)


def _fill(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if max(weights.shape) <= 2:
        return np.full_like(sums, sums.sum((0, 1)) / max(weights.sum(), 1e-12))
    size = weights.shape[::-1]
    sums, weights = np.atleast_3d(cv2.pyrDown(sums)), cv2.pyrDown(weights)
    doubt = np.float32(0.15)  # where few pixels are known, a wider view counts for more
    filled = (sums + doubt * _fill(sums, weights)) / (weights[..., None] + doubt)
    return np.atleast_3d(cv2.pyrUp(filled, dstsize=size))


def paper_beneath(planes: np.ndarray, holes: np.ndarray, marks: np.ndarray, reach: int) -> np.ndarray:
    """The planes with their holes filled. `reach` is the longest gap in a rule.

    `marks` are rules, drawings and print, and in the holes, where the finder expects those to run on.
    """
    hidden = marks & holes
    # Marks that fill the place are its ground, as a picture or dithering is.
    marks = marks & ~holes & (cv2.dilate((marks & ~holes).view(np.uint8), np.ones((3, 3))).mean() < BUSY)
    bare = cv2.dilate((holes | marks).view(np.uint8), np.ones((3, 3), np.uint8)) == 0
    shade = smooth_fill(planes, bare if bare.any() else ~holes)
    detail = planes - shade
    filled = shade[holes] + _grain(detail, bare, holes)
    if marks.sum() > reach:
        across = _rules(detail, marks, holes, reach)
        down = _rules(detail.transpose(1, 0, 2), marks.T, holes.T, reach).transpose(1, 0, 2)
        across, down = across[holes], down[holes]
        lines, crossed = (
            np.where(abs(across) > abs(down), across, down),
            _crossed(detail, marks, hidden, reach),
        )
        filled += np.where(abs(lines) > abs(crossed[holes]), lines, crossed[holes])
    paper = planes.copy()
    paper[holes] = filled
    return paper


def _crossed(detail: np.ndarray, marks: np.ndarray, hidden: np.ndarray, reach: int) -> np.ndarray:
    """The detail of print and slanted lines that a stroke crossed.

    It must lie near marks that can be seen, or a doubtful stroke would be painted back as print.
    """
    near = cv2.dilate(marks.view(np.uint8), np.ones((reach // 5 | 1,) * 2, np.uint8))
    mended = hidden & (near > 0)
    if not mended.any():
        return np.zeros_like(detail)
    depth = abs(detail).sum(2) * marks
    return smooth_fill(detail, depth >= np.median(depth[marks])) * mended[..., None]


def _grain(detail: np.ndarray, bare: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """(hole pixels, channels), borrowed from bare paper nearby. A smooth patch would show the strokes."""
    rows, columns = np.nonzero(holes)
    grain, waiting = np.zeros((len(rows), detail.shape[2]), np.float32), np.arange(len(rows))
    if not bare.any():
        return grain
    for down, across in GRAIN_SHIFTS:
        y, x = (rows[waiting] + down) % bare.shape[0], (columns[waiting] + across) % bare.shape[1]
        found = bare[y, x]
        grain[waiting[found]] = detail[y[found], x[found]]
        waiting = waiting[~found]
    most = 1.5 * np.percentile(abs(grain[::5]), 94) if len(grain) else 0  # so that no faint mark is copied
    return grain.clip(-most, most)


def _rules(detail: np.ndarray, marks: np.ndarray, holes: np.ndarray, reach: int) -> np.ndarray:
    """The detail of roughly level lines, wherever one comes in from the left and goes on to the right."""
    rows, columns = (own[:: 1 + marks.size // 40_000] for own in np.nonzero(marks))
    width = marks.shape[1]
    sharpness = [np.square(np.bincount((rows - tilt * columns + width).astype(int))).sum() for tilt in TILTS]
    tilt = TILTS[np.argmax(sharpness)]
    shear = np.array([(1, 0, 0), (-tilt, 1, max(0, tilt * width))])
    size = width, len(marks) + round(abs(tilt) * width) + 1
    known, on_line, values = (
        np.atleast_3d(cv2.warpAffine(np.ascontiguousarray(own, np.float32), shear, size))
        for own in (~holes, marks, detail * ~holes[..., None])
    )

    def summed(values: np.ndarray, anchor: int) -> np.ndarray:
        sums = cv2.boxFilter(values, -1, (reach, 1), None, (anchor, 0), False, cv2.BORDER_CONSTANT)
        return np.atleast_3d(sums)

    seen, lines = ([summed(own, anchor) for anchor in (0, reach - 1)] for own in (known, on_line))
    runs_on = (lines[0] >= 0.55 * seen[0] - 0.01) & (lines[1] >= 0.55 * seen[1] - 0.01)
    mean = (summed(values, 0) + summed(values, reach - 1)) / (seen[0] + seen[1] + 0.5)
    beside = cv2.dilate((runs_on & (lines[0] + lines[1] > 3)).view(np.uint8), np.ones((3, 1), np.uint8))
    back = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return np.atleast_3d(cv2.warpAffine(mean * beside[..., None], shear, marks.shape[::-1], flags=back))
