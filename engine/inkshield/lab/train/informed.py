"""The informed forger's judge: the plain judge, trained on with what the default makes of known writers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from inkshield.lab.data.sheets import Sheet
from inkshield.lab.data.traced import TracedWords
from inkshield.lab.data.words import by_writer, read_words
from inkshield.lab.metrics.yardstick import traced
from inkshield.lab.train.fit import Schedule
from inkshield.lab.train.hands import HAND_RECIPES, RESHAPED, train_hand_encoder
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.protection.disguise.hand import Disguiser
from inkshield.protection.disguise.render import lay_back, outlines_of
from inkshield.protection.settings import Disguise
from inkshield.weights import read_weights

INFORMED_SCHEDULE = Schedule(1800, 2e-3, seed=26)
WORDS_A_WRITER = 10
REPEATS = 8  # so that disguised words make up about a third of each batch


def disguised_words(data: Path, device: torch.device, weights: Path | None = None) -> TracedWords:
    """Some words of every scanned training writer, disguised at the default, laid back and traced again."""
    rng, traces, facts = np.random.default_rng(0), [], []
    for name in ("iam-train", "csafe", "hdbpmn"):
        words = read_words(data, name, "train")
        for writer, indices in by_writer(words).items():
            sheet = Sheet.of([words[n] for n in rng.permutation(indices)[:WORDS_A_WRITER]])
            outlines = outlines_of(sheet.analysis.words, sheet.analysis.words)
            movements = Disguiser(Disguise(), device, weights=weights).movements(outlines)
            copy, moved = lay_back(sheet.page, sheet.analysis, movements)
            traces += [traced(copy.look[word.box.window]) for word in moved]
            facts += [(writer, "", "", name)] * len(moved)
    return TracedWords(traces, *np.array(facts).T)


def train_informed(
    schedule: Schedule,
    judge: Path,
    words: TracedWords,
    disguised: TracedWords,
    checkpoint: Path,
    device: torch.device,
    log: Callable[[str], None],
) -> StyleEncoder:
    """It also learns to ignore slant, width and zone heights, as one who has read our method would."""
    recipe = replace(HAND_RECIPES["judge"], schedule=schedule, variation=RESHAPED)
    both = words.joined(disguised.where(np.tile(np.arange(len(disguised.traces)), REPEATS)))
    return train_hand_encoder(recipe, both, checkpoint, device, log, read_weights(judge)[1])
