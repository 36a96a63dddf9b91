"""Words reduced to their centre lines and redrawn with one pen, so that only the hand is left to judge."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from skimage.morphology import skeletonize
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.mimicry.crops import resized

THINNING_HEIGHT = 64  # pixels
DRAWN_HEIGHT = 48
MARGIN = 2
FLATTEST = 12  # a word counts as at most this many times as wide as high
SPECK = 6  # pixels of a word 64 px high
WIDTH_STEP = 32
BATCH_COLUMNS = 3000  # small batches stay in a CPU's cache


def darkness(word: np.ndarray) -> np.ndarray:
    """How much darker than its paper each pixel of a grey word is, from 0 to 255, without rules or grid."""
    dark = cv2.subtract(np.full_like(word, np.percentile(word, 70)), word)
    slack, length = max(1, round(len(word) / 32)) | 1, round(1.4 * len(word)) | 1
    across = cv2.morphologyEx(cv2.dilate(dark, np.ones((slack, 1))), cv2.MORPH_OPEN, np.ones((1, length)))
    down = np.broadcast_to(cv2.dilate(dark, np.ones((1, slack))).min(0), dark.shape)
    return cv2.subtract(dark, np.maximum(across, down))


def _strokes(ink: np.ndarray) -> np.ndarray:
    """1 where the ink is over Otsu's threshold, without specks."""
    strokes = cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)[1]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(strokes)
    large = stats[:, cv2.CC_STAT_AREA] >= SPECK * (len(ink) / THINNING_HEIGHT) ** 2
    return strokes * large[labels.astype(int)]


def trace(ink: np.ndarray) -> np.ndarray:
    """The centre lines of 8-bit ink (paper 0), as short segments (segments, 2 ends, x and y) in its pixels.

    A blank picture gives one short dash, so that every word has a trace.
    """
    left, top, width, height = cv2.boundingRect(_strokes(ink))
    scale = THINNING_HEIGHT / max(height, width / FLATTEST, 4)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    edges = np.zeros((0, 2), int)
    if width:
        word = np.pad(resized(ink[top : top + height, left : left + width], *size), 2)
        points, edges = _graph(skeletonize(_strokes(cv2.GaussianBlur(word, (0, 0), 0.7))))
    if not len(edges):
        return np.array([[(0, 0), (1, 0)]], np.float32)
    points = (_smoothed(points, edges) - 1.5) * (width / size[0], height / size[1]) + (left - 0.5, top - 0.5)
    return points[edges].astype(np.float32)


