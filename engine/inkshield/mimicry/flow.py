"""The embedded generator: flow matching in the small autoencoder's latents."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from inkshield.cancelling import CancelCheck
from inkshield.devices import mixed_precision
from inkshield.mimicry.autoencoder import Autoencoder
from inkshield.mimicry.crops import embed
from inkshield.mimicry.denoiser import ROWS, Denoiser, noise_levels
from inkshield.mimicry.generator import Generator, Reading, noise
from inkshield.mimicry.lettering import columns_of, lettering

if TYPE_CHECKING:
    from diffusers import FlowMatchEulerDiscreteScheduler

GUIDANCE = 3.5
TEMPERATURE = 0.9  # a calmer start gives plainer letters
GUIDED_ABOVE = 0.4  # a noise level; the letters are settled below it, so guidance would only double the work
SHIFT = 2.0  # puts more of the sampling steps at high noise


def scheduler_for(steps: int) -> FlowMatchEulerDiscreteScheduler:
    from diffusers import FlowMatchEulerDiscreteScheduler

    scheduler = FlowMatchEulerDiscreteScheduler(shift=SHIFT)
    scheduler.set_timesteps(sigmas=np.linspace(1, 1 / steps, steps).tolist())
    return scheduler


@lru_cache(maxsize=512)
def _lettering_on(text: str, device: torch.device) -> Tensor:
    """Kept there, since a recorded step can't copy it from the host."""
    return torch.from_numpy(lettering(text)).to(device)


class Conditions(NamedTuple):
    lettering: Tensor
    style: Tensor
    stretch: Tensor


class FlowGenerator(Generator):
    name = "InkShield's own generator"
    sampling_steps = 8

    def __init__(self, encoder: nn.Module, denoiser: Denoiser, autoencoder: Autoencoder) -> None:
        self.encoder, self.denoiser, self.autoencoder = encoder, denoiser, autoencoder

    def read(self, words: Tensor) -> Reading:
        with mixed_precision(self.device):
            style = self.encoder(words)
        return Reading(style, style)

    def remember(self, word: np.ndarray) -> Tensor:
        return torch.from_numpy(embed(self.encoder, [word])).to(self.device)

    def conditions(self, memory: Tensor, texts: Sequence[str]) -> Conditions:
        letterings = torch.stack([_lettering_on(text, self.device) for text in texts])
        return Conditions(letterings, memory, self.denoiser.stretch(letterings, memory))

    def latent_shape(self, texts: Sequence[str]) -> tuple[int, ...]:
        return len(texts), self.denoiser.config.channels, ROWS, columns_of(texts[0])

    def flow(
        self, latents: Tensor, levels: Tensor | float, conditions: Conditions, given: bool = True
    ) -> Tensor:
        """The denoiser's guess at the noise less the clean latents."""
        ones = latents.new_ones(len(latents))
        with mixed_precision(self.device):
            return self.denoiser(latents, levels * ones, *conditions, given * ones)

    @torch.no_grad()
    def sample(
        self,
        memory: Tensor,
        texts: Sequence[str],
        rng: torch.Generator,
        steps: int,
        check_cancelled: CancelCheck,
    ) -> Tensor:
        conditions = self.conditions(memory, texts)
        latents = TEMPERATURE * noise(self.latent_shape(texts), rng, self.device)

        def guided(latents: Tensor, level: float) -> Tensor:
            check_cancelled()
            flow = self.flow(latents, level, conditions)
            if level <= GUIDED_ABOVE:
                return flow
            return self.flow(latents, level, conditions, given=False).lerp(flow, GUIDANCE)

        if steps == 1:  # there is nothing to schedule, and diffusers takes seconds to load
            return latents - guided(latents, 1)
        scheduler = scheduler_for(steps)
        with mixed_precision(self.device):  # so that the weights are cast once
            for timestep, level in zip(scheduler.timesteps, scheduler.sigmas.tolist(), strict=False):
                latents = scheduler.step(guided(latents, level), timestep, latents).prev_sample
        return latents

    def decode(self, latents: Tensor) -> Tensor:
        with mixed_precision(self.device):
            return self.autoencoder.decode(latents).clamp(0, 1)

    def encode(self, words: Tensor) -> Tensor:
        with mixed_precision(self.device):
            return self.autoencoder.encode(words)

    def denoising_error(
        self, memory: Tensor, texts: Sequence[str], latents: Tensor, rng: torch.Generator
    ) -> Tensor:
        levels = noise_levels(noise([len(texts)], rng, self.device))
        added = noise(latents.shape, rng, self.device)
        flow = self.flow(
            latents.lerp(added, levels[:, None, None, None]), levels, self.conditions(memory, texts)
        )
        return (flow - (added - latents)).square().mean((1, 2, 3))

    def write(
        self,
        memory: Tensor,
        texts: Sequence[str],
        rng: torch.Generator,
        check_cancelled: CancelCheck = lambda: None,
    ) -> list[np.ndarray]:
        """Each word comes off the canvas at the width that its hand would give it."""
        stretches = self.conditions(memory, texts).stretch.clamp(-1, 1.5).exp().tolist()
        return [
            cv2.resize(word, None, fx=stretch, fy=1, interpolation=cv2.INTER_CUBIC)
            for word, stretch in zip(
                super().write(memory, texts, rng, check_cancelled), stretches, strict=True
            )
        ]
