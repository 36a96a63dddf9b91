"""A handwritten word, lifted off its paper."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from inkshield.analysis.box import Box
from inkshield.analysis.planes import read_planes
from inkshield.documents.page import Page

DIMMEST = 70  # dividing by less would turn sensor noise into ink
State = Literal["protect", "keep", "cover", "unsure"]


@dataclass(frozen=True, eq=False)
class InkLayer:
    """Only the pixels on and beside the strokes are stored, so that a page's analysis stays small."""

    box: Box
    packed: np.ndarray  # a bit for each pixel of the box: whether it is one of those
    shares: np.ndarray  # (pixels,): how much of each is ink, from 0 to 255
    paper: np.ndarray  # (pixels, channels): what lies beneath, as 8-bit planes
    colour: np.ndarray  # (channels,): of the ink where it covers fully
    ground: np.ndarray  # (channels,): of the bare paper around it
    joins: np.ndarray  # (points, x and y) in the box: where its strokes run on into another word

    @property
    def lifted(self) -> np.ndarray:
        """Booleans (height, width) over the box."""
        return np.unpackbits(self.packed, count=self.box.area).view(bool).reshape(self.box.height, -1)

    @property
    def fuller(self) -> np.ndarray:
        """(channels,): the change that adds one whole unit of `depth`. No channel of it is over 255."""
        toward = (self.colour - self.ground) / max(abs(self.colour - self.ground).max(), 1e-3)
        main = abs(toward).argmax()
        return toward * max(DIMMEST, self.ground[main] if toward[main] < 0 else 255 - self.ground[main])

    def depth(self, page: Page) -> np.ndarray:
        """(height, width) over the box: 0 on paper and 1 on the deepest ink, whatever their colours are."""
        fuller = self.fuller
        depth = (read_planes(page, self.box) - self.ground) @ (fuller / max(fuller @ fuller, 1e-3))
        return depth.astype(np.float32)

    def share(self) -> np.ndarray:
        """8-bit (height, width) over the box."""
        share = np.zeros((self.box.height, self.box.width), np.uint8)
        share[self.lifted] = self.shares
        return share


@dataclass(frozen=True, eq=False)
class Word:
    box: Box  # tight around its strokes
    turns: int  # its direction: the quarter turns anticlockwise by which it lies turned on the page
    layer: InkLayer
    state: State = "protect"  # "unsure" is possible writing, which is left as it is until the user decides

    @property
    def height(self) -> int:
        """In pixels, once it is upright."""
        return self.box.width if self.turns % 2 else self.box.height

    def turned(self, turns: int, width: int, height: int) -> Word:
        """The word once its page, of this size, is given quarter turns anticlockwise."""
        layer, lifted = self.layer, self.layer.lifted
        order, joins = np.zeros(lifted.shape, int), np.zeros_like(lifted)
        order[lifted], joins[layer.joins[:, 1], layer.joins[:, 0]] = np.arange(len(layer.shares)), True
        order, joins, lifted = (np.rot90(own, turns) for own in (order, joins, lifted))
        layer = replace(
            layer,
            box=layer.box.turned(turns, width, height),
            packed=np.packbits(lifted),
            shares=layer.shares[order[lifted]],
            paper=layer.paper[order[lifted]],
            joins=np.argwhere(joins)[:, ::-1],
        )
        return Word(self.box.turned(turns, width, height), (self.turns + turns) % 4, layer, self.state)

    def upright(self, patch: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(patch, -self.turns))

    def upright_box(self) -> Box:
        """The word's place in its layer's box, once that is upright."""
        outer = self.layer.box
        return self.box.inside(outer).turned(-self.turns, outer.width, outer.height)

    def grey(self, page: Page) -> np.ndarray:
        """The word on that page as a forger would cut it out: upright, 8-bit, and dark on white."""
        return cv2.convertScaleAbs(
            self.upright(1 - self.layer.depth(page).clip(0, 1))[self.upright_box().window], alpha=255
        )

    @property
    def baseline(self) -> int:
        """Pixels from the upright word's top down to the line that its small letters stand on."""
        return small_letters(self.upright(self.layer.share())[self.upright_box().window])[1]


def small_letters(ink: np.ndarray) -> tuple[int, int]:
    """The rows between which an upright word's small letters lie: there, a row crosses the most strokes."""
    strokes = np.pad(ink > ink.max() // 3, ((0, 0), (1, 0)))
    crossings = np.count_nonzero(strokes[:, 1:] > strokes[:, :-1], axis=1)
    span = max(1, len(ink) // 10)
    crossings = np.convolve(crossings, np.ones(span), "same")
    rows = np.flatnonzero(crossings >= 0.5 * crossings.max())
    return int(rows[0]), int(rows[-1]) + 1
