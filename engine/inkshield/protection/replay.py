"""Runs the optimiser's step as a CUDA graph, since launching its small kernels takes longer than they do."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator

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


_own = threading.local()  # two threads can't share a stream that is recording, or its memory


def recorder_for(device: torch.device) -> Recorder:
    recorders = vars(_own)
    if str(device) not in recorders:
        recorders[str(device)] = Recorder(device)
    return recorders[str(device)]


def forget_graphs() -> None:
    """Lets go of the memory that this thread's last graph holds."""
    vars(_own).clear()
