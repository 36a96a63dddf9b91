"""A few words of a page as each strength would change them, to choose by."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from inkshield.analysis import Box, Edit, PageAnalysis
from inkshield.cancelling import CancelCheck
from inkshield.devices import CPU
from inkshield.documents import Page
from inkshield.protection.protector import Protector
from inkshield.protection.settings import STRENGTHS

ASPECT = 6.5  # of the line
MOST_WORDS = 5
MARGIN = 0.15  # of its height


def sample_lines(
    page: Page, analysis: PageAnalysis, strengths: Sequence[str], seed: int, check_cancelled: CancelCheck
) -> Iterator[tuple[str, Page]]:
    boxes = [word.box for word in analysis.words if word.state == "protect"]
    boxes = boxes or [word.box for word in analysis.words]
    sideways = np.median([box.width / box.height for box in boxes]) < 0.8
    turned = [Box(y, x, height, width) for x, y, width, height in boxes] if sideways else boxes
    line = [boxes[index] for index in fullest_line(turned)]
    only = analysis.edited([Edit(Box(0, 0, *page.size), False), *(Edit(box, True) for box in line)])
    corners = np.array([(x, y, x + width, y + height) for x, y, width, height in line])
    margin = round(MARGIN * float(np.median([min(box[2:]) for box in line])))
    (left, top), (right, bottom) = (corners[:, :2].min(0) - margin).clip(0), corners[:, 2:].max(0) + margin
    for strength in strengths:
        protector = Protector(STRENGTHS[strength].with_shield(lpips=False), CPU, seed)  # with no download
        pixels = protector.protect(
            page, only, on_step=lambda *_: check_cancelled(), check_cancelled=check_cancelled
        ).look
        yield (
            strength,
            Page(pixels[top:bottom, left:right].copy(), profile=page.profile).turned(int(sideways)),
        )


def fullest_line(boxes: Sequence[Box]) -> list[int]:
    """The indices of neighbouring words, of the usual size, that best fill a strip."""
    x, y, width, height = np.array(boxes, float).T
    usual, best, best_score = np.median(height), [0], 0.0
    for first in range(0, len(boxes), 1 + len(boxes) // 400):
        level = abs(y + height / 2 - y[first] - height[first] / 2) < 0.4 * usual
        fits = (x >= x[first]) & (x + width <= x[first] + max(width[first], ASPECT * 1.3 * usual))
        line = sorted(np.flatnonzero(level & fits).tolist(), key=lambda index: x[index])[:MOST_WORDS]
        tall = (y + height)[line].max() - y[line].min()
        score = (width * height)[line].sum() / max(tall, 1.3 * usual) ** 2
        if score > best_score:
            best, best_score = line, score
    return best
