"""Which processor does the work."""

from __future__ import annotations

import sys
from collections.abc import Callable

import torch

from inkshield.errors import InkShieldError

CPU = torch.device("cpu")


def pick_device(name: str = "auto") -> torch.device:
    available: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if name == "auto":
        return torch.device(next(kind for kind, present in available.items() if present()))
    if name not in available:
        raise InkShieldError(f"Unknown device {name!r}. Choose auto, cpu, cuda or mps.")
    if not available[name]():
        raise InkShieldError(f"PyTorch finds no {name} device on this machine. Choose auto or cpu.")
    return torch.device(name)


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return "Apple GPU" if device.type == "mps" else "CPU"


def why_no_gpu() -> str:
    if sys.platform == "darwin":
        return "No GPU is used: PyTorch needs Apple silicon and a recent macOS for one."
    if not torch.backends.cuda.is_built():
        return (
            "No GPU is used: this build of PyTorch is for the CPU alone. An NVIDIA card needs a CUDA build."
        )
    try:
        torch.cuda.init()
    except (RuntimeError, AssertionError) as error:
        return f"No GPU is used. PyTorch says: {str(error).partition('. ')[0].rstrip('.')}."
    return "No GPU is used: the driver shows none."


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, native)


def seeded(seed: int, device: torch.device) -> torch.Generator:
    """On a CUDA card it draws there, so that a recorded step can use it."""
    return torch.Generator(device if device.type == "cuda" else CPU).manual_seed(seed)


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an exception class for it.
    return isinstance(error, (torch.OutOfMemoryError, MemoryError)) or any(
        words in str(error) for words in ("out of memory", "can't allocate memory", "not enough memory")
    )
