"""Lifts words, moves them, and lays them back with their own ink, at the page's resolution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from inkshield.analysis import Box, PageAnalysis, Word
from inkshield.analysis.planes import read_planes, write_planes
from inkshield.documents.page import Page, turned
from inkshield.protection.disguise.movement import Movement, Outline

SLACK = 0.16  # word heights by which a word may outgrow its box
GAP_SHARE = 0.3  # but only by this much of the gap to its neighbour
GRID = 20  # points to a word height, at which a movement is turned round


def outlines_of(words: Sequence[Word], everything: Sequence[Word]) -> list[Outline]:
    """`everything` holds all the page's words, whose places bound the others' room."""
    usual = float(np.median([word.height for word in words]))
    sides = np.array([(w.box.x, w.box.y, w.box.x + w.box.width, w.box.y + w.box.height) for w in everything])
    outlines = []
    for word in words:
        outer, joins = word.layer.box, np.zeros(word.layer.box[:1:-1], bool)
        joins[word.layer.joins[:, 1], word.layer.joins[:, 0]] = True
        room = _room(word, sides).overlap(outer.grown(-2, -2).joined(word.box))
        room = room.inside(outer).turned(-word.turns, outer.width, outer.height)
        ink, points = word.upright(word.layer.share()), np.argwhere(word.upright(joins))[:, ::-1]
        outlines.append(Outline.of(ink, word.upright_box(), room, usual, points))
    return outlines


def _room(word: Word, sides: np.ndarray) -> Box:
    """The word's box, grown by a part of each gap. `sides` is (words, left top right bottom)."""
    low, high = np.array(word.box[:2]), np.add(word.box[:2], word.box[2:])
    facing = ((sides[:, :2] < high) & (sides[:, 2:] > low))[:, ::-1]
    middles = (sides[:, :2] + sides[:, 2:] - low - high) / 2
    before, after = (
        (GAP_SHARE * np.where(facing & (side * middles > 0), gaps, np.inf).min(0)).clip(
            0, SLACK * word.height
        )
        for side, gaps in ((-1, low - sides[:, 2:]), (1, sides[:, :2] - high))
    )
    return Box(*np.rint([*(low - before), *(high - low + before + after)]).astype(int).tolist())


def _sources(movement: Movement, cover: np.ndarray) -> np.ndarray:
    """(height, width, x and y): where each upright pixel comes from. `cover` is the ink, 0 to 1."""
    size, trace = cover.shape[::-1], movement.outline.trace
    columns, rows = (max(2, min(side, round(GRID * side / movement.outline.size))) for side in size)
    scale = np.divide(size, (columns, rows), dtype=np.float32)
    cells = _pixels(columns, rows)
    points = (cells + 0.5) * scale - 0.5
    forward, back = (movement(points) - points) / scale, np.zeros_like(cells)
    for _ in range(25):  # a damped search for the point that lands on each cell
        there = cv2.remap(
            forward, cells + back, np.empty(0), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        back -= 0.6 * (back + there)
    back = cv2.resize(back * scale, size, interpolation=cv2.INTER_CUBIC)

    # A stroke's edges follow its centre line, or squeezing a letter would make the pen finer.
    centres = np.zeros((*cover.shape, 3), np.float32)
    x, y = np.rint(movement.trace[:, 0]).astype(int).clip(0, np.subtract(size, 1)).T
    centres[y, x] = np.column_stack([back[y, x], np.ones(len(x))])
    pen_width = cover.sum() / (np.linalg.norm(trace[:, 0] - trace[:, 1], axis=1).sum() + 1e-6)
    spread = float(np.clip(0.4 * pen_width + 0.5, 1, movement.outline.size / 12 + 1))
    near, far = cv2.GaussianBlur(centres, (0, 0), spread), np.float32(0.01 / spread)
    return _pixels(*size) + (near[..., :2] + far * back) / (near[..., 2:] + far)


def _pixels(width: int, height: int) -> np.ndarray:
    return np.dstack(np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)))


def _ink_of(page: Page, word: Word) -> np.ndarray:
    """(height, width, channels + 1): the ink's colours times its cover, then that cover."""
    layer, lifted = word.layer, word.layer.lifted
    cover = layer.shares[:, None] / np.float32(255)
    colours = read_planes(page, layer.box)[lifted] - (1 - cover) * layer.paper
    # Beside a stroke, what differs from the paper is its halo at first, and then only grain.
    strokes = cv2.dilate((layer.share() > 40).view(np.uint8), np.ones((3, 3), np.uint8))
    near = cv2.GaussianBlur(strokes.astype(np.float32), (0, 0), 0.8)[lifted, None]
    ink = np.zeros((*lifted.shape, colours.shape[1] + 1), np.float32)
    ink[lifted] = np.hstack([colours, cover]) * np.minimum(1.5 * near + 4 * cover, 1)
    return ink


def lay_back(page: Page, analysis: PageAnalysis, movements: Sequence[Movement]) -> tuple[Page, list[Word]]:
    """The page with each word to protect moved, and those words as they now lie."""
    copy, words = analysis.emptied(page), []
    for word, movement in zip(analysis.having("protect"), movements, strict=True):
        ink, box = word.upright(_ink_of(page, word)), word.layer.box
        sources = _sources(movement, ink[..., -1])
        planes = [cv2.remap(plane, sources, np.empty(0), cv2.INTER_CUBIC) for plane in cv2.split(ink)]
        ink = np.dstack([turned(plane, word.turns) for plane in planes])
        ink[ink[..., -1] < -0.01] = 0  # cubic resampling overshoots beside a sharp edge
        for kept in analysis.untouchable():
            ink[kept.inside(box).window] = 0
        inked = abs(ink[..., :-1]).max(2) + 255 * abs(ink[..., -1]) > 0.5
        paper, colours, cover = read_planes(copy, box)[inked], ink[inked, :-1], ink[inked, -1:]
        write_planes(copy, box, inked, colours + (1 - cover) * paper)
        shares = np.rint(255 * cover[:, 0].clip(0, 1)).astype(np.uint8)
        layer = replace(
            word.layer, packed=np.packbits(inked), shares=shares, paper=paper.round().astype(np.uint8)
        )
        x, y, width, height = cv2.boundingRect((layer.share() > 60).view(np.uint8))
        words.append(
            replace(word, box=Box(box.x + x, box.y + y, width, height) if width else word.box, layer=layer)
        )
    return copy, words
