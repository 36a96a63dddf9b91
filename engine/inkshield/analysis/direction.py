"""Which way up words are, and which only show through from the back, by how well they read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from inkshield.analysis.word import Word
from inkshield.devices import CPU
from inkshield.mimicry.embedded import load_recogniser
from inkshield.mimicry.recogniser import misreading, read
from inkshield.mimicry.tracing import Traces, trace

SAMPLE = 14  # words
WIDTH = 160  # columns that each is drawn in
CLEARLY = 2.0  # standard errors by which the other way must read better; other scripts read badly both ways
FAINT = 0.6  # of the contrast of the page's darker writing
UPSIDE_DOWN, MIRRORED = (-1, -1), (-1, 1)


@torch.no_grad()
def _reads_better(words: Sequence[Word], flip: tuple[int, int]) -> bool:
    """Whether these words read clearly better with their x and y multiplied by `flip`."""
    longest = sorted(words, key=lambda word: -max(word.box[2:]))[:SAMPLE]
    if len(longest) < 2:
        return False
    traces = [trace(word.upright(word.layer.share())) for word in longest]
    scores = load_recogniser(CPU)(
        Traces.of([*traces, *(own * flip for own in traces)], CPU).drawn(WIDTH, repeat=False)
    )
    texts = read(scores)
    doubts = misreading(scores, texts).numpy() / [1 + len(text) for text in texts]
    gains = doubts[: len(traces)] - doubts[len(traces) :]
    return bool(gains.mean() > CLEARLY * max(gains.std(ddof=1), 0.2) / len(gains) ** 0.5)


def right_way_up(words: Sequence[Word]) -> list[Word]:
    """The finder tells level words from sideways ones. Each kind is turned over if it reads better so."""
    over = [_reads_better([word for word in words if word.turns == axis], UPSIDE_DOWN) for axis in (0, 1)]
    return [replace(word, turns=word.turns + 2 * over[word.turns]) for word in words]


def without_show_through(words: Sequence[Word]) -> list[Word]:
    """Leaves out the faint words if they are in mirror writing."""
    contrasts = np.array([abs(word.layer.colour - word.layer.ground).mean() for word in words] or [0])
    is_faint = dict(zip(words, contrasts < FAINT * np.percentile(contrasts, 85), strict=False))
    mirrored = _reads_better([word for word in words if is_faint[word]], MIRRORED)
    return [word for word in words if not (mirrored and is_faint[word])]
