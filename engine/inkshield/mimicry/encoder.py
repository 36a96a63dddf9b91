"""Style encoders: a grey word in, the paper's low and high style components out."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

from inkshield.weights import Model, read_weights

WORD_HEIGHT = 64
STYLE_SIZE = 128


@dataclass(frozen=True)
class BranchConfig:
    """A convolutional trunk. The stem and each stage halve the image."""

    stem: int
    widths: tuple[int, ...]
    depths: tuple[int, ...]
    stem_kernel: int = 5
    residual: bool = True


@dataclass(frozen=True)
class EncoderConfig:
    low: BranchConfig
    high: BranchConfig | None = None


def laplace_map(words: Tensor) -> Tensor:
    """A soft stand-in for One-DM's binary Laplace map, with a threshold that follows the contrast."""
    padded = F.pad(words, (1, 1, 1, 1), mode="replicate")
    around = padded[..., :-2, 1:-1] + padded[..., 2:, 1:-1] + padded[..., 1:-1, :-2] + padded[..., 1:-1, 2:]
    laplace = (around - 4 * words).relu()
    threshold = 1.5 * laplace.detach().square().mean((2, 3), keepdim=True).sqrt() + 0.01
    return torch.tanh((laplace / threshold).square())


class Conv(nn.Module):
    """A convolution and its batch norm."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int | tuple[int, int], stride: int | tuple[int, int] = 1
    ) -> None:
        super().__init__()
        padding = kernel // 2 if isinstance(kernel, int) else (kernel[0] // 2, kernel[1] // 2)
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.conv(x))

    def fold(self) -> None:
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv, self.norm = fuse_conv_bn_eval(self.conv, self.norm), nn.Identity()


def folded(model: Model) -> Model:
    """The model made ready for inference, in place: norms folded, no weight gradients."""
    for module in list(model.eval().modules()):
        if isinstance(module, Conv):
            module.fold()
    return model.requires_grad_(False).to(memory_format=torch.channels_last)


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, residual: bool) -> None:
        super().__init__()
        self.first = Conv(inputs, outputs, 3, stride)
        self.second = Conv(outputs, outputs, 3)
        self.skip: nn.Module | None = None
        if residual:
            self.skip = (
                nn.Identity() if (inputs, stride) == (outputs, 1) else Conv(inputs, outputs, 1, stride)
            )

    def forward(self, x: Tensor) -> Tensor:
        y = self.second(self.first(x).relu_())
        return (y if self.skip is None else y + self.skip(x)).relu_()


class Branch(nn.Module):
    """Pools the mean and spread of every stage: the pen shows in early layers, letter shapes in late ones."""

    def __init__(self, config: BranchConfig) -> None:
        super().__init__()
        self.stem = Conv(1, config.stem, config.stem_kernel, 2)
        self.stages = nn.ModuleList()
        inputs = config.stem
        for width, depth in zip(config.widths, config.depths, strict=True):
            rest = [Block(width, width, 1, config.residual) for _ in range(depth - 1)]
            self.stages.append(nn.Sequential(Block(inputs, width, 2, config.residual), *rest))
            inputs = width
        pooled = 2 * sum(config.widths)
        self.norm = nn.BatchNorm1d(pooled)
        self.project = nn.Linear(pooled, STYLE_SIZE)

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x.contiguous(memory_format=torch.channels_last)).relu_()
        moments = []
        for stage in self.stages:
            x = stage(x)
            flat = x.permute(0, 2, 3, 1).flatten(1, 2)
            moments += [flat.mean(1).float(), ((flat * flat).mean(1).float() + 1e-4).sqrt()]
        with torch.autocast(x.device.type, enabled=False):
            return self.project(self.norm(torch.cat(moments, 1)))


class StyleEncoder(nn.Module):
    """Maps words (N, 1, 64, width; paper 1, ink 0) to unit vectors (N, components, 128)."""

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.config = config
        self.low = Branch(config.low)
        self.high = Branch(config.high) if config.high else None
        self.components = 2 if config.high else 1

    def forward(self, words: Tensor) -> Tensor:
        styles = [self.low(1 - words)]
        if self.high is not None:
            styles.append(self.high(laplace_map(words)))
        return F.normalize(torch.stack(styles, 1), dim=2)

    @classmethod
    def load(cls, path: Path) -> StyleEncoder:
        branches, tensors = read_weights(path)
        encoder = cls(EncoderConfig(**{name: BranchConfig(**own) for name, own in branches.items() if own}))
        encoder.load_state_dict(tensors)
        return folded(encoder)
