"""Protects the pages of a file or a batch, all toward the same other hand."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from inkshield.analysis import PageAnalysis
from inkshield.cancelling import CancelCheck
from inkshield.devices import CPU, is_out_of_memory
from inkshield.documents.page import Page
from inkshield.protection.disguise.hand import Disguiser
from inkshield.protection.disguise.render import lay_back, outlines_of
from inkshield.protection.progress import OnStep
from inkshield.protection.settings import Disguise, Settings, Shield
from inkshield.protection.shield.forecast import expected_seconds
from inkshield.protection.shield.optimise import Shielder
from inkshield.protection.shield.surrogates import chosen_generator

# Of a page's time, roughly.
TIME_SHARES = {Disguise: 0.7, Shield: 0.3}


class Protector:
    """`device` becomes the CPU if a GPU runs out of memory, or lacks an operation."""

    def __init__(
        self, settings: Settings, device: torch.device, seed: int = 0, weights: Path | None = None
    ) -> None:
        self.settings, self.device = settings, device
        self._stages = [
            Disguiser(stage, device, seed, weights)
            if isinstance(stage, Disguise)
            else Shielder(settings, device, seed, weights)
            for stage in settings.stages
        ]

    @property
    def _shielders(self) -> list[Shielder]:
        return [stage for stage in self._stages if isinstance(stage, Shielder)]

    def prepare(self, on_progress: Callable[[str, float], None]) -> None:
        """Downloads and loads the models. `on_progress` takes a stage in words, and its share done."""
        for shielder in self._shielders:
            if shielder.settings.lpips:
                shielder.trunk(lambda done: on_progress("Downloading LPIPS (59 MB)", done))
            if self.settings.one_dm:
                on_progress("Loading One-DM", 0)
                chosen_generator(
                    self.settings,
                    self.device,
                    on_download=lambda done: on_progress("Downloading One-DM's autoencoder (335 MB)", done),
                )

    def expected_seconds(self, page: Page, analysis: PageAnalysis, check_cancelled: CancelCheck) -> float:
        """Of the shield, which is all that can be slow."""
        words = analysis.having("protect")
        return sum(expected_seconds(own, page, words, check_cancelled) for own in self._shielders if words)

    def protect(
        self,
        page: Page,
        analysis: PageAnalysis,
        on_step: OnStep = lambda *_: None,
        check_cancelled: CancelCheck = lambda: None,
    ) -> Page:
        """The page with its words protected or covered. Pixels away from them are bit-identical."""
        try:
            return self._protect(page, analysis, on_step, check_cancelled)
        except (RuntimeError, MemoryError) as error:
            if self.device == CPU or not (is_out_of_memory(error) or isinstance(error, NotImplementedError)):
                raise
        self.device, self._stages = CPU, [replace(stage, device=CPU) for stage in self._stages]
        return self._protect(page, analysis, on_step, check_cancelled)

    def _protect(
        self, page: Page, analysis: PageAnalysis, on_step: OnStep, check_cancelled: CancelCheck
    ) -> Page:
        words = analysis.having("protect")
        if analysis.having("cover") or not words:
            page = analysis.emptied(page, ("cover",))
        ends = np.cumsum([0, *(TIME_SHARES[type(stage)] for stage in self.settings.stages)])
        for stage, span in zip(self._stages if words else (), pairwise(ends / ends[-1]), strict=False):
            on_own_step = _within(on_step, *span)
            if isinstance(stage, Disguiser):
                movements = stage.movements(outlines_of(words, analysis.words), on_own_step)
                page, words = lay_back(page, analysis, movements)
            else:
                page = stage.protect(page, words, on_own_step, check_cancelled)
        return page


def _within(on_step: OnStep, start: float, end: float) -> OnStep:
    return lambda done, *rest: on_step(float(start + (end - start) * done), *rest)
