"""A small recogniser that reads latents, so that training can ask a denoiser for legible words."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.mimicry.lettering import ALPHABET


class Proofreader(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(channels, 48, 3, padding=1),
            nn.SiLU(),
            nn.Conv2d(48, 96, 3, (2, 1), 1),
            nn.SiLU(),
            nn.Conv2d(96, 96, 3, (2, 1), 1),
            nn.SiLU(),
            nn.Conv2d(96, 160, (2, 3), padding=(0, 1)),
            nn.SiLU(),
            nn.Conv2d(160, 1 + len(ALPHABET), 1),
        )

    def forward(self, latents: Tensor, texts: list[str]) -> Tensor:
        """Each word's CTC loss for a character."""
        scores = self.layers(latents.contiguous(memory_format=torch.channels_last))[:, :, 0].permute(2, 0, 1)
        letters = torch.tensor([1 + ALPHABET.index(c) for text in texts for c in text])
        lengths = torch.tensor([len(text) for text in texts])
        columns = torch.full_like(lengths, len(scores))
        losses = F.ctc_loss(
            scores.float().log_softmax(2), letters, columns, lengths, reduction="none", zero_infinity=True
        )
        return losses / lengths.to(losses.device)

    def loss(self, real: Tensor, guessed: Tensor, texts: list[str], told: Tensor) -> Tensor:
        """Teaches this model from the real latents, and from it whatever was `told` the texts and guessed."""
        own = self(real + torch.rand_like(real[:, :1, :1, :1]) * 0.7 * torch.randn_like(real), texts)
        frozen = {name: weight.detach() for name, weight in self.named_parameters()}
        theirs = torch.func.functional_call(self, frozen, (guessed, texts))
        # Its opinion counts only where it can read the real word, which also passes over wrong labels.
        return own.mean() + (own.detach().neg().exp() * theirs * told).mean()
