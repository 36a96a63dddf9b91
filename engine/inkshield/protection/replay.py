"""Runs the optimiser's step as a CUDA graph, since launching its small kernels takes longer than they do."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

import torch
from torch import Tensor

Step = Callable[[], Tensor]


def plainly(step: Step, count: int) -> Iterator[float]:
    return (step().item() for _ in range(count))


class Recorder:
    def __init__(self, device: torch.device) -> None:
        self._stream = torch.cuda.Stream(device)
        self._last: torch.cuda.CUDAGraph | None = None  # kept, so that the next graph reuses its memory

    def repeat(self, step: Step, count: int, rng: torch.Generator) -> Iterator[float]:
        """Like `plainly`, for a step that copies nothing from the host and draws only from `rng`."""
        yield step().item()  # this also loads the kernels, which can't be done while recording
        graph = torch.cuda.CUDAGraph()
        graph.register_generator_state(rng)
        with torch.cuda.stream(self._stream):
            # The window's other threads may use the GPU meanwhile.
            graph.capture_begin(self._last.pool() if self._last else None, capture_error_mode="thread_local")
            try:
                objective = step()
            finally:
                graph.capture_end()
        self._last = graph
        for _ in range(count - 1):
            graph.replay()
            yield objective.item()


recorder_for = cache(Recorder)
