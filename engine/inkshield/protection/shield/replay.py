"""Runs the optimiser's step as a CUDA graph, since launching its small kernels takes longer than they do."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

Step = Callable[[], Tensor]
After = Callable[[int, float], None]  # is given each step's number and objective, and may raise to stop


def repeat_eagerly(step: Step, count: int, after: After) -> None:
    for done in range(1, count + 1):
        after(done, step().item())


class Recorder:
    def __init__(self, device: torch.device) -> None:
        self._stream = torch.cuda.Stream(device)
        self._last: torch.cuda.CUDAGraph | None = None  # kept, so that the next graph reuses its memory
        self._turn = threading.RLock()  # two graphs can't use that memory at once

    def repeat(self, step: Step, count: int, after: After, rng: torch.Generator) -> None:
        """Like `plainly`, for a step that copies nothing from the host and draws only from `rng`."""
        repeat_eagerly(step, 1, after)  # this also loads the kernels, which can't be done while recording
        with self._turn:
            graph = torch.cuda.CUDAGraph()
            graph.register_generator_state(rng)
            with torch.cuda.stream(self._stream):
                # The window's other threads may use the GPU meanwhile.
                pool = self._last.pool() if self._last else None
                graph.capture_begin(pool, capture_error_mode="thread_local")
                try:
                    objective = step()
                finally:
                    graph.capture_end()
            self._last = graph
            for done in range(2, count + 1):
                graph.replay()
                after(done, objective.item())


recorder_for = cache(Recorder)


def forget_graphs() -> None:
    """Lets go of the memory that the last graph holds."""
    recorder_for.cache_clear()
    torch.cuda.empty_cache()
