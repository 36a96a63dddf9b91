"""The training loop that every model shares: resumable, and on a GPU if there is one."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from inkshield.devices import mixed_precision
from inkshield.errors import InkShieldError
from inkshield.files import atomic_write

SAVE_EVERY_SECONDS = 60


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float = 2e-3
    decay: float = 0.1
    seed: int = 0
    minutes: float = math.inf  # on a rented machine, the rate falls in time for this

    def share_done(self, step: int, seconds: float) -> float:
        return max(step / self.steps, seconds / 60 / self.minutes)

    def rate_at(self, step: int, seconds: float) -> float:
        """A short warm-up, a plateau, and a straight fall over the last 70%."""
        falling = max(0, 1 - self.share_done(step, seconds)) / 0.7
        return self.rate * min((step + 1) / min(50, self.steps), 1, falling)


def _as_matrix(weight: Tensor) -> Tensor:
    """A view of a weight, since Muon takes only matrices. Image convolutions are stored channels-last."""
    return (weight.permute(0, 2, 3, 1) if weight.ndim == 4 else weight).flatten(1)


def fit(
    model: nn.Module,
    batch_loss: Callable[[np.random.Generator], Tensor],
    schedule: Schedule,
    checkpoint: Path,
    log: Callable[[str], None],
) -> int:
    """Trains `model` in place, from `checkpoint` if it exists, and returns the step reached."""
    device = next(model.parameters()).device
    model.to(memory_format=torch.channels_last)
    trained = [p for p in model.parameters() if p.requires_grad]
    matrices = {p: _as_matrix(p.detach()) for p in trained if p.ndim > 1 and min(p.shape[:2]) >= 16}
    optimisers = [
        torch.optim.Muon(
            list(matrices.values()), weight_decay=schedule.decay, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW([p for p in trained if p not in matrices], weight_decay=0),
    ]
    done, spent = 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        done, spent = saved["step"], saved.get("seconds", 0.0)
        if done > schedule.steps:
            raise InkShieldError(f"{checkpoint} is already at step {done}. Delete it to start again.")
        model.load_state_dict(saved["model"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        log(f"resuming at step {done}")

    model.train()
    saved_at, losses = time.monotonic(), []
    started, step = saved_at - spent, done
    while schedule.share_done(step, spent) < 1:
        rng = np.random.default_rng([schedule.seed, step])  # so that resuming changes no batch
        torch.manual_seed(int(rng.integers(2**62)))
        model.zero_grad()
        with mixed_precision(device):
            loss = batch_loss(rng)
        loss.backward()
        losses.append(loss.detach())
        for weight, matrix in matrices.items():
            matrix.grad = None if weight.grad is None else _as_matrix(weight.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate_at(step, spent)
            optimiser.step()
        step, spent = step + 1, time.monotonic() - started
        if time.monotonic() - saved_at > SAVE_EVERY_SECONDS or schedule.share_done(step, spent) >= 1:
            states = {"model": model.state_dict(), "optimisers": [own.state_dict() for own in optimisers]}
            with atomic_write(checkpoint) as file:
                torch.save({"step": step, "seconds": spent, **states}, file)
            log(f"step {step}/{schedule.steps}  loss {torch.stack(losses).mean():.3f}")
            saved_at, losses = time.monotonic(), []
    model.eval()
    return step
