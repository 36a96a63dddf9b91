"""Whether words can be read, and how far generated words are from real ones."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torchvision.models import resnet18

from inkshield.devices import has_bfloat16, mixed_precision
from inkshield.lab.metrics.intervals import with_bootstrap
from inkshield.mimicry.crops import repeated_to, to_height

READER = "microsoft/trocr-base-handwritten"
SPACE = 28  # pixels between the words of a line


def can_read() -> bool:
    return all(find_spec(name) for name in ("transformers", "rapidfuzz"))


class Transcriber:
    def __init__(self, device: torch.device) -> None:
        from transformers import RobertaTokenizer, VisionEncoderDecoderModel

        self._tokenizer = RobertaTokenizer.from_pretrained(READER)
        self._type = torch.bfloat16 if has_bfloat16(device) else torch.float32
        self._model = VisionEncoderDecoderModel.from_pretrained(READER, dtype=self._type).to(device)

    def errors(self, lines: Sequence[Sequence[np.ndarray]], texts: Sequence[Sequence[str]]) -> np.ndarray:
        """(lines, 2): wrong characters, and all characters.

        Only letters and digits count, since TrOCR ends most of what it reads with a full stop.
        """
        from rapidfuzz.distance.Levenshtein import distance

        spaced = (
            [np.pad(to_height(w), ((4, 4), (0, SPACE)), constant_values=255) for w in own] for own in lines
        )
        squares = np.stack([cv2.resize(np.hstack(own)[:, :-SPACE], (384, 384)) for own in spaced])
        read = []
        for batch in torch.from_numpy(squares).split(16):
            pixels = (batch[:, None].expand(-1, 3, -1, -1) / 127.5 - 1).to(self._model.device, self._type)
            tokens = self._model.generate(pixels, max_new_tokens=4 + 5 * len(lines[0]), use_cache=True)
            read += self._tokenizer.batch_decode(tokens, skip_special_tokens=True)
        pairs = [
            ["".join(filter(str.isalnum, "".join(text))) for text in pair]
            for pair in zip(read, texts, strict=True)
        ]
        return np.array([(distance(*pair), len(pair[1])) for pair in pairs])


def error_rate(errors: np.ndarray) -> str:
    return f"{100 * errors[:, 0].sum() / errors[:, 1].sum():.1f}"


def error_rise(clean: np.ndarray, changed: np.ndarray) -> str:
    """In points, with its 95% interval over lines."""
    added = 100 * (changed - clean)[:, 0]
    figures = with_bootstrap(lambda added, sizes: added.sum(-1) / sizes.sum(-1), added, clean[:, 1])
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*figures)


class Distances:
    """In the manner of FID and HWD, but both on the last pooled layer of ImageNet's ResNet-18."""

    def __init__(self, real: Sequence[Sequence[np.ndarray]], device: torch.device) -> None:
        self._network, self._device = resnet18(), device
        self._network.load_state_dict(
            load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
        )
        self._network.fc = torch.nn.Identity()
        self._network.eval().to(device, memory_format=torch.channels_last)
        self._real = self._features(real)

    @torch.no_grad()
    def _features(self, hands: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
        words = torch.from_numpy(np.stack([repeated_to(to_height(w), 128) for own in hands for w in own]))
        pixels = (words[:, None].expand(-1, 3, -1, -1) / 255 - 0.45) / 0.225
        with mixed_precision(self._device):
            read = [self._network(part.to(self._device)).float().cpu().numpy() for part in pixels.split(32)]
        return np.concatenate(read).astype(float).reshape(len(hands), -1, 512)

    def of(self, generated: Sequence[Sequence[np.ndarray]], hands: Sequence[int]) -> dict[str, str]:
        ours, real = self._features(generated), self._real[list(hands)]
        a, b = ours.reshape(-1, 512), real.reshape(-1, 512)
        spread_a, spread_b = np.cov(a.T), np.cov(b.T)
        shared = np.sqrt(np.linalg.eigvals(spread_a @ spread_b).real.clip(0)).sum()
        frechet = np.square(a.mean(0) - b.mean(0)).sum() + np.trace(spread_a + spread_b) - 2 * shared
        apart = np.linalg.norm(ours.mean(1) - real.mean(1), axis=1).mean()
        return {"Fréchet": f"{frechet:.1f}", "writer distance": f"{apart:.2f}"}
