"""All that is on a composed page besides text: grounds, rules, drawings, light and the camera."""

from __future__ import annotations

import cv2
import numpy as np
from PIL import Image

from inkshield.lab.data.lettering import log_uniform

Rng = np.random.Generator
GRAIN = np.random.default_rng(0).standard_normal((512, 512, 3), np.float32)


def clouds(rng: Rng, side: int, across: float, down: float | None = None, channels: int = 1) -> np.ndarray:
    """Smooth noise (side, side, channels) whose blobs are about this many pixels wide and high."""
    cells = round(side / (down or across)) + 2, round(side / across) + 2, channels
    noise = cv2.resize(rng.standard_normal(cells, np.float32), (side, side), interpolation=cv2.INTER_CUBIC)
    return noise.reshape(side, side, channels)


def grain(rng: Rng, side: int) -> np.ndarray:
    rows, columns = (np.arange(side) + rng.integers(len(GRAIN)) for _ in range(2))
    return GRAIN.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")


def texture(rng: Rng, side: int) -> np.ndarray:
    """Wood, cloth or a busy photo, as RGB from 0 to 1."""
    colour = rng.uniform(0.05, 0.8) * (
        np.array([1.2, 0.8, 0.45]) if rng.random() < 0.5 else rng.uniform(0.7, 1.3, 3)
    )
    length = log_uniform(rng, 3, 40) if rng.random() < 0.7 else 1
    channels = 3 if length == 1 else 1
    noise = sum(rng.random() * clouds(rng, side, size * length, size, channels) for size in (2.5, 7, 25))
    if length > 1 and rng.random() < 0.6:  # wood's pores: short, thin and dark
        pores = clouds(rng, side, log_uniform(rng, 8, 50), log_uniform(rng, 1.5, 4))
        noise = noise - rng.uniform(1, 5) * (pores - rng.uniform(0.3, 1.3)).clip(0)
    picture = (colour * np.exp(log_uniform(rng, 0.03, 0.25) * noise)).astype(np.float32).clip(0, 1)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.choice([0, 90, *rng.uniform(0, 180, 2)]), 1)
    return cv2.warpAffine(picture, turn, (side, side), borderMode=cv2.BORDER_REFLECT)


def surroundings(rng: Rng, side: int) -> np.ndarray:
    """What lies beyond a sheet or a whiteboard: a table, with the edges of other things."""
    picture = texture(rng, side)
    for _ in range(rng.choice([0, 0, 2, 6])):
        centre, size = (rng.random(2) * side).tolist(), (rng.random(2) ** 2 * side + 2).tolist()
        corners = cv2.boxPoints((centre, size, rng.choice([0, 90]) + rng.normal() * 12))
        cv2.fillConvexPoly(
            picture, corners.astype(np.int32), (rng.random() * rng.uniform(0.8, 1, 3)).tolist()
        )
    return picture


def paper(rng: Rng, side: int) -> np.ndarray:
    draw = rng.random()
    if draw < 0.07:
        return texture(rng, side)
    if draw < 0.25:
        return np.ones((side, side, 3), np.float32)
    colour = rng.uniform(0.6, 1) * (1 - rng.random(3) * (0.03, 0.06, 0.3) * rng.random())
    if draw > 0.86:
        colour = rng.uniform(0.03, 0.8) * rng.uniform(0.6, 1.3, 3)
    stains = log_uniform(rng, 0.002, 0.02) * clouds(rng, side, log_uniform(rng, 2, 60))
    return (colour.astype(np.float32) + stains).clip(0, 1)


def _line(layer: np.ndarray, points: np.ndarray, thickness: int, closed: bool = False) -> None:
    cv2.polylines(layer, [(points * 16).astype(np.int32)], closed, (255,), thickness, cv2.LINE_AA, 4)


def rules(rng: Rng, side: int, height: float) -> np.ndarray:
    """Ruled lines, a grid, dots or a table, as 8-bit ink."""
    layer, kind = np.zeros((side, side), np.uint8), rng.random()
    step = max(7.0, height * (log_uniform(rng, 0.45, 1.5) if kind < 0.4 else log_uniform(rng, 1, 3.5)))
    thickness = 1 + int(rng.random() < height / 200) + int(rng.random() < 0.05)
    places = np.arange(-rng.random() * step, side, step)
    for place in places:
        _line(layer, np.array([(0, place), (side, place + rng.normal() * 0.4)]), thickness)
    upright = np.zeros_like(layer)
    for place in places if kind < 0.4 else rng.random(rng.integers(3)) * side:
        _line(upright, np.array([(place, 0), (place + rng.normal() * 0.4, side)]), thickness)
    if kind < 0.05:
        return cv2.dilate(np.minimum(layer, upright), np.ones((2, 2)))
    if kind > 0.85:
        layer *= np.arange(side) // rng.integers(2, 8) % 2 == 0
    return np.maximum(layer, upright)


