"""Handwritten and printed words as 8-bit ink (paper 0), set in lines for composed pages."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageFont

from inkshield.analysis import Box
from inkshield.lab.data.pens import Ink, read_groups
from inkshield.lab.data.traced import drawn_ink
from inkshield.lab.data.words import by_writer, read_words
from inkshield.mimicry.crops import resized, to_height
from inkshield.mimicry.tracing import trace

FONT_SIZE = 56
WORDS_A_FONT = 60
SCRIPT_FONTS = ("Z003", "Symbol", "D050", "Math", "Initials", "cmunbi", "cmunci", "cmunui", "Hairline")
SMALL_LETTERS = set("acemnorsuvwxz")
KANA, HAN = 0x3042, 0x4E00
# The first letter of each script, and how many follow.
OTHER_SCRIPTS = {KANA: 170, HAN: 20_000, 0x410: 64, 0x3B1: 24}
OTHER_SCRIPTS |= dict.fromkeys((0x5D0, 0x627, 0x915, 0x995, 0xE01), 26)
SIGNS = (*"()-/:,.$%#0123456789", "20")

NextWord = Callable[[], np.ndarray]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


class Handwriting:
    """The scanned words and pen trajectories of one split's writers."""

    def __init__(self, data: Path, split: str) -> None:
        words = [w for name in ("iam-train", "iam-test", "csafe") for w in read_words(data, name, split)]
        self._scans = [
            [(_normalised(words[index].image), words[index].scan_height) for index in own[:90]]
            for own in by_writer(words).values()
        ]
        self._pens: dict[str, list[list[Ink]]] = {"word": [], "character": [], "chinese": []}
        for group in read_groups(data, split, ("unipen", "ibm-ub-1", "digilets", "chinese-107")):
            kind = "chinese" if group.dataset == "chinese-107" else group.kind
            for inks in group.writers.values():
                if usable := [i for i in inks[::2] if 0 < np.ptp(i.xy[:, 0]) < 7 * np.ptp(i.xy[:, 1])]:
                    self._pens[kind].append(usable)
        numerals = ([ink for ink in own if ink.text.isdigit()] for own in self._pens["character"])
        self._pens["digits"] = [own for own in numerals if len(own) >= 5]

    def hand(
        self, rng: np.random.Generator, height: float, digits: bool = False, single: bool = False
    ) -> NextWord:
        """One writer's words, about `height` pixels high; or their numbers; or `single` characters."""
        chances = (0, 0, 0.7, 0.3) if single else (0.45, 0.15, 0.33, 0.07)
        kind = "digits" if digits else str(rng.choice(["scan", "word", "character", "chinese"], p=chances))
        thickness = max(1, round(2 * height * log_uniform(rng, 0.03 if digits else 0.008, 0.12)))  # doubled
        stock = self._scans if kind == "scan" else self._pens[kind]
        own: list = stock[rng.integers(len(stock))]
        usual = np.median([scan_height for _, scan_height in own]) if kind == "scan" else 1
        stretch, weight, headline = log_uniform(rng, 0.75, 1.3), rng.random(), rng.random() < 0.12
        narrow = log_uniform(rng, 0.65, 1.1)

        def scanned() -> np.ndarray:
            ink, scan_height = own[rng.integers(len(own))]
            tall = max(7, round(height * np.clip(scan_height / usual, 0.5, 1.4)))
            if weight < 0.12:
                ink = cv2.dilate(ink, np.ones((3, 3)))
            ink = resized(ink, max(2, round(ink.shape[1] * stretch * tall / len(ink))), tall)
            return cv2.erode(ink, np.ones((2, 2))) if weight > 0.6 and tall > 70 else ink

        gap = rng.uniform(0, 0.25) * height

        def drawn(share: float, ink: Ink | None = None) -> np.ndarray:
            tall = max(8, round(height * share))
            return to_height(
                drawn_ink(ink or own[rng.integers(len(own))], 2 * tall + 2 * thickness, thickness), tall
            )

        def spelt() -> np.ndarray:
            """Block letters or digits, as on a form."""
            like = (str.isdigit, str.isdigit, str.islower, str.isupper, str.isalnum)[rng.integers(5)]
            inks = [ink for ink in own if like(ink.text)] or own
            picked = [inks[n] for n in rng.integers(len(inks), size=1 if single else rng.integers(1, 7))]
            letters = [drawn(0.5 if ink.text in SMALL_LETTERS else 0.8, ink) for ink in picked]
            if digits and len(letters) > 2 and rng.random() < 0.4:
                letters.insert(int(rng.integers(1, len(letters))), _sign(rng, len(letters[0]), thickness))
            tall = max(len(each) for each in letters)
            word = np.hstack([np.pad(each, ((tall - len(each), 0), (round(gap), 0))) for each in letters])
            word = np.ascontiguousarray(word[:, round(gap) :])
            if headline and len(letters) > 1 and not digits:  # as Bangla and Devanagari have
                rows = rng.integers(1, 2 + len(word) // 5, 2).tolist()
                cv2.line(word, (0, rows[0]), (word.shape[1], rows[1]), (255,), max(1, thickness // 2))
            return resized(word, max(2, round(word.shape[1] * narrow)), len(word))

        return {"scan": scanned, "word": lambda: drawn(rng.uniform(0.7, 1.2))}.get(kind, spelt)


def _sign(rng: np.random.Generator, height: int, thickness: int) -> np.ndarray:
    """A stroke, dash, point, plus or equals sign between digits, as 8-bit ink."""
    dash, point = [(0.1, 0.55), (0.6, 0.5)], [(0.15, 0.88), (0.2, 0.92)]
    signs = [[(0.5, 0.1), (0.15, 0.9)]], [dash], [point], [dash, [(0.35, 0.3), (0.35, 0.8)]]
    strokes = np.array([*signs, [dash, np.add(dash, (0, 0.22))]][rng.integers(5)])
    strokes = (strokes + rng.normal(size=strokes.shape) * 0.025) * 2 * height
    picture = np.zeros((2 * height, int(strokes[..., 0].max()) + thickness + 3), np.uint8)
    cv2.polylines(picture, list((strokes * 16).astype(np.int32)), False, (255,), thickness, cv2.LINE_AA, 4)
    return to_height(picture, height)


def _normalised(word: np.ndarray) -> np.ndarray:
    dark = np.percentile(word, 70) - word.astype(np.float32) - 6
    return (dark * 255 / max(20, np.percentile(dark, 98.5))).clip(0, 255).astype(np.uint8)


class Typefaces:
    """Words in every font that is installed."""

    def __init__(self, texts: list[str], rng: np.random.Generator) -> None:
        self._fonts, self._foreign, self._signs, self._glyphs = [], [], [], []
        for path in sorted(findSystemFonts()):
            known = FT2Font(path).get_charmap()
            scripts = {
                first: [chr(code) for code in range(first, first + count) if code in known]
                for first, count in OTHER_SCRIPTS.items()
                if first in known
            }
            if (ord("a") in known or scripts) and not any(name in path for name in SCRIPT_FONTS):
                font = ImageFont.truetype(path, FONT_SIZE)
                own = [_text(texts, scripts, ord("a") in known, rng) for _ in range(WORDS_A_FONT)]
                self._fonts.append([_typeset(font, text) for text in own])
                self._foreign.append(ord("a") not in known or KANA in known)
                if ord("a") in known:
                    self._signs.append([_typeset(font, sign) for sign in SIGNS])
                if KANA in known:
                    self._glyphs.append([_typeset(font, letter) for letter in scripts[KANA]])

    def hand(self, rng: np.random.Generator, height: float, single: bool = False) -> NextWord:
        """A typeface's centre lines, bent and drawn with a pen. It stands in for other scripts."""
        chances = np.where(self._foreign, 8, 1)
        own = self._fonts[rng.choice(len(chances), p=chances / chances.sum())]
        if single and self._glyphs:
            own = self._glyphs[rng.integers(len(self._glyphs))]
        thickness, slant = max(1, round(2 * height * log_uniform(rng, 0.012, 0.08))), rng.normal() * 0.2

        def word() -> np.ndarray:
            ends = trace(own[rng.integers(len(own))]) / FONT_SIZE
            for size in (0.05, 0.04, 0.03, 0.02):
                ends += size * np.sin(ends @ rng.normal(size=(2, 2)) * 0.15 / size + rng.random(2) * 7)
            ends[..., 0] -= slant * ends[..., 1]
            ends = (ends - ends.min((0, 1))) * 2.2 * height + thickness
            picture = np.zeros(ends.max((0, 1))[::-1].astype(int) + thickness + 2, np.uint8)
            cv2.polylines(
                picture, list((ends * 16).astype(np.int32)), False, (255,), thickness, cv2.LINE_AA, 4
            )
            return to_height(picture, len(picture) // 2)

        return word

    def face(self, rng: np.random.Generator, height: float, signs: bool = False) -> NextWord:
        """One typeface's words, or the `signs` that a form prints between its blanks."""
        fonts = self._signs if signs else self._fonts
        own, stretch = fonts[rng.integers(len(fonts))], log_uniform(rng, 0.75, 1.2)

        def word() -> np.ndarray:
            ink = own[rng.integers(len(own))]
            return resized(ink, max(2, round(ink.shape[1] * stretch * height / len(ink))), round(height))

        return word


def _text(texts: list[str], scripts: dict[int, list[str]], latin: bool, rng: np.random.Generator) -> str:
    draw, text = rng.random(), texts[rng.integers(len(texts))]
    if scripts and (draw < (0.6 if KANA in scripts else 0.1) or not latin):
        return "".join(rng.choice(scripts[rng.choice(list(scripts))], rng.integers(2, 7)))
    if draw < 0.35:
        a, b, c = rng.integers(0, 10 ** rng.integers(1, 4, 3))
        return str(rng.choice([f"${a}.{b}", f"{a}/{b}/{c}", f"{a}", f"({a})", f"{a}-{b}", f"{a}:{b}", "#"]))
    return str(rng.choice([text, text, text.upper(), text.title(), f"{text.title()}:", f"{text},"]))


def _typeset(font: ImageFont.FreeTypeFont, text: str) -> np.ndarray:
    mask, (_, top) = font.getmask2(text, "L", anchor="ls")
    picture = Image.new("L", (max(2, mask.size[0]), round(1.15 * FONT_SIZE)))
    top += round(0.88 * FONT_SIZE)
    picture.im.paste(255, (0, top, mask.size[0], top + mask.size[1]), mask)
    return np.asarray(picture)


@dataclass(frozen=True)
class Spacing:
    """In word heights."""

    word: float
    line: float
    wander: float = 0.0
    skipped: float = 0.0  # the share of places that stay empty


def set_lines(
    next_word: NextWord, area: Box, height: float, spacing: Spacing, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, Box]]:
    """Words and their places, line by line. They may run over the area's right and bottom sides."""
    for middle in np.arange(area.y + height / 2, area.y + max(area.height, height), spacing.line * height):
        x = area.x + rng.random() * height * 8 * spacing.wander
        while x < area.x + area.width:
            word = next_word()
            y = middle - len(word) / 2 + rng.normal() * spacing.wander * height
            if rng.random() >= spacing.skipped:
                yield word, Box(round(x), round(y), word.shape[1], len(word))
            x += word.shape[1] + spacing.word * height * rng.uniform(0.75, 1.3)


def stamp(layer: np.ndarray, ink: np.ndarray, box: Box) -> None:
    """Lays ink on a layer, in place. The box may overhang it."""
    part = layer[box.window]
    top, left = max(0, -box.y), max(0, -box.x)
    np.maximum(part, ink[top : top + part.shape[0], left : left + part.shape[1]], out=part)
