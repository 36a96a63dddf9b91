"""A rectangle of pixels."""

from __future__ import annotations

from typing import NamedTuple


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def window(self) -> tuple[slice, slice]:
        """Indexes the part of the box that lies inside an image."""
        x, y, width, height = self
        return slice(max(0, y), max(0, y + height)), slice(max(0, x), max(0, x + width))

    def grown(self, across: int, down: int) -> Box:
        return Box(self.x - across, self.y - down, self.width + 2 * across, self.height + 2 * down)

    def joined(self, other: Box) -> Box:
        x, y = min(self.x, other.x), min(self.y, other.y)
        right = max(self.x + self.width, other.x + other.width)
        return Box(x, y, right - x, max(self.y + self.height, other.y + other.height) - y)

    def turned(self, turns: int, width: int, height: int) -> Box:
        """Where the box lies once its image, of this size, is given quarter turns anticlockwise."""
        if turns % 4 == 0:
            return self
        once = Box(self.y, width - self.x - self.width, self.height, self.width)
        return once.turned(turns - 1, height, width)

    def within(self, width: int, height: int) -> Box:
        return self.overlap(Box(0, 0, width, height))

    def overlap(self, other: Box) -> Box:
        """The part that both boxes hold. It has no width or no height if they are apart."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        return Box(x, y, max(0, right - x), max(0, min(self.y + self.height, other.y + other.height) - y))

    def inside(self, outer: Box) -> Box:
        """The same box, counted from another's corner."""
        return self._replace(x=self.x - outer.x, y=self.y - outer.y)

    @property
    def area(self) -> int:
        return self.width * self.height
