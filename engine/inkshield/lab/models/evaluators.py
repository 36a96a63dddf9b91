"""The two writer evaluators of the InkShield paper's Appendix A. They share nothing with the surrogates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import torchvision
from torch import Tensor, nn

from inkshield.devices import mixed_precision
from inkshield.mimicry.crops import resized, to_height
from inkshield.weights import load_frozen

STRIP = 113


@dataclass(frozen=True)
class ResNetConfig:
    """The paper's is ResNet-50 with all four stages, at 224 px."""

    depth: int
    stages: int
    side: int


@dataclass(frozen=True)
class DeepWriterConfig:
    """The paper's has 96, 256, 384, 384 and 256 channels and 1,024 units, and no batch norm."""

    channels: tuple[int, ...]
    units: int


class ResNet(nn.Module):
    def __init__(self, config: ResNetConfig) -> None:
        super().__init__()
        self.config = config
        self.trunk = torchvision.models.get_model(f"resnet{config.depth}")
        self.size = self.trunk.fc.in_features >> (4 - config.stages)
        for name in ("fc", *(f"layer{n}" for n in range(config.stages + 1, 5))):
            setattr(self.trunk, name, nn.Identity())
        self.trunk.conv1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False)
        self.neck = nn.BatchNorm1d(self.size)

    def view(self, word: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """Inverted, and padded to a square."""
        side = self.config.side
        scale = side / max(word.shape) * (rng.uniform(0.85, 1) if rng else 1)
        width, height = (max(1, round(scale * length)) for length in word.shape[::-1])
        top, left = (side - height) // 2, (side - width) // 2
        square = np.zeros((1, side, side), np.uint8)
        square[0, top : top + height, left : left + width] = 255 - resized(word, width, height)
        return square

    def forward(self, views: Tensor) -> Tensor:
        return self.neck(self.trunk(views.contiguous(memory_format=torch.channels_last)).float())


class DeepWriter(nn.Module):
    """Two adjacent strips go through one stream, and their last layers are summed."""

    def __init__(self, config: DeepWriterConfig) -> None:
        super().__init__()
        self.config, self.size = config, config.units
        layers: list[nn.Module] = []
        for index, outputs in enumerate(config.channels):
            inputs = config.channels[index - 1] if index else 1
            shape = (3, 1, 1) if index else (5, 2, 0)
            layers.append(nn.Conv2d(inputs, outputs, *shape, bias=False))
            layers += [nn.MaxPool2d(3, 2)] * (index in (0, 1, 4))
            layers += [nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
        self.stream = nn.Sequential(
            *layers,
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(36 * config.channels[-1], config.units),
            nn.ReLU(),
            nn.Linear(config.units, config.units),
            nn.ReLU(),
        )
        self.neck = nn.BatchNorm1d(config.units)

    def view(self, word: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        ink = 255 - to_height(word, STRIP)
        ink = cv2.copyMakeBorder(ink, 0, 0, 0, max(0, 2 * STRIP - ink.shape[1]), cv2.BORDER_WRAP)
        spare = ink.shape[1] - 2 * STRIP
        left = int(rng.integers(spare + 1)) if rng else spare // 2
        return np.stack(np.hsplit(ink[:, left : left + 2 * STRIP], 2))

    def forward(self, views: Tensor) -> Tensor:
        strips = views.flatten(0, 1)[:, None].contiguous(memory_format=torch.channels_last)
        return self.neck(self.stream(strips).unflatten(0, (-1, 2)).sum(1).float())


Evaluator = ResNet | DeepWriter


def build_evaluator(config: ResNetConfig | DeepWriterConfig) -> Evaluator:
    return ResNet(config) if isinstance(config, ResNetConfig) else DeepWriter(config)


def load_evaluator(path: Path) -> Evaluator:
    def build(config: dict[str, Any]) -> Evaluator:
        return build_evaluator(ResNetConfig(**config) if "depth" in config else DeepWriterConfig(**config))

    return load_frozen(path, build)


@torch.no_grad()
def features(evaluator: Evaluator, words: Sequence[np.ndarray]) -> np.ndarray:
    """The penultimate layer for 8-bit grey words of any size."""
    device = next(evaluator.parameters()).device
    views = torch.from_numpy(np.stack([evaluator.view(word) for word in words]))
    with mixed_precision(device):
        return torch.cat([evaluator(part.to(device) / 255) for part in views.split(16)]).cpu().numpy()
