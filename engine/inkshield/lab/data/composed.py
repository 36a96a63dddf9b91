"""Pages whose truth is known to the pixel, and real photos with what their boxes tell."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from inkshield.analysis import Box
from inkshield.documents.page import turned
from inkshield.lab.data import clutter
from inkshield.lab.data.forms import filled_form
from inkshield.lab.data.lettering import Handwriting, Spacing, Typefaces, log_uniform, set_lines, stamp
from inkshield.lab.data.pages import KnownPage, known_photos
from inkshield.lab.data.words import read_words
from inkshield.mimicry.crops import resized
from inkshield.mimicry.tracing import darkness

Rng = np.random.Generator
INK, MARKS, CORES, TURNS, KNOWN = range(5)  # the channels of `Example.truth`
FONT_HANDS = 0.12  # the share of handwriting that is made from typefaces
FORMS, COLUMNS = 0.25, 0.1  # the shares of pages that are forms, and of hands that write down the page
PENS = np.array([(0.08, 0.08, 0.1), (0.1, 0.15, 0.6), (0.2, 0.2, 0.45), (0.8, 0.12, 0.15), (0.1, 0.5, 0.3)])


@dataclass(frozen=True)
class Example:
    """`truth` is 8-bit (side, side, 5): the shares of handwriting and of other marks, the words' cores,
    1 + the writing's quarter turns (0 where unknown), and whether the share of handwriting is known."""

    picture: np.ndarray  # RGB
    truth: np.ndarray
    is_real: bool = False  # then other marks are not labelled
    boxes: list[Box] = field(default_factory=list)  # of the words, if the page is not tilted


def core(box: Box, upright: bool = True) -> Box:
    """The middle band of a word, which never touches its neighbour's."""
    if not upright:
        y, x, height, width = core(Box(box.y, box.x, box.height, box.width))
        return Box(x, y, width, height)
    return box.grown(-round(min(0.2 * box.height, 0.3 * box.width)), -round(0.3 * box.height))


