"""Algorithm 1 over a page's words, in batches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from inkshield.devices import CPU, is_out_of_memory
from inkshield.documents.page import Page
from inkshield.mimicry.embedded import SURROGATES, load_reader
from inkshield.protection.change import Change
from inkshield.protection.contrast import contrast_distance
from inkshield.protection.layout import Layout, word_crops, writing_grey
from inkshield.protection.objective import PerceptualTerm, Term, Trial, style_terms
from inkshield.protection.render import Canvas
from inkshield.protection.settings import Settings
from inkshield.protection.tiles import Tiles, tile_width

# Tile columns in a batch. On a CPU, small batches stay in the cache and keep a cancel quick.
CPU_COLUMNS = 2000
GPU_COLUMNS = 40_000
LPIPS_COST = 4

# Called after every step with the page's share done, the step, and the batch's mean objective.
OnStep = Callable[[float, int, float], None]


@dataclass
class Optimiser:
    """Protects pages. Running out of memory lowers `columns`, then moves `device` to the CPU."""

    settings: Settings
    device: torch.device
    seed: int = 0
    lpips_trunk: Path | None = None
    weights: Path | None = None  # a folder of encoders other than the embedded ones
    columns: int = field(init=False)

    def __post_init__(self) -> None:
        self._move_to(self.device)

    def _move_to(self, device: torch.device) -> None:
        self.device = device
        columns = CPU_COLUMNS if device.type == "cpu" else GPU_COLUMNS
        self.columns = columns // (LPIPS_COST if self.settings.lpips else 1)

    def protect(
        self,
        page: Page,
        layout: Layout,
        on_step: OnStep = lambda *_: None,
        pause: Callable[[], None] = lambda: None,
    ) -> Page:
        grey = writing_grey(page, layout.inverted)
        widths = [tile_width(word) for word in layout.words]
        waiting = sorted(range(len(widths)), key=lambda index: -widths[index])
        canvas = Canvas(layout, self.settings)
        terms: list[Term] = []
        done, total = 0, sum(widths)
        while waiting:
            batch = waiting[: max(1, self.columns // widths[waiting[0]])]
            share = sum(widths[index] for index in batch)
            try:
                terms = terms or self._terms(grey, layout, pause)
                tiles = Tiles.of(grey, layout, [layout.words[index] for index in batch], self.device)
                planes = self._ascend(tiles, batch, terms, on_step, done / total, share / total)
            except (RuntimeError, MemoryError) as error:
                if is_out_of_memory(error) and len(batch) > 1:
                    self.columns = len(batch) // 2 * widths[batch[0]]
                # An Apple GPU also lacks some operations in older releases of PyTorch.
                elif self.device.type != "cpu" and (
                    is_out_of_memory(error) or isinstance(error, NotImplementedError)
                ):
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

    def _terms(self, grey: np.ndarray, layout: Layout, pause: Callable[[], None]) -> list[Term]:
        settings = self.settings
        surrogates = [load_reader(name, self.device, self.weights) for name in SURROGATES]
        terms = style_terms(surrogates, word_crops(grey, layout.words), settings, pause)
        if not settings.perceptual_weight:
            return terms
        distance: Callable[[torch.Tensor, torch.Tensor], torch.Tensor] = contrast_distance
        if settings.lpips:
            from inkshield.protection.lpips_vgg import fetch_trunk, load_lpips  # torchvision is slow to load

            distance = load_lpips(self.lpips_trunk or fetch_trunk(lambda _: pause()), self.device)
        return [*terms, PerceptualTerm(distance, settings.perceptual_threshold, settings.perceptual_weight)]

    def _ascend(
        self, tiles: Tiles, batch: list[int], terms: list[Term], on_step: OnStep, start: float, share: float
    ) -> np.ndarray:
        settings = self.settings
        generator = torch.Generator().manual_seed((self.seed * 1_000_003 + batch[0]) % 2**63)
        with torch.enable_grad():
            change = Change(tiles, settings, generator)
            for step in range(1, settings.steps + 1):
                protected = change.protected()
                trial = Trial(batch, tiles.grey, protected, tiles.crop(protected, settings.jitter, generator))
                objective = torch.stack([term(trial) for term in terms]).sum()
                change.ascend(objective)
                on_step(start + share * step / settings.steps, step, objective.item() / len(batch))
        return change.planes().detach().permute(0, 2, 3, 1).cpu().numpy()
