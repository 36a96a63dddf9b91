"""One step against One-DM, in its plain form and in ours. The weights are random, which changes no timing."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

from inkshield.mimicry import one_dm
from inkshield.mimicry.one_dm_network import OneDmNetwork
from inkshield.protection.shield.objective import PSEUDO_TEXTS
from inkshield.protection.shield.surrogates import decoy_words
from tests.benchmarks.clocks import in_api, print_row

TEXTS = PSEUDO_TEXTS[:4]


def step_gradients(generator: one_dm.OneDm) -> dict[str, Callable[[], Tensor]]:
    """Ways to the gradient of Eq. 7 and Eq. 8 for one word, all with the same noise."""
    network, device = generator.network, generator.device
    word = (torch.from_numpy(decoy_words()[0])[None, None].to(device) / 255).requires_grad_()
    latents = torch.randn(len(TEXTS), 4, 8, 20, generator=torch.Generator().manual_seed(1)).to(device)

    def plain() -> Tensor:
        """The whole network for each text, in single precision."""
        noisy, timesteps, added = generator.noised(latents, torch.Generator().manual_seed(0))
        total = network.embeddings(network.tokens(word, one_dm.binary_laplace_map(word)))[..., 0].sum()
        for n, text in enumerate(TEXTS):
            tokens = network.tokens(word, one_dm.binary_laplace_map(word))
            context = network.context(network.spell(one_dm.bitmaps(text)[None].to(device)), tokens)
            error = network(noisy[n : n + 1], timesteps[n : n + 1], context) - added[n]
            total = total + 3 * error.square().mean() / len(TEXTS)
        return torch.autograd.grad(total, word)[0]

    def ours() -> Tensor:
        style, memory = generator.read(word)
        errors = generator.denoising_error(
            torch.cat([memory] * len(TEXTS)), TEXTS, latents, torch.Generator().manual_seed(0)
        )
        return torch.autograd.grad(style[..., 0].sum() + 3 * errors.mean(), word)[0]

    return {"plain": plain, "ours": ours}


def time_one_dm(device: torch.device) -> None:
    torch.manual_seed(0)
    network = OneDmNetwork().eval().requires_grad_(False).to(device).to(memory_format=torch.channels_last)
    for name, way in step_gradients(one_dm.OneDm(network, vae=None)).items():
        way()  # the first call sets up
        print_row(
            f"a One-DM step, {name}", "a word, four texts", api=in_api(lambda way=way: way().sum().item())
        )
