"""The real LPIPS. Its package ships only the linear heads, so the VGG-16 trunk is fetched on first use."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

import lpips
import torch
from torch import Tensor

from inkshield.devices import mixed_precision
from inkshield.downloads import Download

# The convolutions come first in the 553 MB file, and are all that LPIPS needs.
TRUNK = Download(
    "timm/vgg16.tv_in1k",
    "model.safetensors",
    58_861_562,
    "d7d175e1efcf3c245e9f8f2dd2643071784a0867e18e7ace320ddc2836fae3ff",
    "vgg16-trunk.bin",
    "choose another strength: only paper needs this",
)


def _trunk_weights(path: Path) -> dict[str, Tensor]:
    """Reads the tensors by the safetensors header, since the library refuses a part of a file."""
    data = bytearray(path.read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    weights = {}
    for key, entry in json.loads(data[8:start]).items():
        if key.startswith("features."):
            first, last = entry["data_offsets"]
            values = torch.frombuffer(data[start + first : start + last], dtype=torch.float32)
            weights[key.removeprefix("features.")] = values.view(entry["shape"])
    return weights


class Lpips:
    """Called with grey words from 0 to 1, it returns their distance to others, one value a word."""

    def __init__(self, net: str, trunk: dict[str, Tensor], device: torch.device) -> None:
        with warnings.catch_warnings(action="ignore"):  # it calls torchvision by deprecated names
            self._model = model = lpips.LPIPS(net=net, pnet_rand=True, verbose=False)
        model.net.load_state_dict({key: trunk[key.split(".", 1)[1]] for key in model.net.state_dict()})
        model.requires_grad_(False).to(device, memory_format=torch.channels_last)

    def _features(self, words: Tensor) -> list[Tensor]:
        colours = self._model.scaling_layer(2 * words - 1).contiguous(memory_format=torch.channels_last)
        with mixed_precision(words.device):
            layers = [layer.permute(0, 2, 3, 1).flatten(1, 2) for layer in self._model.net(colours)]
        return [layer * (layer.square().sum(2, keepdim=True) + 1e-12).rsqrt() for layer in layers]

    def __call__(self, clean: Tensor) -> Callable[[Tensor], Tensor]:
        known = self._features(clean)  # once, and not at every step

        def distance(protected: Tensor) -> Tensor:
            layers = zip(known, self._features(protected), self._model.lins, strict=True)
            parts = [
                (a - b).square().mean(1).float() @ head.model[-1].weight.flatten() for a, b, head in layers
            ]
            return torch.stack(parts).sum(0)

        return distance


@cache
def load_lpips(trunk: Path, device: torch.device) -> Lpips:
    return Lpips("vgg", _trunk_weights(trunk), device)
