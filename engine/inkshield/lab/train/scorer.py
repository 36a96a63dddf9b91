"""Fits the scorer's maps to a trained encoder, on training writers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch.nn import functional as F

from inkshield.lab.data.pens import Group, Ink
from inkshield.lab.data.recordings import draw_faults
from inkshield.lab.data.scribbles import KINDS, scribble
from inkshield.lab.models.shape_matcher import ShapeMatcher
from inkshield.lab.train.poses import fit_pose_weights
from inkshield.writers.cmae import Cmae, mlp
from inkshield.writers.reading import SHIFTS, read_upright
from inkshield.writers.scoring import CONTENTS, Scorer

SAMPLES_A_WRITER = {"character": 36, "word": 12, "line": 6}
PARTS = 3  # of a writer's samples, whose differences show how a writer varies
PART_PATCHES = 100  # the amount of ink for which the whitening is best
# Chosen on validation writers.
DEVICE_WEIGHT, FAULT_WEIGHT = 0.06, 0.15  # of their spread, beside a writer's own
FLOOR = 0.25  # of the mean variance, added before whitening
SCRIBBLES_A_WRITER, SCRIBBLE_STEPS = 3, 1000


@dataclass(frozen=True, eq=False)
class _Writer:
    inks: list[Ink]
    features: list[np.ndarray]  # (patches, width) for each ink
    fault_shift: np.ndarray  # what a faulty recording does to the mean

    @property
    def mean(self) -> np.ndarray:
        return np.concatenate(self.features).mean(0)


def _read(network: Cmae, pose_weights: np.ndarray, inks: list[Ink], shift: int) -> list[np.ndarray]:
    """Each ink's features in its likeliest pose, and in one view, to save time."""
    readings = sorted(read_upright(inks, network.config, pose_weights, [shift]), key=lambda each: each.share)
    likeliest = {each.sample: each.views[0] for each in readings}
    return network.read([likeliest[index] for index in range(len(inks))])


def _read_writer(
    network: Cmae, pose_weights: np.ndarray, inks: list[Ink], rng: np.random.Generator
) -> _Writer:
    read = partial(_read, network, pose_weights, shift=int(rng.choice(SHIFTS)))
    features, faulty, faults = read(inks), inks[::PARTS], draw_faults(rng)
    for fault in faults:
        faulty = [fault(ink, rng) for ink in faulty]
    clean = np.concatenate(features[::PARTS]).mean(0)
    return _Writer(inks, features, np.concatenate(read(faulty)).mean(0) - clean if faults else 0 * clean)


def _spread(rows: list[np.ndarray]) -> np.ndarray:
    stacked = np.array(rows, float)
    return stacked.T @ stacked / len(stacked)


def _whitening(spread: np.ndarray) -> np.ndarray:
    """Its columns go from the narrowest direction to the widest."""
    variances, directions = np.linalg.eigh(spread)
    return directions / np.sqrt(variances.clip(0) + FLOOR * variances.mean())


def _fit_averages(devices: list[list[_Writer]]) -> tuple[np.ndarray, np.ndarray]:
    """The centre, and a map that plays down what varies within a writer or between devices."""
    centre = np.mean([writer.mean for writers in devices for writer in writers], 0)
    within, between, of_device = [], [], []
    for writers in devices:
        means = np.array([writer.mean for writer in writers])
        between += list(means - means.mean(0))
        of_device += [means.mean(0) - centre] * len(writers)
        for writer, mean in zip(writers, means, strict=True):
            parts = (np.concatenate(writer.features[start::PARTS]) for start in range(PARTS))
            within += [(part.mean(0) - mean) * np.sqrt(len(part) / PART_PATCHES) for part in parts]
    faults = [writer.fault_shift for writers in devices for writer in writers]
    white = _whitening(_spread(within) + DEVICE_WEIGHT * _spread(of_device) + FAULT_WEIGHT * _spread(faults))
    variances, directions = np.linalg.eigh(white.T @ _spread(between) @ white)
    variances = variances.clip(0)
    return centre, white @ directions * np.sqrt(variances / (variances + 0.5))  # and what parts no writers


def _content(group: Group, ink: Ink) -> int:
    """Its place in `CONTENTS`."""
    tests = group.kind != "character", ink.text.islower(), ink.text.isupper(), bool(ink.text), True
    return tests.index(True)


def _fit_content(groups: list[Group], devices: list[list[_Writer]]) -> np.ndarray:
    """A ridge regression on each writer's mean for each content."""
    means, labels = [], []
    for group, writers in zip(groups, devices, strict=True):
        for writer in writers:
            contents = np.array([_content(group, ink) for ink in writer.inks])
            for content in np.unique(contents):
                own = np.concatenate([writer.features[i] for i in np.flatnonzero(contents == content)])
                means.append(np.append(own.mean(0), 1))
                labels.append(content)
    inputs = np.array(means, float)
    ridge = 1e-3 * len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ np.eye(len(CONTENTS))[labels])


def _fit_scribbles(
    scribbles: list[np.ndarray], writing: list[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """`to_hidden` and `to_scribble`, from the mean features of each kind of ink."""
    torch.manual_seed(0)
    head, kinds = (
        mlp(len(writing[0]), 64, 1),
        [torch.from_numpy(np.array(own)) for own in (scribbles, writing)],
    )
    optimiser = torch.optim.AdamW(head.parameters(), 3e-3)
    falling = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, SCRIBBLE_STEPS)
    is_scribble = torch.tensor([1.0, 0.0]).repeat_interleave(128)
    for _ in range(SCRIBBLE_STEPS):
        # Rows are averaged in twos half of the time, as sets of samples will be.
        picks = [own[rng.integers(len(own), size=(rng.integers(1, 3), 128))].mean(0) for own in kinds]
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(head(torch.cat(picks))[:, 0], is_scribble).backward()
        optimiser.step()
        falling.step()
    first, first_bias, last, last_bias = (weight.detach().numpy() for weight in head.parameters())
    return np.vstack([first.T, first_bias]), np.append(last, last_bias)


def fit_scorer(network: Cmae, matcher: ShapeMatcher, groups: list[Group]) -> Scorer:
    rng, pose_weights = np.random.default_rng(0), fit_pose_weights(groups)
    groups = [group for group in groups if sum(len(own) >= 2 * PARTS for own in group.writers.values()) > 1]
    devices = [
        [
            _read_writer(
                network,
                pose_weights,
                [own[i] for i in rng.permutation(len(own))[: SAMPLES_A_WRITER[group.kind]]],
                rng,
            )
            for own in group.writers.values()
            if len(own) >= 2 * PARTS
        ]
        for group in groups
    ]
    maps = pose_weights, *_fit_averages(devices), *matcher.maps(), _fit_content(groups, devices)
    writing = [own.mean(0) for writers in devices for writer in writers for own in writer.features]
    drawn = [
        Ink("", "", *scribble(kind, rng))
        for kind in rng.choice(KINDS, SCRIBBLES_A_WRITER * sum(map(len, devices)))
    ]
    scribbles = [_read(network, pose_weights, [ink], int(rng.choice(SHIFTS)))[0].mean(0) for ink in drawn]
    return Scorer(*(own.astype(np.float32) for own in (*maps, *_fit_scribbles(scribbles, writing, rng))))
