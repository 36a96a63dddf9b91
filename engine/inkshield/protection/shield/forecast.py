"""How long a slow run will take, from a timed trial on one word."""

from __future__ import annotations

import time
from collections.abc import Sequence
from itertools import pairwise

from inkshield.analysis import Word
from inkshield.cancelling import CancelCheck
from inkshield.documents.page import Page
from inkshield.protection.shield.optimise import Shielder
from inkshield.protection.shield.tiles import word_width

FORWARD_SHARE = 0.4  # of a step's time, the denoiser's forward pass


def expected_seconds(
    shield: Shielder, page: Page, words: Sequence[Word], check_cancelled: CancelCheck
) -> float:
    settings = shield.settings
    usual = sorted(words, key=word_width)[len(words) // 2]
    batch = [usual] * min(len(words), max(1, shield.columns // word_width(usual)))
    times = [time.perf_counter()]

    def on_step(*_: object) -> None:
        times.append(time.perf_counter())
        check_cancelled()

    trial = shield.using(steps=3, sampling=0)
    trial.shades(page, batch, on_step, check_cancelled)
    first, *rest = (later - earlier for earlier, later in pairwise(times))  # the first includes the set-up
    sampling = (
        bool(settings.generation_weight) * settings.sampling * shield.surrogate().generator.sampling_steps
    )
    return len(words) / len(batch) * (first + min(rest) * (settings.steps - 1 + FORWARD_SHARE * sampling))
