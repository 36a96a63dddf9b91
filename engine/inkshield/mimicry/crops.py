"""Words as a forger prepares them: grey, 64 px high."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
import torch

from inkshield.cancelling import CancelCheck
from inkshield.devices import mixed_precision
from inkshield.mimicry.encoder import WORD_HEIGHT

MAX_WIDTH = 352  # One-DM's limit for a reference word


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = height < image.shape[0]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def to_height(word: np.ndarray, height: int = WORD_HEIGHT) -> np.ndarray:
    return resized(word, max(1, round(word.shape[1] * height / word.shape[0])), height)


def repeated_to(word: np.ndarray, width: int, start: int = 0) -> np.ndarray:
    """Fills a width by repeating the word, since blank padding would dilute its style."""
    return word.take(np.arange(start, start + width), axis=1, mode="wrap")


def padded_to(word: np.ndarray, width: int) -> np.ndarray:
    return np.pad(word, ((0, 0), (0, width)), constant_values=255)[:, :width]


def pads_with_white(encoder: torch.nn.Module) -> bool:
    """Whether it learned from words padded with white, as One-DM did, and not repeated."""
    return getattr(encoder, "pads_with_white", False)


@torch.no_grad()
def embed(
    encoder: torch.nn.Module, words: Sequence[np.ndarray], check_cancelled: CancelCheck = lambda: None
) -> np.ndarray:
    """Styles (N, components, 128) of 8-bit grey words of any size."""
    device = next(encoder.parameters()).device
    fill = padded_to if pads_with_white(encoder) else repeated_to
    size = 256 if device.type == "cuda" else 16
    scaled = [to_height(word) for word in words]
    by_width = defaultdict(list)
    for index, word in enumerate(scaled):
        by_width[int(np.clip(-(-word.shape[1] // 32) * 32, 96, MAX_WIDTH))].append(index)
    styles: dict[int, np.ndarray] = {}
    for width, waiting in by_width.items():
        while waiting:
            check_cancelled()
            batch = waiting[:size]
            pixels = torch.from_numpy(np.stack([fill(scaled[i], width) for i in batch]))
            try:
                with mixed_precision(device):
                    read = encoder(pixels[:, None].to(device) / 255)
            except torch.OutOfMemoryError:  # another program may hold most of the GPU
                if not (size := len(batch) // 2):
                    raise
                continue
            styles.update(zip(batch, read.cpu().numpy(), strict=True))
            del waiting[: len(batch)]
    return np.stack([styles[index] for index in range(len(words))])


def unit(styles: np.ndarray) -> np.ndarray:
    """Styles (N, ...) with their components joined into one unit vector each."""
    flat = styles.reshape(len(styles), -1)
    return flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-9)


def hands(styles: np.ndarray) -> np.ndarray:
    """For each word of a page, the mean style of the other words, or its own if it is alone.

    Words count by their likeness to it, so that print or a second writer doesn't stand in for its hand.
    """
    own = unit(styles).astype(float)
    others = own @ (own.T @ own) - own if len(own) > 1 else own
    return unit(others).reshape(styles.shape).astype(np.float32)
