"""What protection and the benchmarks ask of a handwriting generator."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from inkshield.cancelling import CancelCheck


class Reading(NamedTuple):
    """What a generator takes from reference words."""

    style: Tensor  # (N, components, size), unit vectors: Eq. 7's features
    memory: Tensor  # (N, ...): what its denoiser is conditioned on


class Generator(ABC):
    """A latent diffusion model. In a call, row n writes `texts[n]`, and the texts must be equally wide."""

    name: str
    encoder: nn.Module  # words to `Reading.style`
    sampling_steps: int

    @property
    def device(self) -> torch.device:
        return next(self.encoder.parameters()).device

    @abstractmethod
    def read(self, words: Tensor) -> Reading:
        """Takes grey words (N, 1, 64, width; paper 1, ink 0), and passes gradients back to them."""

    @abstractmethod
    def remember(self, word: np.ndarray) -> Tensor:
        """The memory (1, ...) of an 8-bit grey word of any size."""

    @abstractmethod
    def sample(
        self,
        memory: Tensor,
        texts: Sequence[str],
        rng: torch.Generator,
        steps: int,
        check_cancelled: CancelCheck,
    ) -> Tensor:
        """Latents of the texts in these hands."""

    @abstractmethod
    def decode(self, latents: Tensor) -> Tensor:
        """Grey words on the generator's canvas."""

    @abstractmethod
    def encode(self, words: Tensor) -> Tensor: ...

    @abstractmethod
    def denoising_error(
        self, memory: Tensor, texts: Sequence[str], latents: Tensor, rng: torch.Generator
    ) -> Tensor:
        """Eq. 8's error for each row, at one random noise level."""

    def write(
        self,
        memory: Tensor,
        texts: Sequence[str],
        rng: torch.Generator,
        check_cancelled: CancelCheck = lambda: None,
    ) -> list[np.ndarray]:
        """8-bit grey words, 64 px high."""
        with torch.no_grad():
            words = self.decode(self.sample(memory, texts, rng, self.sampling_steps, check_cancelled))
        return list((255 * words[:, 0]).round().byte().cpu().numpy())


def noise(shape: Sequence[int], rng: torch.Generator, device: torch.device) -> Tensor:
    return torch.randn(tuple(shape), generator=rng, device=rng.device).to(device)
