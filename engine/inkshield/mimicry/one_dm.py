"""The published One-DM as a generator, for users who have its checkpoint."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from diffusers import AutoencoderKL, DDIMScheduler
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.cancelling import CancelCheck
from inkshield.devices import mixed_precision
from inkshield.downloads import Download, OnDownload
from inkshield.errors import InkShieldError
from inkshield.files import resource
from inkshield.mimicry.crops import MAX_WIDTH, to_height
from inkshield.mimicry.generator import Generator, Reading, noise
from inkshield.mimicry.one_dm_network import OneDmNetwork, load_network

VAE = "stabilityai/sd-vae-ft-mse"
VAE_FILES = {
    "config.json": (547, "92d3dfb746fca211a2c9e019e285f8597412211728dce3c5bcf4eda0f2d62e7e"),
    "diffusion_pytorch_model.safetensors": (
        334_643_276,
        "a1d993488569e928462932c8c38a0760b874d166399b14414135bd9c42df5815",
    ),
}
LATENT_SCALE = 0.18215


def precision(device: torch.device) -> torch.autocast:
    """Mixed on a GPU alone. On a CPU it saves little time here, and makes the gradient rough."""
    return mixed_precision(device) if device.type == "cuda" else torch.autocast("cpu", enabled=False)


def binary_laplace_map(words: Tensor) -> Tensor:
    """The authors' map exactly, with the gradient of a soft threshold."""
    with torch.autocast(words.device.type, enabled=False):
        kernel = words.new_tensor([[[[0, 1, 0], [1, -4, 1], [0, 1, 0]]]])
        laplace = F.conv2d(255 * words, kernel, padding=1)
    levels = laplace.detach().round().clamp(0, 255).byte()
    otsu = [cv2.threshold(own, 0, 1, cv2.THRESH_OTSU)[0] for own in levels[:, 0].cpu().numpy()]
    thresholds = words.new_tensor(otsu).view(-1, 1, 1, 1)
    soft = ((laplace - thresholds) / (0.3 * thresholds + 1)).sigmoid()
    return (levels > thresholds) + (soft - soft.detach())


@cache
def _unifont() -> dict[str, str]:
    lines = resource("samples/unifont-letters.hex").read_text(encoding="ascii").split()
    return {chr(int(line[:4], 16)): line[5:] for line in lines}


def bitmaps(text: str) -> Tensor:
    """(characters, 16, 16): ink 0 on a ground of 1, with each 8 px glyph in the middle of its cell."""
    rows = np.frombuffer(bytes.fromhex("".join(_unifont()[c] for c in text)), np.uint8)
    return 1 - F.pad(torch.from_numpy(np.unpackbits(rows)).view(-1, 16, 8), (4, 4)).float()


class _Encoder(nn.Module):
    pads_with_white = True

    def __init__(self, network: OneDmNetwork) -> None:
        super().__init__()
        self.network = network

    def read(self, words: Tensor) -> Reading:
        words = words[..., :MAX_WIDTH]
        with precision(words.device):
            tokens = self.network.tokens(words, binary_laplace_map(words))
            return Reading(self.network.embeddings(tokens), tokens)

    def forward(self, words: Tensor) -> Tensor:
        return self.read(words).style


class OneDm(Generator):
    name = "One-DM"
    encoder: _Encoder
    sampling_steps = 50

    def __init__(self, network: OneDmNetwork, vae: AutoencoderKL) -> None:
        self.network, self.encoder, self.vae = network, _Encoder(network), vae
        self._spellings: dict[str, Tensor] = {}

    @staticmethod
    def _scheduler() -> DDIMScheduler:
        return DDIMScheduler(1000, 1e-4, 0.02, "linear", clip_sample=False, timestep_spacing="trailing")

    def read(self, words: Tensor) -> Reading:
        return self.encoder.read(words)

    def remember(self, word: np.ndarray) -> Tensor:
        return self.read(torch.from_numpy(to_height(word))[None, None].to(self.device) / 255).memory

    def _context(self, memory: Tensor, texts: Sequence[str]) -> Tensor:
        for text in set(texts) - set(self._spellings):
            self._spellings[text] = self.network.spell(bitmaps(text)[None].to(self.device)).float()
        return self.network.context(torch.cat([self._spellings[text] for text in texts]), memory)

    @torch.no_grad()
    def sample(
        self,
        memory: Tensor,
        texts: Sequence[str],
        rng: torch.Generator,
        steps: int,
        check_cancelled: CancelCheck,
    ) -> Tensor:
        scheduler = self._scheduler()
        scheduler.set_timesteps(steps)
        latents = noise((len(texts), 4, 8, 4 * len(texts[0])), rng, self.device)
        with precision(self.device):
            context = self._context(memory, texts)
            for timestep in scheduler.timesteps:
                check_cancelled()
                predicted = self.network(latents, timestep.to(self.device), context)
                latents = scheduler.step(predicted, timestep, latents).prev_sample
        return latents

    def decode(self, latents: Tensor) -> Tensor:
        with precision(self.device):
            colours = self.vae.decode(latents / LATENT_SCALE).sample
        return (colours.float().mean(1, keepdim=True) / 2 + 0.5).clamp(0, 1)

    def encode(self, words: Tensor) -> Tensor:
        with precision(self.device):
            return (
                LATENT_SCALE
                * self.vae.encode((2 * words - 1).expand(-1, 3, -1, -1)).latent_dist.mode().float()
            )

    def noised(self, latents: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """The latents at random timesteps, those timesteps, and the noise that went in."""
        timesteps = torch.randint(1000, (len(latents),), generator=rng, device=rng.device).to(self.device)
        added = noise(latents.shape, rng, self.device)
        return self._scheduler().add_noise(latents, added, timesteps), timesteps, added

    def denoising_error(
        self, memory: Tensor, texts: Sequence[str], latents: Tensor, rng: torch.Generator
    ) -> Tensor:
        noisy, timesteps, added = self.noised(latents, rng)
        with precision(self.device):
            predicted = self.network(noisy, timesteps, self._context(memory, texts))
        return (predicted - added).square().mean((1, 2, 3))


def _fetch_vae(progress: OnDownload) -> Path:
    otherwise = "name a folder that holds this autoencoder"
    for name, facts in VAE_FILES.items():
        path = Download(VAE, name, *facts, f"sd-vae/{name}", otherwise).fetch(progress)
    return path.parent


@lru_cache(maxsize=1)
def load_vae(folder: Path, device: torch.device) -> AutoencoderKL:
    try:
        if not folder.is_dir():  # or it would be taken for a name on the hub
            raise OSError("no such folder")
        vae = AutoencoderKL.from_pretrained(folder, use_safetensors=True, low_cpu_mem_usage=False)
    except Exception as error:  # diffusers passes on whatever its readers raise
        raise InkShieldError(
            f"One-DM needs Stable Diffusion's autoencoder, and {folder} can't be loaded. "
            f"Name a folder with the config.json and the .safetensors file of {VAE}."
        ) from error
    return vae.requires_grad_(False).to(device)


@lru_cache(maxsize=1)  # each is near a gigabyte
def network_on(checkpoint: Path, device: torch.device) -> OneDmNetwork:
    return load_network(checkpoint).to(device).to(memory_format=torch.channels_last)


def load_one_dm(
    checkpoint: Path, vae: Path | None, device: torch.device, on_download: OnDownload = lambda _: None
) -> OneDm:
    """A wrong checkpoint is refused before anything is downloaded."""
    return OneDm(network_on(checkpoint, device), load_vae(vae or _fetch_vae(on_download), device))
