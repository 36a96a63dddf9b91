"""Algorithm 1 over a page's words, in batches."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from inkshield.devices import CPU, is_out_of_memory, seeded
from inkshield.documents.page import Page
from inkshield.mimicry.crops import levelled
from inkshield.mimicry.generator import Pause
from inkshield.protection.change import Change
from inkshield.protection.contrast import contrast_from
from inkshield.protection.layout import Layout, word_crops, writing_grey
from inkshield.protection.objective import Batch, PerceptualTerm, Term, mimicry_terms
from inkshield.protection.pen import other_pens
from inkshield.protection.render import Canvas
from inkshield.protection.replay import forget_graphs, plainly, recorder_for
from inkshield.protection.settings import Settings
from inkshield.protection.surrogates import Surrogates, load_surrogates
from inkshield.protection.tiles import Tiles, tile_width

# Tile columns in a batch. On a CPU, small batches stay in the cache and keep a cancel quick.
CPU_COLUMNS = 2000
GPU_COLUMNS = 40_000
HEAVY_COST = 4  # LPIPS and One-DM take that many times the memory and time

# Called after every step with the page's share done, the step, and the batch's mean objective.
OnStep = Callable[[float, int, float], None]


@dataclass
class Optimiser:
    """Protects pages. Running out of memory lowers `columns`, then moves `device` to the CPU."""

    settings: Settings
    device: torch.device
    seed: int = 0
    weights: Path | None = None  # a folder of encoders other than the embedded ones
    replays: bool = True  # on CUDA, whether a step is recorded once and then replayed
    columns: int = field(init=False)

    def __post_init__(self) -> None:
        self._move_to(self.device)

    def _move_to(self, device: torch.device) -> None:
        self.device = device
        columns = CPU_COLUMNS if device.type == "cpu" else GPU_COLUMNS
        self.columns = columns // (HEAVY_COST if self.settings.lpips or self.settings.one_dm else 1)
        self._surrogates: Surrogates | None = None

    def surrogates(self, pause: Pause = lambda: None) -> Surrogates:
        self._surrogates = self._surrogates or load_surrogates(
            self.settings, self.device, self.weights, pause
        )
        return self._surrogates

    def using(self, settings: Settings) -> Optimiser:
        """The same models, device and batch size, with other numbers."""
        other = copy(self)
        other.settings = settings
        return other

    def protect(
        self,
        page: Page,
        layout: Layout,
        on_step: OnStep = lambda *_: None,
        pause: Pause = lambda: None,
    ) -> Page:
        grey = writing_grey(page, layout.inverted)
        crops = word_crops(grey, layout.words)
        pens = torch.from_numpy(other_pens(crops)) if self.settings.changes_pen else torch.ones(len(crops), 2)
        widths = [tile_width(word) for word in layout.words]
        waiting = sorted(range(len(widths)), key=lambda index: -widths[index])
        canvas = Canvas(layout, self.settings)
        terms: list[Term] = []
        done, total = 0, sum(widths)
        while waiting:
            batch = waiting[: max(1, self.columns // widths[waiting[0]])]
            share = sum(widths[index] for index in batch)
            try:
                terms = terms or self.terms(crops, pause)
                tiles = Tiles.of(grey, layout, [layout.words[index] for index in batch], self.device)
                rng = seeded((self.seed * 1_000_003 + batch[0]) % 2**63, self.device)
                planes = self._ascend(
                    Batch(batch, tiles, pens[batch].to(self.device), rng, pause),
                    terms,
                    on_step,
                    done / total,
                    share / total,
                )
            except (RuntimeError, MemoryError) as error:
                forget_graphs()
                if is_out_of_memory(error) and len(batch) > 1:
                    self.columns = len(batch) // 2 * widths[batch[0]]
                # An Apple GPU also lacks some operations in older releases of PyTorch.
                elif self.device.type == "mps" or (self.device != CPU and is_out_of_memory(error)):
                    self._move_to(CPU)
                    terms = []
                else:
                    raise
                continue
            for index, tile in zip(batch, planes, strict=True):
                canvas.add(layout.words[index], tile[:, : widths[index]])
            del waiting[: len(batch)]
            done += share
        return canvas.applied(page)

    def terms(self, crops: list[np.ndarray], pause: Pause) -> list[Term]:
        settings = self.settings
        crops = list(map(levelled, crops)) if settings.levelling else crops
        terms = mimicry_terms(self.surrogates(pause), crops, settings, pause)
        if not settings.perceptual_weight:
            return terms
        limit = settings.perceptual_threshold, settings.perceptual_weight
        if not settings.lpips:
            return [*terms, PerceptualTerm(contrast_from, *limit)]
        from inkshield.protection.lpips_vgg import load_lpips

        return [*terms, PerceptualTerm(load_lpips(self.trunk(lambda _: pause()), self.device), *limit)]

    def trunk(self, on_download: Callable[[float], None]) -> Path:
        from inkshield.protection.lpips_vgg import TRUNK  # torchvision is slow to load

        return TRUNK.fetch(on_download)

    def _ascend(
        self, batch: Batch, terms: list[Term], on_step: OnStep, start: float, share: float
    ) -> np.ndarray:
        settings, tiles = self.settings, batch.tiles
        scores = [term(batch) for term in terms]
        change = Change(tiles, settings, batch.pens, batch.rng)

        @torch.enable_grad()
        def step() -> torch.Tensor:
            protected = change.protected()
            crop = tiles.crop(protected, settings.jitter, batch.rng, settings.levelling)
            objective = torch.stack([score(protected, crop) for score in scores]).sum()
            change.ascend(objective)
            return objective.detach()

        def after(done: int, objective: float) -> None:
            on_step(start + share * done / settings.steps, done, objective / len(batch.words))

        # One-DM's Laplace map is made on the host, so its step can't be recorded.
        if self.device.type == "cuda" and self.replays and not settings.one_dm:
            recorder_for(self.device).repeat(step, settings.steps, after, batch.rng)
        else:
            plainly(step, settings.steps, after)
        return change.planes().detach().permute(0, 2, 3, 1).cpu().numpy()
