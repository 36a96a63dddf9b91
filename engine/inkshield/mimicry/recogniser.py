"""A small reader of traced words, whose loss keeps each letter what it was while strokes move."""

from __future__ import annotations

import string
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.mimicry.encoder import Conv, folded
from inkshield.mimicry.tracing import DRAWN_HEIGHT
from inkshield.weights import load_frozen

ALPHABET = "_" + string.ascii_letters + string.digits + ".,-'?!:;()/&<>=+ "  # CTC's blank comes first


@dataclass(frozen=True)
class RecogniserConfig:
    widths: tuple[int, ...] = (16, 48, 64, 96)
    context: int = 160
    context_layers: int = 3


class Recogniser(nn.Module):
    """Maps drawn traces (N, 1, 48, width; ink 1) to log probabilities (width / 4, N, characters)."""

    def __init__(self, config: RecogniserConfig) -> None:
        super().__init__()
        self.config = config
        stem, first, second, third = config.widths
        self.trunk = nn.ModuleList(
            [
                Conv(1, stem, 5, 2),
                Conv(stem, first, 3, 2),
                Conv(first, first, 3),
                Conv(first, second, 3, (2, 1)),
                Conv(second, second, 3),
                Conv(second, third, 3, (2, 1)),
            ]
        )
        self.columns = nn.Conv2d(third, config.context, (DRAWN_HEIGHT // 16, 1))
        self.context = nn.ModuleList(
            Conv(config.context, config.context, (1, 3)) for _ in range(config.context_layers)
        )
        self.characters = nn.Conv2d(config.context, len(ALPHABET), 1)

    def forward(self, words: Tensor) -> Tensor:
        x = words.contiguous(memory_format=torch.channels_last)
        for layer in self.trunk:
            x = layer(x).relu_()
        x = self.columns(x)
        for layer in self.context:
            x = x + layer(x).relu_()
        return self.characters(x)[:, :, 0].permute(2, 0, 1).float().log_softmax(2)

    @classmethod
    def load(cls, path: Path) -> Recogniser:
        return folded(load_frozen(path, lambda config: cls(RecogniserConfig(**config))))


def read(scores: Tensor) -> list[str]:
    """The likeliest text of each word, from the recogniser's output."""
    paths = (path.unique_consecutive().tolist() for path in scores.argmax(2).T.cpu())
    return ["".join(ALPHABET[index] for index in path if index) for path in paths]


def misreading(scores: Tensor, texts: Sequence[str]) -> Tensor:
    """(words,): the negative log probability that each word reads as its text (the CTC loss)."""
    targets = torch.tensor([ALPHABET.index(letter) for text in texts for letter in text], dtype=torch.long)
    frames, lengths = torch.full((len(texts),), len(scores)), torch.tensor([len(text) for text in texts])
    # On the CPU, since Apple's GPUs have no CTC and the scores are small.
    losses = F.ctc_loss(scores.cpu(), targets, frames, lengths, reduction="none", zero_infinity=True)
    return losses.to(scores.device)
