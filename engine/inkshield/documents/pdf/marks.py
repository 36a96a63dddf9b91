"""One thing that a PDF page paints, and the graphics state that it is painted in."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from pikepdf import Dictionary, Name, Stream

from inkshield.documents.pdf.geometry import matrix_of

INVISIBLE_TEXT, ROUND_CAP = 3, 1
_CURVE = np.array(
    [[(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3] for t in (0.25, 0.5, 0.75, 1)]
)


@dataclass(frozen=True)
class State:
    matrix: np.ndarray  # to the pixels of the drawn page
    width: float = 1
    cap: int = 0
    text_mode: int = 0
    leading: float = 0
    drawn_font: bool = False  # Type 3
    hidden: bool = False  # in a layer that may be off
    see_through: bool = False
    soft_mask: bool = False
    patterns: frozenset[str] = frozenset()  # which of "scn" and "SCN" chose one


@dataclass(eq=False)
class Mark:
    kind: str  # "path", "picture", "text" or "shading"
    places: list[int]  # of its instructions
    state: State
    lines: list[np.ndarray] = field(default_factory=list)  # (points, 2) in pixels
    operators: list[str] = field(default_factory=list)
    picture: Any = None  # a stream, or an inline image
    dropped: bool = False
    replacement: Stream | None = None

    @cached_property
    def corners(self) -> np.ndarray:
        """Of its bounds in pixels: the least (x, y), and the greatest."""
        points = np.concatenate(self.lines)
        return np.stack([points.min(0), points.max(0)])


def state_after(state: State, operator: str, operands: Any, named: Any) -> State:
    """The state once this instruction has run."""
    match operator:
        case "cm":
            return replace(state, matrix=matrix_of(operands) @ state.matrix)
        case "w":
            return replace(state, width=float(operands[0]))
        case "J":
            return replace(state, cap=int(operands[0]))
        case "Tr":
            return replace(state, text_mode=int(operands[0]))
        case "TL" | "TD":
            return replace(state, leading=float(operands[-1]) * (1 if operator == "TL" else -1))
        case "Tf":
            return replace(
                state, drawn_font=(named("/Font", operands[0]) or {}).get("/Subtype") == Name.Type3
            )
        case "scn" | "SCN" if isinstance(operands[-1], Name):
            return replace(state, patterns=state.patterns | {operator})
        case "scn" | "SCN" | "g" | "G" | "rg" | "RG" | "k" | "K" | "cs" | "CS" if state.patterns:
            return replace(state, patterns=state.patterns - {"scn" if operator.islower() else "SCN"})
        case "gs" if own := named("/ExtGState", operands[0]):
            blends = own.get("/BM", Name.Normal) not in (Name.Normal, Name.Compatible)
            return replace(
                state,
                width=float(own.get("/LW", state.width)),
                see_through=state.see_through or blends or float(own.get("/ca", 1)) < 1,
                soft_mask=isinstance(own.SMask, Dictionary) if "/SMask" in own else state.soft_mask,
            )
    return state


def next_line(line: np.ndarray, operator: str, operands: Any, leading: float) -> np.ndarray:
    """Follows the matrix of the start of a line of text."""
    match operator:
        case "BT":
            return np.eye(3)
        case "Tm":
            return matrix_of(operands)
        case "Td" | "TD":
            return matrix_of((1, 0, 0, 1, *operands)) @ line
        case "T*" | "'" | '"':
            return matrix_of((1, 0, 0, 1, 0, -leading)) @ line
    return line


def lines_of(steps: list[Any]) -> list[list[Any]]:
    """A path's parts as lists of points (x, y)."""
    lines: list[list[Any]] = []
    for step in steps:
        operator, numbers = str(step.operator), [float(number) for number in step.operands]
        points = list(zip(numbers[::2], numbers[1::2], strict=True))
        if operator == "re":
            x, y, width, height = numbers
            lines.append([(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)])
        elif operator == "m" or (points and not lines):
            lines.append(points)
        elif operator == "l":
            lines[-1] += points
        elif operator == "h" and lines:
            lines[-1].append(lines[-1][0])
        elif points:
            start = lines[-1][-1]
            controls = [start, *[start] * (operator == "v"), *points, *points[-1:] * (operator == "y")]
            lines[-1] += (_CURVE @ controls).tolist()
    return lines
