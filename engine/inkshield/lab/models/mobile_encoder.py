"""The held-out forger's style encoder: a MobileNetV2, as in DiffusionPen."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models import MobileNetV2

from inkshield.mimicry.encoder import STYLE_SIZE
from inkshield.weights import load_frozen


@dataclass(frozen=True)
class MobileConfig:
    # Expansion, channels, blocks and stride of each stage.
    stages: tuple[tuple[int, int, int, int], ...] = ((1, 32, 1, 2), (3, 64, 2, 2), (4, 128, 3, 2))


class MobileEncoder(nn.Module):
    """Maps words (N, 1, 64, width) to unit vectors (N, 1, 128)."""

    components = 1

    def __init__(self, config: MobileConfig) -> None:
        super().__init__()
        self.config = config
        self.features = MobileNetV2(inverted_residual_setting=[list(s) for s in config.stages]).features[:-1]
        self.features[0][0] = nn.Conv2d(1, 32, 3, 2, 1, bias=False)
        self.features.append(nn.Sequential(nn.Conv2d(config.stages[-1][1], 512, 1), nn.ReLU()))
        self.head = nn.Sequential(nn.BatchNorm1d(512), nn.Linear(512, STYLE_SIZE))

    def forward(self, words: Tensor) -> Tensor:
        pooled = self.features((2 * words - 1).contiguous(memory_format=torch.channels_last)).mean((2, 3))
        return F.normalize(self.head(pooled.float()).float(), dim=1)[:, None]

    @classmethod
    def load(cls, path: Path) -> MobileEncoder:
        return load_frozen(path, lambda config: cls(MobileConfig(**config)))
