"""Optimises a smooth warp of each word up Eq. 7, through models that see only its traced shape."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from inkshield.mimicry.recogniser import Recogniser, misreading, read
from inkshield.mimicry.tracing import Traces
from inkshield.protection.disguise.movement import Movement
from inkshield.protection.settings import Disguise

MOMENTUM = 0.5
CAUTIOUS = 0.6  # the share of the reach for digits, signs, and whatever the recogniser can't read
UNREAD = 0.9  # nats a character: above this the recogniser is guessing, as it is at another script
BACKING_OFF = (0.7, 0.4)  # shares of a warp that are tried when the whole of it reads worse


@dataclass(frozen=True)
class Aim:
    """Eq. 7 for one encoder. Both cosines are with unit vectors, so they fold into one direction a word."""

    encoder: nn.Module
    directions: Tensor  # (words, 128)
    hands: Tensor  # (words, 128): the writer's own hand, by which the result is judged


class WarpBatch:
    """Words of like width, with one warp each."""

    def __init__(
        self, movements: Sequence[Movement], width: int, recogniser: Recogniser, device: torch.device
    ) -> None:
        self._width, self._recogniser = width, recogniser
        outlines = [own.outline for own in movements]
        self._start = Traces.of(
            [replace(own, warp=None).trace / own.outline.size for own in movements], device
        )
        self._counts = [own.knots[0] * own.knots[1] for own in outlines]
        firsts = np.cumsum([0, *self._counts])
        splines = [own.spline(own.trace.reshape(-1, 2)) for own in outlines]

        def joined(parts: Sequence[np.ndarray], kind: type) -> Tensor:
            return torch.from_numpy(np.concatenate(parts, dtype=kind)).to(device)

        self._knots = joined(
            [knots + first for (knots, _), first in zip(splines, firsts, strict=False)], np.int64
        )
        self._weights = joined([weights for _, weights in splines], np.float32)[:, None]
        self._owners = joined([np.full(count, n) for n, count in enumerate(self._counts)], np.int64)
        self._triples = joined(
            [_in_a_row(*o.knots) + n for o, n in zip(outlines, firsts, strict=False)], np.int64
        )
        warps = [
            np.zeros((n, 2)) if own.warp is None else own.warp
            for own, n in zip(movements, self._counts, strict=True)
        ]
        self.warps = joined(warps, np.float32)
        self._velocity = torch.zeros_like(self.warps)

        with torch.no_grad():
            scores = recogniser(Traces.of([own.trace for own in outlines], device).drawn(width, repeat=False))
            self._texts = read(scores)
            self._usual = misreading(scores, self._texts)
        letters = torch.tensor([max(1, len(text)) for text in self._texts], device=device)
        is_word = torch.tensor([text.strip(".,").isalpha() for text in self._texts], device=device)
        self._caution = torch.where(is_word & (self._usual < UNREAD * letters), 1, CAUTIOUS)

    def _traces(self, warps: Tensor) -> Traces:
        shifts = self._weights @ warps.index_select(0, self._knots.flatten()).view(-1, 9, 2)
        return self._start.at(self._start.ends + shifts.view(-1, 2, 2))

    def _misreading(self, traces: Traces) -> Tensor:
        """(words,): how much less surely each reads as it first did, in nats."""
        return (
            misreading(self._recogniser(traces.drawn(self._width, repeat=False)), self._texts) - self._usual
        )

    def _per_word(self, values: Tensor, owners: Tensor) -> Tensor:
        return values.new_zeros(len(self._counts)).index_add(0, owners, values)

    @torch.enable_grad()
    def ascend(
        self, aims: Sequence[Aim], settings: Disguise, reach: float, rate: float, rng: torch.Generator
    ) -> float:
        """One step of `rate` times the reach. Returns the words' mean objective."""
        warps = self.warps.requires_grad_()
        traces = self._traces(warps)
        starts = torch.rand(traces.count, generator=rng, device=rng.device).to(warps.device)
        pictures = 1 - traces.drawn(self._width, starts)
        style = sum((aim.encoder(pictures)[:, 0] * aim.directions).sum() for aim in aims)
        before, middle, after = warps[self._triples].unbind(1)
        bends = self._per_word(
            (before - 2 * middle + after).square().sum(1), self._owners[self._triples[:, 0]]
        )
        bending = (bends / bends.new_tensor(self._counts)).sum()
        objective = (
            style - settings.legibility * self._misreading(traces).relu().sum() - settings.stiffness * bending
        )
        (gradient,) = torch.autograd.grad(objective, warps)
        with torch.no_grad():
            self._velocity = MOMENTUM * self._velocity + gradient / self._typical(gradient)
            direction = self._velocity / (self._velocity.abs() + self._typical(self._velocity))
            limits = reach * self._caution[self._owners, None]
            self.warps = (warps + 2 * rate * limits * direction).clamp(-limits, limits)
        return objective.item() / traces.count

    def _typical(self, values: Tensor) -> Tensor:
        """(knots, 1): each word's root mean square."""
        squares = self._per_word(values.square().mean(1), self._owners) / values.new_tensor(self._counts)
        return squares.sqrt()[self._owners, None] + 1e-12

    @torch.no_grad()
    def keep_legible(self, most: float) -> None:
        """Takes back a part of any warp that adds more than `most` nats of misreading."""
        whole = self.warps
        for share in BACKING_OFF:
            too_far = self._misreading(self._traces(self.warps)) > most * self._caution
            if not too_far.any():
                break
            self.warps = torch.where(too_far[self._owners, None], share * whole, self.warps)
        # No context mends a misread digit or sign, so a number that reads otherwise at all gets no warp.
        if any(numbers := [2 * sum(map(str.isdigit, text)) > len(text) for text in self._texts]):
            now = read(self._recogniser(self._traces(self.warps).drawn(self._width, repeat=False)))
            changed = [
                is_number and a != b for is_number, a, b in zip(numbers, self._texts, now, strict=True)
            ]
            self.warps = self.warps * (1 - self.warps.new_tensor(changed))[self._owners, None]

    @torch.no_grad()
    def misreading(self) -> np.ndarray:
        """(words,): how much less surely each now reads than it first did, in nats."""
        return self._misreading(self._traces(self.warps)).cpu().numpy()

    @torch.no_grad()
    def likeness(self, aims: Sequence[Aim]) -> np.ndarray:
        """(words,): each word's cosine with the writer's own hand, averaged over the encoders."""
        pictures = 1 - self._traces(self.warps).drawn(self._width)
        cosines = [(aim.encoder(pictures)[:, 0] * aim.hands).sum(1) for aim in aims]
        return torch.stack(cosines).mean(0).cpu().numpy()

    def result(self) -> list[np.ndarray]:
        return [own.numpy() for own in self.warps.cpu().split(self._counts)]


def _in_a_row(columns: int, rows: int) -> np.ndarray:
    """(n, 3): every three knots that follow each other across or down."""
    grid = np.arange(rows * columns).reshape(rows, columns)
    return np.concatenate([np.stack([g[:-2], g[1:-1], g[2:]], 2).reshape(-1, 3) for g in (grid, grid.T)])