def _graph(skeleton: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A skeleton's pixels (points, 2), and the pairs of them that touch (edges, 2)."""
    rows, columns = np.nonzero(skeleton)
    index = np.full((skeleton.shape[0] + 1, skeleton.shape[1] + 1), -1)
    index[rows, columns] = np.arange(len(rows))
    right, left, below = index[rows, columns + 1], index[rows, columns - 1], index[rows + 1, columns]
    # A diagonal step counts only where no two straight steps make it.
    diagonals = [
        np.where((beside < 0) & (below < 0), index[rows + 1, columns + side], -1)
        for beside, side in ((right, 1), (left, -1))
    ]
    edges = np.stack([np.tile(np.arange(len(rows)), 4), np.concatenate([right, below, *diagonals])], 1)
    return np.stack([columns, rows], 1).astype(float), edges[edges[:, 1] >= 0]


def _smoothed(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Takes out the pixel grid's staircase."""
    own, other = edges.ravel(), edges[:, ::-1].ravel()
    counts = np.bincount(own, minlength=len(points))[:, None] + 1
    for _ in range(2):
        around = [np.bincount(own, points[other, axis], len(points)) for axis in (0, 1)]
        points = (points + np.stack(around, 1)) / counts
    return points


@dataclass(frozen=True)
class Traces:
    """Several words' segments, in one tensor."""

    ends: Tensor  # (segments, 2 ends, x and y)
    owners: Tensor  # (segments,): the word that each belongs to
    count: int

    @classmethod
    def of(cls, words: Sequence[np.ndarray], device: torch.device) -> Traces:
        owners = np.repeat(np.arange(len(words)), [len(word) for word in words])
        ends = torch.from_numpy(np.concatenate(words, dtype=np.float32))
        return cls(ends.to(device), torch.from_numpy(owners).to(device), len(words))

    def at(self, ends: Tensor) -> Traces:
        return Traces(ends, self.owners, self.count)

    def bounds(self) -> tuple[Tensor, Tensor]:
        """Each word's top left corner and size, (words, 2) each."""
        points, index = self.ends.mean(1), self.owners[:, None].expand(-1, 2)
        low, high = (
            points.new_zeros(self.count, 2).scatter_reduce(0, index, points, how, include_self=False)
            for how in ("amin", "amax")
        )
        return low, high - low

    def drawn(self, width: int, starts: Tensor | None = None, repeat: bool = True) -> Tensor:
        """Words (N, 1, 48, width; ink 1), each cropped to its ink and drawn with one pen, with a gradient.

        A short word repeats to fill the width, from `starts` (shares of its width) if given.
        Without `repeat` it is padded instead, and a long word is squeezed.
        """
        low, size = self.bounds()
        tall = torch.maximum(size[:, 1], size[:, 0] / FLATTEST).clamp(min=1e-3)
        scale = ((DRAWN_HEIGHT - 1 - 2 * MARGIN) / tall)[:, None].expand(-1, 2)
        if not repeat:
            across = torch.minimum(scale[:, 0], (width - 2 - 2 * MARGIN) / size[:, 0].clamp(min=1e-3))
            scale = torch.stack([across, scale[:, 1]], 1)
        lengths = (size[:, 0] * scale[:, 0]).detach().long() + 2 * MARGIN + 2
        ends = (self.ends - low.index_select(0, self.owners)[:, None]) * scale.index_select(0, self.owners)[
            :, None
        ]
        # All the words are drawn along one strip, and each picture takes its columns from that.
        firsts = lengths.cumsum(0) - lengths
        total = int(lengths.sum())
        strip = _strip(ends + MARGIN, firsts[self.owners], total + 2)
        columns = torch.arange(width, device=strip.device).expand(self.count, -1)
        if starts is not None:
            spare = torch.where(lengths > width, lengths - width, lengths)
            columns = columns + (starts * spare).long()[:, None]
        inside = (columns < lengths[:, None]) | repeat
        columns = torch.where(inside, firsts[:, None] + columns % lengths[:, None], total + 1)
        return strip.index_select(0, columns.flatten()).view(self.count, 1, width, -1).transpose(2, 3)


def _strip(ends: Tensor, offsets: Tensor, width: int) -> Tensor:
    """(width, 48): each segment leaves ink in proportion to its length, so no stretch changes the pen."""
    first, second = ends.unbind(1)
    middles, weights = (first + second) / 2, ((first - second).square().sum(1) + 1e-6).sqrt()
    cells = middles.detach().floor()
    x, y = (middles - cells).unbind(1)
    places = (cells[:, 0].long() + offsets) * DRAWN_HEIGHT + cells[:, 1].long()
    left, right = weights * (1 - x), weights * x
    shares = torch.cat([left * (1 - y), left * y, right * (1 - y), right * y])
    corners = torch.cat([places + step for step in (0, 1, DRAWN_HEIGHT, DRAWN_HEIGHT + 1)])
    ink = F.pad(ends.new_zeros(width * DRAWN_HEIGHT).index_add(0, corners, shares).view(width, -1), (1,) * 4)
    ink = ink[:-2] + 2 * ink[1:-1] + ink[2:]
    return torch.tanh((ink[:, :-2] + 2 * ink[:, 1:-1] + ink[:, 2:]) * (3 / 16))


def drawn_width(word: np.ndarray) -> int:
    """The columns that a trace needs, rounded up so that words can share a batch."""
    width, height = np.ptp(word.reshape(-1, 2), axis=0)
    columns = DRAWN_HEIGHT * min(FLATTEST, float(width) / max(float(height), 1e-3))
    return max(2, int(np.ceil(columns / WIDTH_STEP))) * WIDTH_STEP


def batches(words: Sequence[np.ndarray], columns: int = BATCH_COLUMNS) -> Iterator[tuple[list[int], int]]:
    """The indices of traces of like width, with the width at which to draw them."""
    widths = [drawn_width(word) for word in words]
    waiting = sorted(range(len(words)), key=lambda index: -widths[index])
    while waiting:
        width = widths[waiting[0]]
        batch = [index for index in waiting[: max(1, columns // width)] if widths[index] > 0.7 * width]
        yield batch, width
        del waiting[: len(batch)]


@torch.no_grad()
def hand_styles(encoder: nn.Module, words: Sequence[np.ndarray]) -> np.ndarray:
    """Unit styles (words, 128) of traces, by an encoder that was trained on traces."""
    device = next(encoder.parameters()).device
    styles: dict[int, np.ndarray] = {}
    for batch, width in batches(words):
        pictures = Traces.of([words[index] for index in batch], device).drawn(width)
        styles.update(zip(batch, encoder(1 - pictures)[:, 0].cpu().numpy(), strict=True))
    return np.stack([styles[index] for index in range(len(words))])
