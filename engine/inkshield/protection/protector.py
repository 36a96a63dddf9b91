"""Protects the pages of a file or a batch, all toward the same other hand."""

from __future__ import annotations

from collections.abc import Callable

import torch

from inkshield.analysis import PageAnalysis
from inkshield.documents.page import Page
from inkshield.mimicry.generator import Pause
from inkshield.protection.forecast import expected_seconds
from inkshield.protection.optimise import OnStep, Optimiser
from inkshield.protection.settings import Settings
from inkshield.protection.surrogates import chosen_generator
from inkshield.protection.upright import turns_of


class Protector:
    def __init__(self, settings: Settings, device: torch.device, seed: int = 0) -> None:
        self.settings = settings
        self._optimiser = Optimiser(settings, device, seed)

    @property
    def device(self) -> torch.device:
        return self._optimiser.device

    def prepare(self, on_progress: Callable[[str, float], None]) -> None:
        """Downloads and loads the models. `on_progress` takes a stage in words, and its share done."""
        if self.settings.lpips:
            self._optimiser.trunk(lambda done: on_progress("Downloading LPIPS (59 MB)", done))
        if self.settings.one_dm:
            on_progress("Loading One-DM", 0)
            chosen_generator(
                self.settings,
                self.device,
                on_download=lambda done: on_progress("Downloading One-DM's autoencoder (335 MB)", done),
            )

    def expected_seconds(self, page: Page, analysis: PageAnalysis, pause: Pause) -> float:
        layout = analysis.layout
        turns = turns_of(page, layout)
        return expected_seconds(self._optimiser, page.turned(turns), layout.turned(turns), pause)

    def protect(
        self,
        page: Page,
        analysis: PageAnalysis,
        on_step: OnStep = lambda *_: None,
        pause: Pause = lambda: None,
    ) -> Page:
        """The page with its words protected or covered. Pixels away from them are bit-identical."""
        layout = analysis.layout
        if layout.words:
            turns = turns_of(page, layout)
            page = self._optimiser.protect(page.turned(turns), layout.turned(turns), on_step, pause)
            page = page.turned(-turns)
        covers = any(word.state == "cover" for word in analysis.words)
        return analysis.emptied(page, ("cover",)) if covers else page
