"""Chooses the other hand, and works out how each word moves toward it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from inkshield.devices import GPU_COLUMNS, seeded
from inkshield.mimicry.crops import hands, unit
from inkshield.mimicry.embedded import HAND_ENCODERS, Reader, load_pool, load_reader, load_recogniser
from inkshield.mimicry.tracing import BATCH_COLUMNS, batches, hand_styles
from inkshield.protection.decoys import at_percentile, style_distances
from inkshield.protection.disguise.movement import Movement, Outline
from inkshield.protection.disguise.proportions import Proportions, measure, step_toward
from inkshield.protection.disguise.warp import Aim, WarpBatch
from inkshield.protection.progress import OnStep
from inkshield.protection.settings import Disguise

FIRST_SHARE = 0.7  # of the time, roughly; the rest goes to the words that need more
# What a whole step in each of slant, width and zones adds to Eq. 1's distance.
PROPORTION_WEIGHTS = (1.5, 0.3, 0.15)
STILL_FAR = 0.75  # of the decoy's percentile: a later page keeps the decoy if it is at least this far from it
CANDIDATES_FROM = 0.85  # likewise: how far a writer must be to be tried as the decoy
SAMPLE, SAMPLE_WIDTH = 14, 128  # the words that each is tried on, and their columns
# The likeness that each of slant, width and zones keeps on the page, beyond what traces foretell. On
# validation photos, narrower and more upright copies hide more.
UNFORESEEN = (0.07, 0.3, 0)
SLOWING = 0.6  # the share by which steps shorten over a round


class _Round(NamedTuple):
    steps: int
    reach: float
    start: float  # the share of the whole that is done before it
    share: float


@dataclass
class Disguiser:
    """Keeps the first page's decoy for all that follow, so that a file or a batch gets one other hand."""

    settings: Disguise
    device: torch.device
    seed: int = 0
    weights: Path | None = None
    decoy: int | None = None  # its place in the pool, once it is chosen

    @property
    def _readers(self) -> list[Reader]:
        return [load_reader(name, self.device, self.weights) for name in HAND_ENCODERS]

    def movements(self, outlines: Sequence[Outline], on_step: OnStep = lambda *_: None) -> list[Movement]:
        settings, traces = self.settings, [own.trace for own in outlines]
        readers = self._readers
        styles = [hand_styles(reader.encoder, traces) for reader in readers]
        own_hands = [hands(own) for own in styles]
        decoy, step = self._other_hand(outlines, styles, own_hands)
        aims = []
        for reader, hand in zip(readers, own_hands, strict=True):
            # Words are pushed from the page's hand, since that is what a forger with several would take.
            toward = settings.attraction * unit(reader.pool[decoy][None])
            both = (torch.from_numpy(each).to(self.device) for each in ((toward - hand) / len(readers), hand))
            aims.append(Aim(reader.encoder, *both))

        movements = [Movement(outline, step) for outline in outlines]
        rounds = (
            _Round(settings.steps, settings.reach, 0, FIRST_SHARE),
            _Round(settings.further_steps, settings.further_reach, FIRST_SHARE, 1 - FIRST_SHARE),
        )
        waiting = list(range(len(outlines)))
        for each in rounds:
            waiting = self._warp(movements, waiting, aims, each, on_step) if each.steps else []
        return movements

    def _other_hand(
        self, outlines: Sequence[Outline], styles: Sequence[np.ndarray], own_hands: Sequence[np.ndarray]
    ) -> tuple[int, Proportions]:
        """The decoy (Eq. 1-2), and the step toward its proportions."""
        own, pool = measure([each.trace for each in outlines]), load_pool("proportions", self.weights)
        percentile = self.settings.decoy_percentile
        most = Proportions(self.settings.slant, self.settings.width, self.settings.zones)
        steps = [step_toward(own, Proportions(*other), most) for other in pool]
        distances = style_distances(
            [each.mean(0) for each in styles], [reader.pool for reader in self._readers]
        )
        distances += np.abs(steps) / np.maximum(most, 1e-6) @ PROPORTION_WEIGHTS
        # Another person's page in the batch may be written much like that decoy, and then needs its own.
        if self.decoy is None or distances[self.decoy] < np.quantile(distances, STILL_FAR * percentile):
            # Of the far writers, the one nearest to Eq. 2's for each way that the proportions could go.
            far = np.flatnonzero(distances >= np.quantile(distances, CANDIDATES_FROM * percentile))
            off = abs(distances[far] - distances[at_percentile(distances, percentile)])
            ways = {tuple(np.sign(steps[n])): int(n) for n in far[np.argsort(-off)]}
            self.decoy = min(ways.values(), key=lambda n: self._cost(steps[n], outlines, own_hands))
        return self.decoy, steps[self.decoy]

    @torch.no_grad()
    def _cost(self, step: Proportions, outlines: Sequence[Outline], own_hands: Sequence[np.ndarray]) -> float:
        """How like the writer a sample of the words stays after this step, and how much worse it reads."""
        every = -(-len(outlines) // SAMPLE)
        movements = [Movement(outline, step) for outline in outlines[::every]]
        batch = WarpBatch(movements, SAMPLE_WIDTH, load_recogniser(self.device, self.weights), self.device)
        own = (torch.from_numpy(each[::every]).to(self.device) for each in own_hands)
        aims = [Aim(reader.encoder, hand, hand) for reader, hand in zip(self._readers, own, strict=True)]
        likeness = batch.likeness(aims).mean() + np.dot(step, UNFORESEEN)
        return float(likeness + self.settings.legibility * batch.misreading().mean())

    def _warp(
        self,
        movements: list[Movement],
        words: list[int],
        aims: Sequence[Aim],
        round_: _Round,
        on_step: OnStep,
    ) -> list[int]:
        """Warps these words further, in place, and returns those that are still too like their writer."""
        settings, rng = self.settings, seeded(self.seed % 2**63, self.device)
        recogniser, done, unsatisfied = load_recogniser(self.device, self.weights), round_.start, []
        columns = BATCH_COLUMNS if self.device.type == "cpu" else GPU_COLUMNS
        for places, width in batches([movements[n].trace for n in words], columns):
            chosen = [words[place] for place in places]
            batch = WarpBatch([movements[n] for n in chosen], width, recogniser, self.device)
            own_aims = [Aim(aim.encoder, aim.directions[chosen], aim.hands[chosen]) for aim in aims]
            for count in range(round_.steps):
                rate = settings.rate * (1 - SLOWING * count / round_.steps)
                objective = batch.ascend(own_aims, settings, round_.reach, rate, rng)
                done += round_.share * len(chosen) / len(words) / round_.steps
                on_step(done, count + 1, objective)
            batch.keep_legible(settings.most_misreading)
            for n, warp, likeness in zip(chosen, batch.result(), batch.likeness(own_aims), strict=True):
                movements[n] = replace(movements[n], warp=warp)
                unsatisfied += [n] * bool(likeness > settings.satisfied)
        return unsatisfied
