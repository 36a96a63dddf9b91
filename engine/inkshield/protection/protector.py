"""Protects the pages of a file or a batch, all toward the same other hand."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import torch

from inkshield.analysis import PageAnalysis
from inkshield.devices import CPU, is_out_of_memory
from inkshield.documents.page import Page
from inkshield.mimicry.generator import Pause
from inkshield.protection.disguise.hand import Disguiser
from inkshield.protection.disguise.render import lay_back, outlines_of
from inkshield.protection.progress import OnStep
from inkshield.protection.settings import Settings
from inkshield.protection.shield.forecast import expected_seconds
from inkshield.protection.shield.optimise import Shield
from inkshield.protection.shield.surrogates import chosen_generator

DISGUISE_SHARE = 0.7  # of a page's time, roughly


class Protector:
    """`device` becomes the CPU if a GPU runs out of memory, or lacks an operation."""

    def __init__(
        self, settings: Settings, device: torch.device, seed: int = 0, weights: Path | None = None
    ) -> None:
        self.settings, self.device = settings, device
        self._shield = Shield(settings, device, seed, weights)
        disguise = settings.disguise
        self._disguiser = disguise and Disguiser(disguise, device, settings.decoy_percentile, seed, weights)

    def prepare(self, on_progress: Callable[[str, float], None]) -> None:
        """Downloads and loads the models. `on_progress` takes a stage in words, and its share done."""
        if self.settings.lpips:
            self._shield.trunk(lambda done: on_progress("Downloading LPIPS (59 MB)", done))
        if self.settings.one_dm:
            on_progress("Loading One-DM", 0)
            chosen_generator(
                self.settings,
                self.device,
                on_download=lambda done: on_progress("Downloading One-DM's autoencoder (335 MB)", done),
            )

    def expected_seconds(self, page: Page, analysis: PageAnalysis, pause: Pause) -> float:
        """Of the shield, which is all that can be slow."""
        words = analysis.having("protect")
        return expected_seconds(self._shield, page, words, pause) if words else 0

    def protect(
        self,
        page: Page,
        analysis: PageAnalysis,
        on_step: OnStep = lambda *_: None,
        pause: Pause = lambda: None,
    ) -> Page:
        """The page with its words protected or covered. Pixels away from them are bit-identical."""
        try:
            return self._protect(page, analysis, on_step, pause)
        except (RuntimeError, MemoryError) as error:
            if self.device == CPU or not (is_out_of_memory(error) or isinstance(error, NotImplementedError)):
                raise
        self.device, self._shield = CPU, Shield(self.settings, CPU, self._shield.seed, self._shield.weights)
        if self._disguiser:
            self._disguiser.device = CPU
        return self._protect(page, analysis, on_step, pause)

    def _protect(self, page: Page, analysis: PageAnalysis, on_step: OnStep, pause: Pause) -> Page:
        words, first = analysis.having("protect"), DISGUISE_SHARE if self._disguiser else 0
        if not words:
            return analysis.emptied(page, ("cover",))
        if self._disguiser:
            outlines = outlines_of(words, analysis.words)
            movements = self._disguiser.movements(outlines, lambda done, *rest: on_step(first * done, *rest))
            page, words = lay_back(page, analysis, movements)
        else:
            page = analysis.emptied(page, ("cover",))
        return self._shield.protect(
            page, words, lambda done, *rest: on_step(first + (1 - first) * done, *rest), pause
        )
