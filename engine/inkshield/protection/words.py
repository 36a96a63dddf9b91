"""Splits ink into word-sized boxes that cover all of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

# In typical word heights.
LETTER_GAP = 0.42
SMALL_MARK = 0.45
NEAR = 0.7
TALL = 1.7
OUTSIZE = 2.3
LONGEST_ASPECT = 4.5


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def window(self) -> tuple[slice, slice]:
        """Indexes the part of the box that lies inside an image."""
        x, y, width, height = self
        return slice(max(0, y), max(0, y + height)), slice(max(0, x), max(0, x + width))

    def grown(self, across: int, down: int) -> Box:
        return Box(self.x - across, self.y - down, self.width + 2 * across, self.height + 2 * down)

    def joined(self, other: Box) -> Box:
        x, y = min(self.x, other.x), min(self.y, other.y)
        right = max(self.x + self.width, other.x + other.width)
        return Box(x, y, right - x, max(self.y + self.height, other.y + other.height) - y)

    def turned(self, turns: int, width: int, height: int) -> Box:
        """Where the box lies once its image, of this size, is given quarter turns anticlockwise."""
        if turns % 4 == 0:
            return self
        once = Box(self.y, width - self.x - self.width, self.height, self.width)
        return once.turned(turns - 1, height, width)

    def within(self, width: int, height: int) -> Box:
        x, y = max(0, self.x), max(0, self.y)
        return Box(x, y, min(width, self.x + self.width) - x, min(height, self.y + self.height) - y)


def by_size(ink: np.ndarray, height: float) -> list[tuple[np.ndarray, float]]:
    """The usual writing, and any that is far larger, each with its typical word's height."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    heights = stats[:, 3] * (np.arange(len(stats)) > 0)

    def is_letters(label: int) -> bool:
        """Lines of text that touch are tall too, but far more strokes cross each column."""
        part = ink[Box(*stats[label, :4]).window]
        crossings = np.count_nonzero(part[1:] & ~part[:-1]) / part.shape[1]
        return 0.25 * len(part) < part.shape[1] and 0.8 < crossings < 2.2 and part.mean() < 0.3

    large = [label for label in np.flatnonzero(heights > OUTSIZE * height).tolist() if is_letters(label)]
    if not large:
        return [(ink, height)]
    size = 1.1 * float(np.median(heights[large]))
    # Their smaller letters go with them, unless they are as small as the usual writing.
    chosen = np.zeros(len(stats), bool)
    for label in large:
        chosen.put(labels[Box(*stats[label, :4]).grown(round(size), 0).window].astype(int), True)
    outsize = np.isin(labels, np.flatnonzero(chosen & (heights > 1.3 * height)))
    return [(ink & ~outsize, height), (outsize, size)]


def split_words(ink: np.ndarray, height: float) -> list[Box]:
    """Boxes from the top of the page down. Every ink pixel lies in at least one."""
    reach = np.ones((max(1, round(height / 16)) | 1, round(LETTER_GAP * height) | 1), np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(ink.view(np.uint8), reach))
    boxes: list[Box] = []
    for label, stat in enumerate(stats[1:, :4].tolist(), 1):
        blob = Box(*stat)
        boxes += _cut(ink[blob.window] & (labels[blob.window] == label), blob.x, blob.y, height)
    least = round(SMALL_MARK * height)
    padded = (
        box.grown(max(0, least - box.width + 1) // 2, max(0, least - box.height + 1) // 2)
        for box in _attach_marks(boxes, height, ink.shape)
    )
    return sorted((box.within(ink.shape[1], ink.shape[0]) for box in padded), key=lambda box: (box.y, box.x))


def _cut(blob: np.ndarray, x: int, y: int, height: float) -> Iterator[Box]:
    """Parts lines that touch, and words that run on, where the least ink crosses."""
    left, top, width, tall = cv2.boundingRect(blob.view(np.uint8))
    if not width:
        return
    blob, x, y = blob[top : top + tall, left : left + width], x + left, y + top
    if tall > TALL * height:
        rows = _profile(blob, 1, height)
        row = _valley(rows, round(0.55 * height))
        # One large word has no deep valley and is made of tall pieces, so it stays whole.
        deep = rows[row] < 0.4 * min(rows[:row].max(), rows[row:].max())
        if deep or tall > min(4 * height, 1.8 * _piece_height(blob)):
            yield from _cut(blob[:row], x, y, height)
            yield from _cut(blob[row:], x, y + row, height)
            return
    if width > LONGEST_ASPECT * max(tall, 0.8 * height):
        column = _valley(_profile(blob, 0, height), width // 4)
        yield from _cut(blob[:, :column], x, y, height)
        yield from _cut(blob[:, column:], x + column, y, height)
        return
    yield Box(x, y, width, tall)


def _piece_height(blob: np.ndarray) -> float:
    _, _, _, heights, areas = cv2.connectedComponentsWithStats(blob.view(np.uint8))[2][1:].T
    return float(np.quantile(heights, 0.7, weights=areas, method="inverted_cdf"))


def _profile(blob: np.ndarray, axis: int, height: float) -> np.ndarray:
    span = max(1, round(height / 6))
    return np.convolve(blob.sum(axis), np.ones(span) / span, "same")


def _valley(profile: np.ndarray, edge: int) -> int:
    edge = max(edge, len(profile) // 8)  # keeps the cutting of a large blob shallow
    return edge + int(profile[edge:-edge].argmin())


def _attach_marks(boxes: list[Box], height: float, shape: tuple[int, ...]) -> list[Box]:
    """Dots, accents and commas join a word beside them, as they would in a forger's crop."""
    words = [box for box in boxes if box.height >= SMALL_MARK * height or box.width >= height]
    marks = [box for box in boxes if box.height < SMALL_MARK * height and box.width < height]
    cell = max(1, round(height / 8))
    owners = np.full((shape[0] // cell + 1, shape[1] // cell + 1), -1, np.int32)
    for reach in np.linspace(NEAR, 0, 4) * height:  # nearer words paint over farther ones
        for index, word in enumerate(words):
            area = word.grown(round(reach), round(reach * 0.6))
            owners[Box(*(side // cell for side in area)).window] = index
    for mark in marks:
        owner = owners[(mark.y + mark.height // 2) // cell, (mark.x + mark.width // 2) // cell]
        if owner < 0:
            words.append(mark)
        else:
            words[owner] = words[owner].joined(mark)
    return words
