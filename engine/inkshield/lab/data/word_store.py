"""The training words, held on the device, and the views that models get of them."""

from __future__ import annotations

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inkshield.lab.data.augment import Hands, worn
from inkshield.lab.data.words import Word, by_writer
from inkshield.mimicry.crops import to_height
from inkshield.mimicry.encoder import WORD_HEIGHT

STORED_WIDTH = 352  # wider words are squeezed into it
VIEW_WIDTH = 128
INKED = 50  # of 255
FAR = 1e4


def batch_size(on_a_gpu: int, device: torch.device) -> int:
    """A GPU idles on a batch that suits a CPU."""
    return on_a_gpu if device.type == "cuda" else max(2, on_a_gpu // 8)


class WordStore:
    def __init__(self, words: list[Word], device: torch.device) -> None:
        self.words, self.device = words, device
        self.writers = [np.array(own) for own in by_writer(words).values()]
        self.writer_of = np.zeros(len(words), int)
        for writer, own in enumerate(self.writers):
            self.writer_of[own] = writer
        ink = np.zeros((len(words), WORD_HEIGHT, STORED_WIDTH), np.uint8)
        squeezes = np.ones(len(words), np.float32)
        for index, word in enumerate(words):
            image = 255 - to_height(word.image)
            width = min(STORED_WIDTH, image.shape[1])
            ink[index, :, :width] = cv2.resize(image, (width, WORD_HEIGHT), interpolation=cv2.INTER_AREA)
            squeezes[index] = width / image.shape[1]
        self._ink, self._squeezes = torch.from_numpy(ink).to(device), torch.from_numpy(squeezes).to(device)
        self._heights = torch.tensor([float(word.scan_height) for word in words], device=device)

    def other_words(self, writers: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """(writers, count): distinct words, where a writer has that many."""
        return np.stack([np.resize(rng.permutation(self.writers[writer]), count) for writer in writers])

    def _slanted(self, rows: Tensor, hands: Hands) -> tuple[Tensor, Tensor, Tensor]:
        """The words, and where each starts and how wide it is once slanted and stretched."""
        ink = self._ink[rows, None]
        columns, lines = (torch.arange(side, device=self.device) for side in (STORED_WIDTH, WORD_HEIGHT))
        scale = hands.stretch.exp() / self._squeezes[rows].view(-1, 1, 1, 1)
        places = columns * scale - hands.slant * lines[:, None]
        inked = ink > ink.amax((2, 3), keepdim=True).clamp(max=2 * INKED) // 2
        left = places.where(inked, FAR).amin((2, 3), keepdim=True) - 1.5
        right = places.where(inked, -FAR).amax((2, 3), keepdim=True) + 1.5
        return ink / 255, left, (right - left).clamp(min=8)

    def _read(self, ink: Tensor, rows: Tensor, hands: Hands, x: Tensor, y: Tensor, mode: str) -> Tensor:
        x = (x + hands.slant * y) * self._squeezes[rows].view(-1, 1, 1, 1) / hands.stretch.exp()
        grid = torch.broadcast_tensors((2 * x + 1) / STORED_WIDTH - 1, (2 * y + 1) / WORD_HEIGHT - 1)
        return F.grid_sample(ink, torch.stack(grid, 4)[:, 0], mode, align_corners=False).clamp(0, 1)

    def references(self, picked: np.ndarray, hands: Hands) -> Tensor:
        """Loose crops (N, 1, 64, 128; paper 1), in which a short word repeats."""
        rows = torch.from_numpy(picked).to(self.device)
        ink, left, width = self._slanted(rows, hands)
        loose, start, rise, tilt = torch.rand(4, len(rows), 1, 1, 1, device=self.device)
        zoom = 0.97 + 0.22 * loose**2
        margin = (zoom - 1).relu() * WORD_HEIGHT / 2
        width = width + 2 * margin
        spare = (width - VIEW_WIDTH * zoom).where(width > VIEW_WIDTH * zoom, width)
        along = (torch.arange(VIEW_WIDTH, device=self.device) * zoom + start * spare) % width
        lines = (torch.arange(WORD_HEIGHT, device=self.device)[:, None] - 31.5) * zoom + 31.5
        y = lines + 3 * (rise - 0.5) + 0.03 * (tilt - 0.5) * (along - width / 2)
        view = self._read(ink, rows, hands, left - margin + along, y, "bicubic")
        heights = self._heights[rows].view(-1, 1, 1, 1)
        return 1 - worn(hands.inked(view, heights), heights * (1 - hands.coarseness))

    def canvases(self, picked: np.ndarray, hands: Hands, width: int) -> tuple[Tensor, Tensor]:
        """Tight crops stretched to one width, and the log of how much wider each really is."""
        rows = torch.from_numpy(picked).to(self.device)
        ink, left, own_width = self._slanted(rows, hands)
        x = left + (torch.arange(2 * width, device=self.device) + 0.5) / (2 * width) * own_width
        y = torch.arange(WORD_HEIGHT, device=self.device)[:, None].expand(len(rows), 1, -1, 1)
        view = F.avg_pool2d(self._read(ink, rows, hands, x, y, "bilinear"), (1, 2))
        words = 1 - hands.inked(view, self._heights[rows].view(-1, 1, 1, 1))
        return words, (own_width / width).log().flatten()