def drawings(rng: Rng, side: int, height: float, wobble: float) -> np.ndarray:
    """Boxes, rings, arrows and underlines, as 8-bit ink. `wobble` is 0 for a printed figure."""
    layer = np.zeros((side, side), np.uint8)
    thickness = max(1, round(height * log_uniform(rng, 0.015, 0.07)))
    for _ in range(rng.integers(1, 3 + round(side / height / 2))):
        centre, kind = rng.random(2) * side, rng.random()
        size = height * np.array([log_uniform(rng, 1.2, 8), log_uniform(rng, 1.2, 4)])
        if kind < 0.25:
            corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * size / 2
        elif kind < 0.45:
            angles = np.linspace(0, rng.uniform(6.2, 6.6), 30) + rng.random() * 6
            corners = np.stack([np.cos(angles), np.sin(angles)], 1) * (size if kind < 0.35 else size[1]) / 2
        else:
            angle = rng.choice([0, 0, np.pi / 2, rng.random() * np.pi]) + wobble * rng.normal() * 0.03
            along = np.array([np.cos(angle), np.sin(angle)])
            corners = np.stack([-along, along]) * size[0] * rng.choice([-1, 1])
            if kind > 0.8:
                tip, back = corners[1], -corners[1] / size[0] * height * 0.3
                barb = back[::-1] * (0.6, -0.6)
                corners = np.array([corners[0], tip, tip + back + barb, tip, tip + back - barb])
        points = centre + corners
        steps = np.linspace(0, len(points) - 1, 12 * (len(points) - 1) + 1)
        points = np.stack([np.interp(steps, np.arange(len(points)), own) for own in points.T], 1)
        drift = np.sin(points[:, ::-1] / height * rng.uniform(0.5, 2) + rng.random(2) * 6)
        points += wobble * 0.04 * height * drift
        dashes = [points[n : n + 2] for n in range(0, len(points), 2)] if rng.random() < 0.2 else [points]
        for dash in dashes:
            _line(layer, dash + wobble * rng.normal(size=2) * 0.015 * height, thickness)
    return layer


def furniture(rng: Rng, side: int, height: float) -> np.ndarray:
    """Punched holes, a spiral binding, bullets, tick boxes, bar codes or dust, as 8-bit ink."""
    layer, kind = np.zeros((side, side), np.uint8), rng.integers(5)
    size = max(2, round(height * log_uniform(rng, 0.15, 0.7)))
    x, y = rng.integers(0, side, 2).tolist()
    for place in range(-side, side, round(size * rng.uniform(2.5, 8))):
        if kind == 0:
            cv2.circle(layer, (x, y + place), size, (255,), -1, cv2.LINE_AA)
        elif kind == 1:
            cv2.ellipse(layer, (x, y + place), (2 * size, size // 2), 10, 0, 300, (255,), 1 + size // 6, 16)
        elif kind == 2:
            cv2.rectangle(layer, (x, y + place, size, size), (255,), int(rng.choice([-1, 1, 2])))
        elif kind == 3:
            layer[y : y + 3 * size, x : x + 8 * size] = rng.integers(2, size=side)[x : x + 8 * size] * 255
        else:
            cv2.circle(
                layer, rng.integers(0, side, 2).tolist(), int(rng.integers(2)), (200,), -1, cv2.LINE_AA
            )
    return layer


def half_plane(rng: Rng, side: int, softness: float) -> np.ndarray:
    """(side, side, 1): 1 beyond a roughly straight edge, such as a sheet's or a shadow's."""
    angle = rng.integers(4) * np.pi / 2 + rng.normal() * (0.08 if softness < 2 else 1)
    places = np.arange(side, dtype=np.float32) - side / 2
    depth = (
        places * float(np.cos(angle))
        + places[:, None] * float(np.sin(angle))
        - rng.uniform(-0.2, 0.45) * side
    )
    rough = float(rng.choice([0, 0, 1.5, 4])) * clouds(rng, side, log_uniform(rng, 4, 15))
    return ((depth[..., None] + rough) / softness + 0.5).clip(0, 1)


def photographed(rng: Rng, picture: np.ndarray, height: float, faint: bool) -> np.ndarray:
    """RGB from 0 to 1, lit, blurred and compressed, in 8 bits. `faint` writing is spared the worst."""
    side, draw = len(picture), rng.random()
    if rng.random() < 0.4:
        picture = picture * (1 - rng.uniform(0.1, 0.55) * half_plane(rng, side, log_uniform(rng, 3, 200)))
    if rng.random() < 0.7:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, min(1.3, 0.4 + height / 50)))
    if rng.random() < 0.25:
        picture = picture + rng.uniform(0.3, 1.5) * (picture - cv2.GaussianBlur(picture, (0, 0), 1.5))
    if rng.random() < 0.7:
        noise = grain(rng, side)
        picture = picture + log_uniform(rng, 0.002, 0.008 if faint else 0.03) * (0.3 * noise + noise[..., :1])
    pixels = (picture * 255).clip(0, 255).astype(np.uint8)
    if draw < 0.25:
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        if draw < 0.035 and height > 28 and not faint:
            grey = np.asarray(Image.fromarray(grey).convert("1").convert("L"))
        pixels = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    if draw > 0.5:
        encoded = cv2.imencode(
            ".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65 if faint else 35, 96)))
        )
        pixels = np.asarray(cv2.imdecode(encoded[1], cv2.IMREAD_COLOR))
    return pixels
