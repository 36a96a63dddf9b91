"""Runs the ink finder over a page of any size."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product

import cv2
import numpy as np
import torch

from inkshield.analysis.box import Box
from inkshield.analysis.network import STRIDE, InkFinder
from inkshield.cancelling import CancelCheck
from inkshield.documents.page import shrunk
from inkshield.files import resource
from inkshield.weights import loading_from

WORKING_PIXELS = 3e6  # a larger page is shrunk toward this, which leaves usual writing 25 to 70 px high
SCALES = (0.4, 1.0)  # but never further, since a long strip's writing is no larger for the strip's length
TILE = 1024
HALO = 64
COARSER = 3  # a second look, this much smaller, finds writing that is too large for the first
LARGE = 110  # working pixels: the word height from which the second look counts
LARGE_REACH = 3  # core thicknesses: how far such a word's tall letters and capitals go
AROUND = 5  # cells of 32 pixels: the surroundings that a doubtful mark is judged by
MIXED = 0.5  # a share of handwriting among the marks there that says nothing
MOST_ODDS = 25
ANY_MARK = 130  # of 255
SPARSEST = 0.002  # so little ink around says nothing either


@dataclass(frozen=True)
class InkMaps:
    """The finder's answers at its working size. The first three are probabilities in 8 bits."""

    ink: np.ndarray  # (height, width): handwriting
    marks: np.ndarray  # (height, width): print, rules and drawings
    cores: np.ndarray  # (height / 2, width / 2): the middle band of each word
    turns: np.ndarray  # (height / 8, width / 8, 4): log probabilities of the writing's direction
    scale: float  # working pixels to one of the page


@cache
def load_finder() -> InkFinder:
    with loading_from(resource("weights")):
        return InkFinder.load(resource("weights") / "finder.safetensors")


def _spans(length: int) -> list[tuple[int, int]]:
    cuts = np.linspace(0, length // STRIDE, math.ceil(length / TILE) + 1).round().astype(int) * STRIDE
    return list(pairwise(cuts.tolist()))


@torch.inference_mode()
def _look(finder: InkFinder, picture: np.ndarray, scale: float, check_cancelled: CancelCheck) -> InkMaps:
    picture = cv2.copyMakeBorder(
        picture, 0, -picture.shape[0] % STRIDE, 0, -picture.shape[1] % STRIDE, cv2.BORDER_REPLICATE
    )
    height, width = picture.shape[:2]
    ink, marks, cores = (np.zeros((height // step, width // step), np.uint8) for step in (1, 1, 2))
    turns = np.zeros((height // 8, width // 8, 4), np.float32)
    for (top, bottom), (left, right) in product(_spans(height), _spans(width)):
        check_cancelled()
        tile = Box(left, top, right - left, bottom - top)
        seen = tile.grown(HALO, HALO).within(width, height)
        pixels = torch.from_numpy(np.atleast_3d(picture[seen.window]) / np.float32(255))
        logits = finder(pixels.expand(-1, -1, 3).permute(2, 0, 1)[None])
        answers = [(255 * own[0].sigmoid()).byte() for own in (logits.ink, logits.marks, logits.cores)]
        answers.append(logits.turns[0].log_softmax(0).permute(1, 2, 0))
        for whole, part, step in zip((ink, marks, cores, turns), answers, (1, 1, 2, 8), strict=True):
            target, source = (
                Box(*(side // step for side in own)).window for own in (tile, tile.inside(seen))
            )
            whole[target] = part.numpy()[source]
    return InkMaps(ink, marks, cores, turns, scale)


def find_ink(picture: np.ndarray, check_cancelled: CancelCheck) -> InkMaps:
    """Takes 8-bit grey or RGB. `check_cancelled` is called between tiles."""
    finder = load_finder()
    scale = float(np.clip(math.sqrt(WORKING_PIXELS / (picture.shape[0] * picture.shape[1])), *SCALES))
    scale = 1.0 if scale > 0.85 or min(picture.shape[:2]) < 4 * STRIDE else scale
    working = shrunk(picture, 1 / scale)
    maps = _look(finder, working, scale, check_cancelled)
    if min(working.shape[:2]) > LARGE:
        _add_large_words(maps, _look(finder, shrunk(working, COARSER), scale / COARSER, check_cancelled))
    _lean_with_surroundings(maps)
    return maps


def _lean_with_surroundings(maps: InkMaps) -> None:
    """Where nearly every mark around is handwriting, a doubtful one is likelier to be so. In place."""
    height, width = maps.ink.shape
    cells = width // STRIDE, height // STRIDE
    kinds = maps.ink > 170, (maps.marks > 200) & (maps.ink < 8)
    shares = (cv2.resize(own.astype(np.float32), cells, interpolation=cv2.INTER_AREA) for own in kinds)
    written, other = (cv2.GaussianBlur(own, (0, 0), AROUND) for own in shares)
    share = written / (written + other + SPARSEST)
    odds = MOST_ODDS ** ((share - MIXED) / (1 - MIXED)).clip(0, 1)
    marked = (maps.ink > 3) & (cv2.add(maps.ink, maps.marks) > ANY_MARK)
    for chances, where in ((maps.ink, marked), (maps.cores, maps.cores > 3)):
        rows, columns = np.nonzero(where)
        step, own = STRIDE * len(chances) // height, chances[rows, columns].astype(np.float32)
        # A core leans less far, or neighbouring words would run together.
        raised = own * odds[rows // step, columns // step] ** (1 if step == STRIDE else 0.25)
        chances[rows, columns] = 255 * raised / (raised + 255 - own)


def _add_large_words(maps: InkMaps, coarse: InkMaps) -> None:
    """Where the second look is sure of a large word that the first saw only in part, its answer stands."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((coarse.cores > 127).view(np.uint8))
    for label, (*sides, area) in enumerate(stats[1:].tolist(), 1):
        core = Box(*sides)
        thickness = area / max(core.width, core.height)  # a core is 0.4 of its word's height, at half size
        height = 5 * thickness * COARSER
        if height < LARGE or coarse.cores[core.window][labels[core.window] == label].mean() < 190:
            continue
        reach = round(LARGE_REACH * thickness) + 4
        cells = Box(*(side // 4 for side in core.grown(reach, reach)))
        for name, size in (("ink", 8), ("marks", 8), ("cores", 4), ("turns", 1)):
            source = getattr(coarse, name)[Box(*(side * size for side in cells)).window]
            target = getattr(maps, name)[Box(*(side * size * COARSER for side in cells)).window]
            source = cv2.resize(source, None, fx=COARSER, fy=COARSER)[: target.shape[0], : target.shape[1]]
            target = target[: source.shape[0], : source.shape[1]]
            target[...] = {"ink": np.maximum, "marks": np.minimum}.get(name, lambda _, new: new)(
                target, source
            )
