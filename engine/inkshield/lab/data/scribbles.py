"""Made-up ink that is not writing, for teaching the model to name no one from it."""

from __future__ import annotations

import numpy as np

KINDS = ("line", "zigzag", "loops", "spiral", "tangle", "wander", "jumps", "hatching")


def _drift(rng: np.random.Generator, count: int, knots: float) -> np.ndarray:
    """Smooth noise of about unit size, with so many turns."""
    waves = rng.uniform(0.1, 1, (6, 1)) * knots * np.pi * np.linspace(0, 1, count) + rng.uniform(0, 7, (6, 1))
    return (rng.normal(size=(6, 1)) * np.sin(waves)).sum(0) / 2


def _stroke(kind: str, rng: np.random.Generator) -> np.ndarray:
    cycles = rng.uniform(2, 18)
    count = int(cycles * rng.uniform(12, 45))
    along = np.linspace(0, 1, count)
    wobble = rng.uniform(0, 0.35)
    phase = 2 * np.pi * cycles * along + 3 * wobble * _drift(rng, count, cycles / 2)
    size = 1 + wobble * _drift(rng, count, cycles)
    travel = cycles * along * rng.uniform(0, 2) * np.exp(1j * rng.normal(0, 0.8))
    if kind in ("line", "hatching"):
        return (along - rng.random() * np.sin(2 * np.pi * along) / 7) * (
            1 + 0.05j * wobble * _drift(rng, count, 3)
        )
    if kind == "zigzag":
        swing = np.sin(phase) if rng.random() < 0.6 else np.arcsin(np.sin(phase))
        return travel + size * swing * np.exp(1j * rng.normal(1.3, 0.5)) + wobble * _drift(rng, count, cycles)
    if kind in ("loops", "spiral"):
        circle = size * (np.cos(phase) * rng.uniform(0.4, 1.5) + 1j * np.sin(phase) * rng.choice([-1, 1]))
        return travel + circle if kind == "loops" else circle * (along + 0.1)[:: rng.choice([-1, 1])]
    if kind == "tangle":
        return _drift(rng, count, 2 * cycles) + 1j * _drift(rng, count, 2 * cycles) + 0.1 * travel
    noise = rng.normal(size=count) + 1j * rng.normal(size=count)
    if kind == "jumps":
        return noise[: count // 4 + 3]
    return np.convolve(noise, np.ones(rng.integers(1, 14))).cumsum()


def scribble(kind: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points and stroke lengths."""
    strokes = []
    slope = np.exp(1j * rng.uniform(0, 7))
    for index in range(rng.integers(3, 15) if kind == "hatching" else rng.choice([1, 1, 2, 4])):
        z = _stroke(kind, rng)
        if kind == "hatching":
            z = z * slope * np.exp(1j * rng.normal(0, 0.1)) + 0.15 * index
        else:
            turn = rng.uniform(0, 7) if rng.random() < 0.4 else 0
            z = z * np.exp(1j * turn) + abs(z).max() * rng.normal(0, 0.4, 2) @ (1, 1j)
        strokes.append(z)
    xy = np.concatenate(strokes).view(float).reshape(-1, 2)
    xy *= rng.uniform(150, 3000) / np.ptp(xy, axis=0).max()
    xy += rng.normal(0, rng.choice([0, 0.3, 1]), xy.shape)
    return xy.round() if rng.random() < 0.6 else xy, np.array([len(stroke) for stroke in strokes])
