"""Which processor does the work."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Callable

import torch

from inkshield.errors import InkShieldError

CPU = torch.device("cpu")
GPU_COLUMNS = 40_000  # of words in one batch
CHOOSING_A_BUILD = "For an NVIDIA card, delete .venv and start run.py again, which picks a build for it."


def _unfit_card() -> str | None:
    """Why this build of PyTorch has no kernels for the card that it sees, if so."""
    with warnings.catch_warnings(action="ignore"):  # PyTorch warns of this, and goes on to fail
        major, minor = torch.cuda.get_device_capability()
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    kernels = [(kind, int(first), int(second)) for kind, first, second in built]
    # Compiled kernels run within their own major version; "compute" ones on any later card.
    if not kernels or any(
        (a, b) <= (major, minor) and (a == major or kind == "compute") for kind, a, b in kernels
    ):
        return None
    age = "older" if (major, minor) < min(kernel[1:] for kernel in kernels) else "newer"
    return (
        f"the {torch.cuda.get_device_name()} (compute capability {major}.{minor}) is {age} than this "
        "build of PyTorch supports"
    )


def pick_device(name: str = "auto") -> torch.device:
    available: dict[str, Callable[[], bool]] = {
        "cuda": lambda: torch.cuda.is_available() and not _unfit_card(),
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if name == "auto":
        return torch.device(next(kind for kind, present in available.items() if present()))
    if name not in available:
        raise InkShieldError(f"Unknown device {name!r}. Choose auto, cpu, cuda or mps.")
    if name == "cuda" and torch.cuda.is_available() and (unfit := _unfit_card()):
        raise InkShieldError(f"The GPU can't be used: {unfit}. Choose auto or cpu.")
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
        return f"No GPU is used: this build of PyTorch is for the CPU alone. {CHOOSING_A_BUILD}"
    if torch.cuda.is_available() and (unfit := _unfit_card()):
        return f"No GPU is used: {unfit}. {CHOOSING_A_BUILD}"
    try:
        torch.cuda.init()
    except (RuntimeError, AssertionError) as error:
        return f"No GPU is used. PyTorch says: {str(error).partition('. ')[0].rstrip('.')}."
    return "No GPU is used: the driver shows none."


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast("cuda" if device.type == "cuda" else "cpu", torch.bfloat16, has_bfloat16(device))


def seeded(seed: int, device: torch.device) -> torch.Generator:
    """On a CUDA card it draws there, so that a recorded step can use it."""
    return torch.Generator(device if device.type == "cuda" else CPU).manual_seed(seed)


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an exception class for it.
    return isinstance(error, (torch.OutOfMemoryError, MemoryError)) or any(
        words in str(error) for words in ("out of memory", "can't allocate memory", "not enough memory")
    )
