"""Algorithm 1 over a page's words, in batches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from inkshield.analysis import Word
from inkshield.analysis.planes import writable
from inkshield.cancelling import CancelCheck
from inkshield.devices import GPU_COLUMNS, is_out_of_memory, seeded
from inkshield.documents.page import Page
from inkshield.protection.progress import OnStep
from inkshield.protection.settings import Settings, Shield
from inkshield.protection.shield.change import Change
from inkshield.protection.shield.contrast import contrast_from
from inkshield.protection.shield.objective import Batch, PerceptualTerm, Term, generator_term
from inkshield.protection.shield.replay import forget_graphs, recorder_for, repeat_eagerly
from inkshield.protection.shield.surrogates import Surrogate, load_surrogate
from inkshield.protection.shield.tiles import Tiles, add_shade, view_width, word_width

# Word columns in a batch. On a CPU, small batches stay in the cache and keep a cancel quick.
CPU_COLUMNS = 1800
HEAVY_COST = 4  # LPIPS and One-DM take that many times the memory and time


@dataclass
class Shielder:
    """Running out of memory lowers `columns`, until a batch is one word."""

    strength: Settings
    device: torch.device
    seed: int = 0
    weights: Path | None = None  # a folder of encoders other than the embedded ones
    replays: bool = True  # on CUDA, whether a step is recorded once and then replayed
    masked: bool = True  # the benchmarks' other methods change the paper too
    columns: int = field(init=False)

    def __post_init__(self) -> None:
        columns = CPU_COLUMNS if self.device.type == "cpu" else GPU_COLUMNS
        self.columns = columns // (HEAVY_COST if self.settings.lpips or self.strength.one_dm else 1)
        self._surrogate: Surrogate | None = None

    @property
    def settings(self) -> Shield:
        return self.strength.shield

    def surrogate(self, check_cancelled: CancelCheck = lambda: None) -> Surrogate:
        self._surrogate = self._surrogate or load_surrogate(
            self.strength, self.device, self.weights, check_cancelled
        )
        return self._surrogate

    def using(self, **changes: Any) -> Shielder:
        """The same models, device and batch size, with other numbers."""
        other = copy(self)
        other.strength = self.strength.with_shield(**changes)
        return other

    def protect(
        self,
        page: Page,
        words: Sequence[Word],
        on_step: OnStep = lambda *_: None,
        check_cancelled: CancelCheck = lambda: None,
    ) -> Page:
        shielded = writable(page)
        for word, shade in zip(words, self.shades(page, words, on_step, check_cancelled), strict=True):
            add_shade(shielded, word, shade, self.masked)
        return shielded

    def shades(
        self,
        page: Page,
        words: Sequence[Word],
        on_step: OnStep = lambda *_: None,
        check_cancelled: CancelCheck = lambda: None,
    ) -> list[np.ndarray]:
        """Each word's delta (64, its width at that height), before the mask."""
        terms = self.terms([word.grey(page) for word in words], check_cancelled)
        widths = [view_width(word_width(word)) for word in words]
        waiting = sorted(range(len(widths)), key=lambda index: -widths[index])
        shades: dict[int, np.ndarray] = {}
        done, total = 0, sum(widths)
        while waiting:
            batch = waiting[: max(1, self.columns // widths[waiting[0]])]
            share = sum(widths[index] for index in batch)
            try:
                tiles = Tiles.of(page, [words[index] for index in batch], self.device, self.masked)
                rng = seeded((self.seed * 1_000_003 + batch[0]) % 2**63, self.device)
                own = self._ascend(
                    Batch(batch, tiles, rng, check_cancelled), terms, on_step, done / total, share / total
                )
            except (RuntimeError, MemoryError) as error:
                forget_graphs()
                if not is_out_of_memory(error) or len(batch) == 1:
                    raise
                self.columns = len(batch) // 2 * widths[batch[0]]
                continue
            shades.update(zip(batch, own, strict=True))
            del waiting[: len(batch)]
            done += share
        return [shades[index] for index in range(len(words))]

    def terms(self, crops: list[np.ndarray], check_cancelled: CancelCheck) -> list[Term]:
        settings = self.settings
        terms: list[Term] = [
            generator_term(self.surrogate(check_cancelled), crops, settings, check_cancelled)
        ]
        if not settings.perceptual_weight:
            return terms
        limit = settings.perceptual_threshold, settings.perceptual_weight
        if not settings.lpips:
            return [*terms, PerceptualTerm(contrast_from, *limit, word_by_word=False)]
        from inkshield.protection.shield.lpips_vgg import load_lpips

        return [
            *terms,
            PerceptualTerm(load_lpips(self.trunk(lambda _: check_cancelled()), self.device), *limit),
        ]

    def trunk(self, on_download: Callable[[float], None]) -> Path:
        from inkshield.protection.shield.lpips_vgg import TRUNK  # torchvision is slow to load

        return TRUNK.fetch(on_download)

    def _ascend(
        self, batch: Batch, terms: list[Term], on_step: OnStep, start: float, share: float
    ) -> list[np.ndarray]:
        settings, tiles = self.settings, batch.tiles
        scores = [term(batch) for term in terms]
        change = Change(tiles, settings, batch.rng)

        @torch.enable_grad()
        def step() -> torch.Tensor:
            protected = change.protected()
            crop = tiles.crop(protected)
            objective = torch.stack([score(protected, crop) for score in scores]).sum()
            change.ascend(objective)
            return objective.detach()

        def after(done: int, objective: float) -> None:
            on_step(start + share * done / settings.steps, done, objective / len(batch.words))

        # A recorded step must be the same every time, and One-DM's Laplace map is made on the host.
        if (
            self.device.type == "cuda"
            and self.replays
            and settings.generation_every == 1
            and not self.strength.one_dm
        ):
            recorder_for(self.device).repeat(step, settings.steps, after, batch.rng)
        else:
            repeat_eagerly(step, settings.steps, after)
        return [own[0, 0].numpy() for own in tiles.words(change.shade().detach().cpu())]
