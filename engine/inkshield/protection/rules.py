"""Finds ruled lines, grids and the edges of the sheet."""

from __future__ import annotations

import cv2
import numpy as np

from inkshield.protection.levelling import enlarged, shrunk

LENGTH = 3.0  # word heights
SHORTEST_RULE = 1 / 7  # of the page's longer side
SLOPES = np.linspace(-0.3, 0.3, 13)
WORKING_HEIGHT = 32  # of a word, in pixels


def ruled_lines(dark: np.ndarray, height: float) -> np.ndarray:
    """The darkness due to lines far longer than a letter, nearly level or upright, and perhaps curved."""
    factor = height / WORKING_HEIGHT
    # Taking the darkest pixel of each cell keeps a thin line's full strength.
    cell = np.ones((max(1, int(np.ceil(factor))),) * 2, np.uint8)
    small = shrunk(cv2.dilate(dark, cell), factor, cv2.INTER_NEAREST_EXACT)
    length = round(LENGTH * min(height, WORKING_HEIGHT)) | 1
    return enlarged(np.maximum(_level_lines(small, length), _level_lines(small.T.copy(), length).T), dark)


def _level_lines(dark: np.ndarray, length: int) -> np.ndarray:
    thick = cv2.dilate(dark, np.ones((3, 3), np.uint8))  # slack for curves, gaps and in-between slopes
    lines = np.zeros_like(dark)
    along = np.arange(length) - length // 2
    for slope in SLOPES:
        rows = np.rint(slope * along).astype(int)
        segment = np.zeros((2 * abs(rows).max() + 1, length), np.uint8)
        segment[rows + len(segment) // 2, np.arange(length)] = 1
        fits = cv2.erode(thick, segment, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
        np.maximum(lines, cv2.dilate(fits, segment), out=lines)
    # A run of close letters also holds long segments, but within a tall band that is just as dark.
    band = cv2.morphologyEx(thick, cv2.MORPH_OPEN, np.ones((9, 1), np.uint8))
    crowded = cv2.blur(((band > 0.6 * lines) & (band < 1.8 * lines)).astype(np.float32), (length, 1)) > 0.6
    lines = lines * ~crowded
    # The stems of a large signature are long beside print, but a rule goes on across much of the page.
    for level in (12, 60):
        _, labels, stats, _ = cv2.connectedComponentsWithStats((lines > level).view(np.uint8))
        short = (stats[:, 2] < SHORTEST_RULE * max(dark.shape))[labels]
        lines[short] = np.minimum(lines[short], level)
    return lines


def is_line_fragment(mark: np.ndarray) -> bool:
    """One long, straight, unbranched stroke: it says nothing about a hand."""
    if mark.shape[0] > mark.shape[1]:
        mark = mark.T
    if mark.shape[1] < 7 * mark.shape[0]:
        return False
    crossings = np.count_nonzero(np.diff(mark, axis=0, prepend=False) & mark)
    return bool(crossings < 1.1 * np.count_nonzero(mark.any(0)))
