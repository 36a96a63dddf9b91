"""Our own small implementations of the two networks that the CMAE paper compares itself with.

Each names training writers from pieces of ink. Unseen writers are compared by its last hidden layer.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn

from inkshield.lab.data.pens import Ink


def _starts(length: int, piece: int, rng: np.random.Generator | None) -> np.ndarray:
    """Of pieces that cover the ink, half overlapping; or, for training, of one at random."""
    last = max(0, length - piece)
    return (
        rng.integers(last + 1, size=1) if rng else np.linspace(0, last, 1 + -(-2 * last // piece)).astype(int)
    )


class DeepRnn(nn.Module):
    """After Zhang et al., 2017: a bidirectional LSTM over runs of 100 moves, on the paper and in the air."""

    POINTS = 100

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.width = width
        self.lstm = nn.LSTM(3, width, batch_first=True, bidirectional=True)

    def pieces(self, ink: Ink, rng: np.random.Generator | None) -> np.ndarray:
        moves = np.diff(ink.xy, axis=0, prepend=ink.xy[:1])
        down = np.ones(len(moves))
        down[ink.lengths.cumsum() - ink.lengths] = -1
        usual = np.hypot(*moves[down > 0].T).sum() / max(1, (down > 0).sum()) + 1e-6  # devices' units differ
        steps = np.column_stack([np.arcsinh(moves / usual), down])
        steps = np.pad(steps, ((0, max(0, self.POINTS - len(steps))), (0, 0)))
        return np.array(
            [steps[start:][: self.POINTS] for start in _starts(len(steps), self.POINTS, rng)], np.float32
        )

    def forward(self, pieces: Tensor) -> Tensor:
        present = pieces[..., 2:] != 0
        states = self.lstm(pieces)[0].unflatten(2, (2, -1)).sum(2)
        return (states * present).sum(1) / present.sum(1)


class DeepWriterId(nn.Module):
    """After Yang et al., 2016: a convolutional network on maps of the path's signature, with DropSegment."""

    POINTS, SIDE, REACH = 100, 48, 3  # of a piece; of its map, in pixels; and of a signature, in points

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.width = width
        sizes = [7, width // 4, width // 2, width, width]
        stages = (
            nn.Sequential(nn.Conv2d(a, b, 3, padding=1), nn.BatchNorm2d(b), nn.ReLU(), nn.MaxPool2d(2))
            for a, b in pairwise(sizes)
        )
        self.layers = nn.Sequential(*stages, nn.AdaptiveAvgPool2d(1), nn.Flatten())

    def _map(self, xy: np.ndarray, stroke: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        """(7, side, side): where the ink is, and the signature's first two levels around each point."""
        xy = (xy - xy.min(0)) / (np.ptp(xy, axis=0).max() + 1e-6) * (self.SIDE - 1)
        moves = np.diff(xy, axis=0, append=xy[-1:]) * (np.diff(stroke, append=-1) == 0)[:, None]
        around = sliding_window_view(np.pad(moves, ((self.REACH,) * 2, (0, 0))), 2 * self.REACH + 1, 0) / 8
        second = np.einsum("nik,njk->nij", around.cumsum(2) - around / 2, around).reshape(-1, 4)
        values = np.column_stack([np.ones(len(xy)), np.tanh(around.sum(2)), np.tanh(second)])
        segment = np.arange(len(xy)) // 10
        kept = rng.random(segment[-1] + 1)[segment] > 0.2 if rng else np.ones(len(xy), bool)
        picture = np.zeros((self.SIDE, self.SIDE, 7), np.float32)
        for along in np.linspace(0, 1, 6):
            x, y = np.rint(xy + along * moves)[kept].astype(int).T
            picture[y, x] = values[kept]
        return picture.transpose(2, 0, 1)

    def pieces(self, ink: Ink, rng: np.random.Generator | None) -> np.ndarray:
        stroke = np.repeat(np.arange(len(ink.lengths)), ink.lengths)
        parts = (slice(start, start + self.POINTS) for start in _starts(len(stroke), self.POINTS, rng))
        return np.array([self._map(ink.xy[part], stroke[part], rng) for part in parts])

    def forward(self, pieces: Tensor) -> Tensor:
        return self.layers(pieces)
