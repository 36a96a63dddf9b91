"""The scorer's shapes, which are learned with the encoder by comparing a little ink with more."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.lab.data.pen_batches import ROWS_A_WRITER
from inkshield.writers.scoring import shape_cosines

SHAPES, RESIDUAL_SIZE = 48, 32
TEMPERATURE = 0.07
PIECES = 2  # of each row, that are questioned by themselves


class ShapeMatcher(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.to_shapes, self.to_residual = nn.Linear(width, SHAPES), nn.Linear(width, RESIDUAL_SIZE, False)
        self.usual = nn.Parameter(torch.zeros(SHAPES, RESIDUAL_SIZE))

    def maps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The scorer's `to_shapes`, `to_residual` and `usual`."""
        shapes, bias, residual, usual = (
            own.detach().cpu().numpy()
            for own in (*self.to_shapes.parameters(), self.to_residual.weight, self.usual)
        )
        return np.vstack([shapes.T, bias]), residual.T, usual

    def loss(self, features: Tensor, pieces: Tensor) -> Tensor:
        """The cross-entropy of each row's writer, and of its first pieces', given everyone's other rows."""
        shapes = self.to_shapes(features).float().softmax(2) * (features[..., :1] != 0)
        numbers = torch.arange(1, PIECES + 1, device=pieces.device)
        parts = torch.cat([pieces[..., None] > 0, pieces[..., None] == numbers], 2)
        weights = (parts[..., None] * shapes[:, :, None]).flatten(2)
        counts = weights.sum(1).unflatten(1, (-1, SHAPES))  # (rows, parts, shapes)
        sums = (weights.mT @ self.to_residual(features)).float().unflatten(1, (-1, SHAPES))
        sums = sums - counts[..., None] * self.usual
        sums, counts = (own.unflatten(0, (-1, ROWS_A_WRITER)) for own in (sums, counts))
        writers = torch.arange(len(sums), device=pieces.device).repeat_interleave(1 + PIECES)
        losses = []
        for row, (asked, in_asked) in enumerate(zip(sums.unbind(1), counts.unbind(1), strict=True)):
            others = [own for own in range(ROWS_A_WRITER) if own != row]
            known, in_known = sums[:, :, 0][:, others].sum(1), counts[:, :, 0][:, others].sum(1)
            cosines = shape_cosines(asked.flatten(0, 1), in_asked.flatten(0, 1), known, in_known)
            losses.append(F.cross_entropy(cosines.float() / TEMPERATURE, writers, reduction="none"))
        present = counts.sum(3).transpose(0, 1).flatten() > 1.5
        return torch.cat(losses)[present].mean()