class Composer:
    def __init__(self, data: Path, split: str) -> None:
        self._hands = Handwriting(data, split)
        texts = sorted({word.text for word in read_words(data, "iam-train", "train")})
        self._faces = Typefaces(texts, np.random.default_rng(list(split.encode())))
        self._photos = [_labelled(page) for page in known_photos(data, split)]

    def composed(self, rng: Rng, side: int, tilt: float = 1.0) -> Example:
        height = log_uniform(rng, 15, 115)
        picture, truth = clutter.paper(rng, side), np.zeros((side, side, 5), np.uint8)
        truth[..., KNOWN] = 255
        pen, strength = _pen(rng, picture)
        faint = rng.random() < 0.12 and picture.std((0, 1)).max() < 0.01
        strength *= rng.uniform(0.1, 0.3) if faint else 1
        angle = tilt * rng.normal() * rng.choice([0, 1.5, 1.5, 4, 9])

        def mark(layer: np.ndarray, colour: np.ndarray, strength: float) -> None:
            layer = _tilted(layer, angle)
            _paint(picture, layer, colour, strength)
            np.maximum(truth[..., MARKS], layer, out=truth[..., MARKS])

        if rng.random() < 0.25:
            back = self._text(rng, side, height, rng.random() < 0.25, _area(rng, side, 1))[0][..., 0]
            back = cv2.GaussianBlur(back[:, ::-1], (0, 0), 0.5 + height * rng.uniform(0.003, 0.025))
            _paint(picture, back, pen, strength * rng.uniform(0.08, 0.45 if strength < 0.5 else 0.3))
        if rng.random() < 0.15:  # a highlighter, or a form's coloured band
            band = np.zeros((side, side), np.uint8)
            left, top = rng.integers(-side // 2, side, 2).tolist()
            band[Box(left, top, side, round(height * rng.uniform(0.6, 2))).window] = 255
            picture *= 1 - _tilted(band, angle)[..., None] / np.float32(255) * rng.uniform(0, 0.6, 3).astype(
                "f"
            )
        if rng.random() < 0.5:
            colour = PENS[rng.integers(3)] if rng.random() < 0.8 else rng.random(3)
            mark(clutter.rules(rng, side, height), colour, log_uniform(rng, 0.08, 1))
        if rng.random() < 0.2:
            mark(clutter.furniture(rng, side, height), *_pen(rng, picture))
        if rng.random() < 0.25:
            by_hand = rng.random() < 0.7
            mark(
                clutter.drawings(rng, side, height, by_hand),
                *((pen, strength) if by_hand else _pen(rng, picture)),
            )

        draw, turns = rng.random(), int(rng.choice(4, p=(0.7, 0.12, 0.06, 0.12)))
        taken, boxes = np.zeros((side, side), np.uint8), list[Box]()
        if is_form := rng.random() < FORMS:
            height = min(height, log_uniform(rng, 22, 70))
            form = filled_form(rng, side, height, self._hands, self._faces)
            on_white = picture.mean() > 0.5
            mark(turned(form.printed, turns), *((PENS[0], 1) if on_white else _pen(rng, picture)))
            if on_white and not faint and rng.random() < 0.5:  # the hardest case: a pen as black as print
                pen, strength = PENS[0], rng.uniform(0.8, 1)
            layers, own = _layers(side, form.written)
            _write(rng, picture, truth, _tilted(turned(layers, turns), angle), turns, pen, strength)
            boxes += [box.turned(turns, side, side) for box in own]
        elif draw < 0.48:
            size = height * log_uniform(rng, 0.4, 1.2) if draw > 0.15 else log_uniform(rng, 12, 130)
            layers, boxes = self._text(
                rng, side, max(8, size), True, _area(rng, side, 0.3 if draw > 0.15 else 0.7)
            )
            colour, weight = _pen(rng, picture)
            mark(
                turned(layers[..., 0], turns),
                *((PENS[0], 1) if colour.mean() < 0.4 and rng.random() < 0.6 else (colour, weight)),
            )
            for box in boxes if rng.random() < 0.85 else ():
                taken[box.grown(0, -box.height // 4).window] = 1
        for second in range(0 if is_form else 2 if draw > 0.8 else int(draw > 0.15)):
            if second:
                height, (pen, strength) = (
                    float(np.clip(height * log_uniform(rng, 0.6, 1.6), 15, 115)),
                    _pen(rng, picture),
                )
                strength *= rng.uniform(0.1, 0.3) if faint else 1
            layers, own = self._text(
                rng, side, height, False, _area(rng, side, 0.2 if draw > 0.8 else 0.6), taken
            )
            _write(rng, picture, truth, _tilted(turned(layers, turns), angle), turns, pen, strength)
            for box in own:
                taken[box.window] = 1
            if rng.random() < 0.15:  # written on a form's lines
                lines = np.zeros((side, side), np.uint8)
                for box in own:
                    y = box.y + box.height + round(rng.uniform(-0.1, 0.2) * height)
                    cv2.line(lines, (box.x - side // 3, y), (box.x + side // 2, y), (255,), 1 + (height > 50))
                mark(turned(lines, turns), PENS[0], rng.uniform(0.6, 1) * (not faint) + 0.1 * faint)
            boxes += [box.turned(turns, side, side) for box in own]
        if rng.random() < 0.17:
            beyond = np.maximum(clutter.half_plane(rng, side, 1.2), rng.random() < 0.2)
            picture += beyond * (clutter.surroundings(rng, side) - picture)
            truth[beyond[..., 0] > 0.5, :KNOWN] = 0
        pixels = clutter.photographed(rng, picture, height, faint)
        if rng.random() < 0.06 and not faint:  # a scanner in black and white
            pixels = cv2.cvtColor(
                255 - 255 * (truth[..., :CORES].max(2) > 110).astype(np.uint8), cv2.COLOR_GRAY2RGB
            )
        return Example(255 - pixels if rng.random() < 0.08 else pixels, truth, boxes=boxes)

    def _text(
        self, rng: Rng, side: int, height: float, printed: bool, area: Box, taken: np.ndarray | None = None
    ) -> tuple[np.ndarray, list[Box]]:
        """As `_layers` gives them. Words keep clear of what is `taken`."""
        if printed:
            source = self._faces.face(rng, height)
            spacing = Spacing(rng.uniform(0.25, 0.4), log_uniform(rng, 1, 2.5), 0, rng.choice([0, 0.5]))
        elif rng.random() < COLUMNS:
            source = (self._faces if rng.random() < 0.6 else self._hands).hand(rng, height, single=True)
            spacing = Spacing(log_uniform(rng, 0.5, 2), log_uniform(rng, 1, 1.5), 0.04)
        else:
            source = (self._faces if rng.random() < FONT_HANDS else self._hands).hand(rng, height)
            gaps = log_uniform(rng, 0.22, 1), log_uniform(rng, 0.9, 2.2)
            spacing = Spacing(*gaps, 0.06, rng.choice([0, 0, 0.5]))
        words = set_lines(source, area, height, spacing, rng)
        return _layers(side, (own for own in words if taken is None or not taken[own[1].window].any()))

    def real(self, rng: Rng, side: int) -> Example:
        """A part of a real photo. Some get other writing or print, so that their paper tells nothing."""
        photo, height = self._photos[rng.integers(len(self._photos))]
        wanted = log_uniform(rng, 17, 75)
        span = min(round(side * height / wanted), *photo.picture.shape[:2])
        near = photo.boxes[rng.integers(len(photo.boxes))]
        centre = (near.y, near.x + near.width / 2) + rng.normal(size=2) * span * rng.choice(
            [0.25, 0.5, 0.8, 2]
        )
        top, left = np.clip(centre - span / 2, 0, np.array(photo.picture.shape[:2]) - span).astype(int)
        window = Box(left, top, span, span).window
        turns = int(rng.choice(4, p=(0.7, 0.12, 0.06, 0.12)))
        picture = turned(resized(photo.picture[window], side, side), turns) / np.float32(255)
        truth = np.ascontiguousarray(
            np.rot90(
                cv2.resize(photo.truth[window], (side, side), interpolation=cv2.INTER_NEAREST_EXACT), turns
            )
        )
        truth[..., TURNS] *= 1 + turns
        if rng.random() < 0.3:
            printed, dark = rng.random() < 0.4, darkness(cv2.convertScaleAbs(picture[..., 1], alpha=255))
            taken = turned((dark > 60) | (truth[..., KNOWN] == 0) | (truth[..., INK] > 0), -turns)
            layers = turned(
                self._text(rng, side, wanted * 0.9, printed, _area(rng, side, 0.5), taken)[0], turns
            )
            layers[..., 0] = cv2.GaussianBlur(layers[..., 0], (0, 0), rng.uniform(0.4, 0.9))
            if printed:
                _paint(picture, layers[..., 0], *_pen(rng, picture))
            else:
                _write(rng, picture, truth, layers, turns, *_pen(rng, picture))
        picture = picture[..., rng.permutation(3)] if rng.random() < 0.3 else picture
        picture = picture ** log_uniform(rng, 0.6, 1.8)
        picture = 1 - picture if rng.random() < 0.04 else picture
        pixels = (
            clutter.photographed(rng, picture, 0, True)
            if rng.random() < 0.4
            else (picture * 255).astype(np.uint8)
        )
        return Example(pixels, truth, is_real=True)


def _layers(side: int, words: Iterable[tuple[np.ndarray, Box]]) -> tuple[np.ndarray, list[Box]]:
    """Layers (side, side, 3) of ink, cores and boxes; and the boxes of the words that are in the picture."""
    layers, boxes = np.zeros((3, side, side), np.uint8), []
    for word, box in words:
        if layers[0][box.window].size:
            stamp(layers[0], word, box)
            layers[1][core(box).window] = layers[2][box.window] = 255
            boxes.append(box)
    return cv2.merge(list(layers)), boxes


def _area(rng: Rng, side: int, whole: float) -> Box:
    """The whole picture, with the chance `whole`, or else a part of it."""
    if rng.random() < whole:
        return Box(-int(rng.integers(60)), -int(rng.integers(30)), side + 60, side + 30)
    return Box(*rng.integers(-side // 4, side * 2 // 3, 2).tolist(), *rng.integers(1, side, 2).tolist())


def _tilted(layer: np.ndarray, degrees: float) -> np.ndarray:
    side = len(layer)
    return cv2.warpAffine(layer, cv2.getRotationMatrix2D((side / 2, side / 2), degrees, 1), (side, side))


def _pen(rng: Rng, picture: np.ndarray) -> tuple[np.ndarray, float]:
    """A colour that shows on this ground, and how well it covers."""
    ground = picture[::16, ::16].mean((0, 1))
    while True:
        draw = rng.random()
        colour = PENS[rng.choice(5, p=(0.45, 0.2, 0.15, 0.12, 0.08))] + rng.normal(size=3) * 0.03
        colour = np.full(3, 0.97) if draw < 0.2 else rng.random(3) if draw < 0.3 else colour
        if abs(colour - ground).mean() > (0.3 if draw < 0.3 else 0.22):
            return colour.clip(0, 1), rng.uniform(0.4, 1) if abs(colour - ground).mean() > 0.5 else 0.95


def _paint(picture: np.ndarray, layer: np.ndarray, colour: np.ndarray, strength: float) -> None:
    where = np.nonzero(layer)
    picture[where] += layer[where][:, None] * (strength / 255) * (colour - picture[where])


def _write(
    rng: Rng,
    picture: np.ndarray,
    truth: np.ndarray,
    layers: np.ndarray,
    turns: int,
    pen: np.ndarray,
    strength: float,
) -> None:
    ink, cores, boxes = cv2.split(layers)
    pressure = 1 - rng.uniform(0, 0.22) * (
        1 + clutter.clouds(rng, len(ink), log_uniform(rng, 1.5, 20))[..., 0]
    )
    _paint(picture, ink * pressure.clip(0.3, 1), pen, strength)
    truth[..., INK] = np.maximum(truth[..., INK], cv2.convertScaleAbs(ink, alpha=1.7))
    truth[..., CORES] |= cores
    truth[boxes > 0, TURNS] = 1 + turns


def _labelled(page: KnownPage) -> tuple[Example, float]:
    """A photo, and its words' usual height. In a box, only clear strokes and clear paper count as known."""
    look = page.page.look
    picture = look if look.ndim == 3 else cv2.cvtColor(look, cv2.COLOR_GRAY2RGB)
    grey, truth = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.zeros((*look.shape[:2], 5), np.uint8)
    truth[..., KNOWN] = 255
    height = float(np.median([min(box.width, box.height) for box in page.boxes]))
    boxes = [box.within(*grey.shape[::-1]) for box in page.boxes]
    for box in boxes:
        truth[..., KNOWN][box.grown(round(height / 12), round(height / 12)).window] = 0
    for box, text in zip(boxes, page.texts, strict=True):
        upright = box.width > box.height or len(text) < 3
        word = turned(grey[box.window], not upright)
        unruled = turned(darkness(word), -(not upright))
        dark = np.percentile(word, 70) - grey[box.window]
        peak = np.percentile(unruled, 96)
        strokes, own = unruled > 0.55 * peak, truth[box.window]
        own[strokes, INK] = 255
        own[strokes | (dark < 0.15 * peak), KNOWN] = 255
        own[..., TURNS] = upright and len(text) >= 3
        truth[..., CORES][core(box, upright).window] = 255
    return Example(picture, truth, True, boxes), height
