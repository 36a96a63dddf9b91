"""Tells ink from paper grain, ruled lines and the table around the sheet."""

from __future__ import annotations

import cv2
import numpy as np

from inkshield.documents.page import to_grey
from inkshield.protection.levelling import disc, enlarged, shrunk, square
from inkshield.protection.rules import is_line_fragment, ruled_lines

# Darkness, of 255.
INK = round(255 * (1 - 0.92))  # the paper's ink test, on levelled paper
FAINTEST_STROKE = 24  # a stroke must be this dark somewhere
FAINTEST_OFF_SHEET = 110  # and this dark on a table, whose grain looks like faint strokes
LARGEST_DUST = 14  # pixels


def _off_sheet(paper: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Ground that is unlike the sheet in colour and far rougher. A shadow or a second sheet is smooth."""
    table = np.zeros(spread.shape, np.uint8)
    if paper.ndim == 2:
        return table.view(bool)
    ground = cv2.resize(paper, spread.shape[::-1], interpolation=cv2.INTER_NEAREST)
    grey = to_grey(ground)
    middle = tuple(slice(side // 5, side - side // 5) for side in grey.shape)
    sheet = grey[middle] >= np.median(grey[middle])
    tint = ground / (grey[..., None] + 1.0)
    unlike = abs(tint - np.median(tint[middle][sheet], 0)).sum(2) > 0.25
    count, labels = cv2.connectedComponents(unlike.view(np.uint8))
    rough = spread > max(4, 2.5 * np.median(spread[middle][sheet]))
    is_table = np.bincount(labels[rough], minlength=count) > 0.6 * np.bincount(labels.ravel())
    # The table reaches the edge of the picture; highlighter and stickers don't.
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    table[np.isin(labels, rim[is_table[rim]]) & unlike] = 1
    return cv2.dilate(table, disc(1)).view(bool)


def find_ink(dark: np.ndarray, paper: np.ndarray, height: float) -> np.ndarray:
    """Eq. 3's foreground F: pixels that pass the ink test and belong to a mark that is clearly a stroke."""
    # The local level and spread of the darkness between strokes: low on paper, high on wood or cloth.
    sample = shrunk(dark, min(height / 8, max(12, max(dark.shape) / 250)), cv2.INTER_NEAREST)
    level = cv2.medianBlur(sample, 21)
    spread = cv2.medianBlur(cv2.absdiff(sample, level), 21).astype(np.int16)
    table = _off_sheet(paper, spread)

    def limit(least: int, spreads: int, off_sheet: int) -> np.ndarray:
        above = np.maximum(np.where(table, off_sheet, least), np.minimum(spreads * spread, 100))
        return enlarged(np.minimum(np.minimum(level, 60) + above, 255).astype(np.uint8), dark)

    rules = ruled_lines(dark, height)
    marked = dark >= limit(INK, 3, FAINTEST_OFF_SHEET // 2)
    ink = marked & (dark > cv2.convertScaleAbs(rules, alpha=1.15, beta=INK // 2))
    steady = cv2.blur(dark, (round(min(5, 1 + height / 25)),) * 2)  # sensor noise is finer than any stroke
    clear = steady > limit(FAINTEST_STROKE, 7, FAINTEST_OFF_SHEET)
    clear &= dark > cv2.convertScaleAbs(rules, alpha=1.5, beta=INK)
    ink = _keep_strokes(ink, clear, height)
    # Where a stroke crosses a rule, the crossing is ink too.
    return marked & cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_CLOSE, square(height / 5)).view(bool)


def _keep_strokes(ink: np.ndarray, clear: np.ndarray, height: float) -> np.ndarray:
    """Drops marks that are nowhere clearly dark, scraps of lines, and dust far from any writing."""
    join = square(max(3, height / 16))  # pencil breaks into grains, which count as one mark
    count, labels, stats, centres = cv2.connectedComponentsWithStats(cv2.dilate(ink.view(np.uint8), join))
    keep = np.bincount(labels[clear & ink], minlength=count) >= np.clip((height / 24) ** 2, 2, 12)
    sides = stats[:, 2:4] - (len(join) - 1)
    for label in np.flatnonzero(
        keep & (sides.max(1) > max(2 * height, max(ink.shape) / 16)) & (sides.max(1) > 7 * sides.min(1))
    ):
        x, y, width, tall = stats[label, :4]
        window = np.s_[y : y + tall, x : x + width]
        mark = ink[window] & (labels[window] == label)
        x, y, width, tall = cv2.boundingRect(mark.view(np.uint8))
        keep[label] = not is_line_fragment(mark[y : y + tall, x : x + width])
    dust = sides.max(1) < min(0.25 * height, LARGEST_DUST)
    cell = max(1, round(height / 6))
    writing = np.zeros((ink.shape[0] // cell + 1, ink.shape[1] // cell + 1), np.uint8)
    for x, y, width, tall in (stats[keep & ~dust, :4] // cell).tolist():
        writing[max(0, y - 3) : y + tall + 4, max(0, x - 4) : x + width + 5] = 1
    columns, rows = (np.nan_to_num(centres) // cell).astype(int).T
    keep &= ~dust | writing[rows, columns].view(bool)
    kept = ink.copy()
    kept[ink] = keep[labels[ink]]
    return kept
