"""Strokes that the finder left, in a region where the user says that there is writing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from inkshield.analysis.box import Box
from inkshield.analysis.finding import find_ink
from inkshield.analysis.grouping import FEWEST_PIXELS, Group
from inkshield.analysis.labels import connected
from inkshield.analysis.lifting import lift
from inkshield.analysis.planes import backdrop_of, shown_on
from inkshield.analysis.word import Word
from inkshield.cancelling import CancelCheck
from inkshield.documents.page import Page

ANY_MARK = 80  # of 255
CONTEXT = 32  # pixels around the region, in which a line shows that it runs on
RULE = 0.5  # of the region's side: a straight line this long is a rule
WORD_GAP = 0.4  # of the strokes' height


def vouched_words(page: Page, region: Box, found: Sequence[Word], check_cancelled: CancelCheck) -> list[Word]:
    """`found` are the region's words. If it has any, only marks that touch them count, as a flourish does.

    Rules, and whatever runs out of the region, are left.
    """
    seen = region.grown(CONTEXT, CONTEXT).within(*page.size)
    if not region.overlap(seen).area:
        return []
    crop = replace(
        page, pixels=page.pixels[seen.window], alpha=None if page.alpha is None else page.alpha[seen.window]
    )
    maps = find_ink(shown_on(crop, backdrop_of(page)), check_cancelled)
    taken = np.zeros(seen[:1:-1], np.uint8)
    for layer in (word.layer for word in found):
        common = layer.box.overlap(seen)
        taken[common.inside(seen).window] |= layer.lifted[common.inside(layer.box).window]
    inside, taken = (_like(own, maps.ink, maps.scale) for own in (_filled(region.inside(seen), taken), taken))

    marks = (cv2.add(maps.ink, maps.marks) > ANY_MARK).view(np.uint8)
    rules = np.zeros_like(marks)
    for length, slack in (
        ((1, max(25, round(RULE * marks.shape[1]))), (3, 1)),
        ((max(25, round(0.8 * len(marks))), 1), (1, 3)),
    ):
        lines = cv2.dilate(marks, np.ones(slack))
        rules |= cv2.morphologyEx(lines, cv2.MORPH_OPEN, np.ones(length), borderValue=(0,)) > 0
    count, pieces = connected(marks & ~rules & ~taken)
    chosen = np.bincount(pieces[inside == 0], minlength=count) <= 0.1 * np.bincount(pieces.ravel())
    if found:
        chosen &= np.bincount(pieces[cv2.dilate(taken, np.ones((5, 5))) > 0], minlength=count) > 0
    chosen[0] = False
    strokes = chosen[pieces]
    if strokes.sum() < FEWEST_PIXELS:
        return []

    height = np.percentile(cv2.connectedComponentsWithStats(strokes.view(np.uint8))[2][1:, 3], 80)
    gaps = np.ones((1 + round(height / 6), 1 + round(WORD_GAP * height)))
    count, labels = connected(cv2.dilate(strokes.view(np.uint8), gaps))
    labels = labels * strokes
    maps = replace(maps, ink=strokes * np.uint8(255), marks=maps.marks * ~strokes)
    words = []
    for label in range(1, count):
        box = Box(*cv2.boundingRect((labels == label).view(np.uint8)))
        if word := lift(crop, maps, labels, Group(label, box, 0, 1)):
            back = Box(-seen.x, -seen.y, 0, 0)
            layer = replace(word.layer, box=word.layer.box.inside(back))
            words.append(replace(word, box=word.box.inside(back), layer=layer))
    return words


def _filled(box: Box, like: np.ndarray) -> np.ndarray:
    filled = np.zeros_like(like)
    filled[box.window] = 1
    return filled


def _like(mask: np.ndarray, working: np.ndarray, scale: float) -> np.ndarray:
    """A mask of the page's pixels, at the finder's working size."""
    return cv2.warpAffine(mask, np.eye(2, 3) * scale, working.shape[::-1], flags=cv2.INTER_NEAREST)
