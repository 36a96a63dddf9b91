"""Lifts a word off its paper, at the page's own resolution."""

from __future__ import annotations

import cv2
import numpy as np

from inkshield.analysis.box import Box
from inkshield.analysis.finding import InkMaps
from inkshield.analysis.grouping import CERTAIN, SURE, Group
from inkshield.analysis.paper import paper_beneath
from inkshield.analysis.planes import read_planes
from inkshield.analysis.word import InkLayer, Word
from inkshield.documents.page import Page

HALO = 2.2  # working pixels around a stroke, where blur, sharpening and JPEG leave its outline
HALO_SHARE = 0.025  # and this many word heights more
ROOM = 0.22  # word heights around a word, from which its paper is judged and into which strokes may move
FAINTEST = 16  # levels of 255: a doubtful mark fainter than this is a stain
OVER_TEXTURE = 9  # times the ground's median deviation
MARK = 90  # of 255


def lift(page: Page, maps: InkMaps, labels: np.ndarray, group: Group) -> Word | None:
    """None if, at the page's resolution, it is nothing or only the ground's own texture."""
    scale, height = maps.scale, min(group.box[2:]) / maps.scale
    halo = HALO / scale + HALO_SHARE * height
    room = round(halo + ROOM * height + 2)
    box = Box(*(round(side / scale) for side in group.box)).grown(room, room).within(*page.size)
    if not box.area:
        return None
    source = Box(*(round(side * scale) for side in box)).grown(2, 2).within(*labels.shape[::-1])
    to_source = np.array([(scale, 0, 0), (0, scale, 0)])
    to_source[:, 2] = (np.array(box[:2]) + 0.5) * scale - 0.5 - source[:2]

    def enlarged(part: np.ndarray) -> np.ndarray:
        how = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        return cv2.warpAffine(part, to_source, box[2:], flags=how, borderMode=cv2.BORDER_REPLICATE)

    near = labels[source.window]
    mine, others = (
        enlarged(own.view(np.uint8) * np.uint8(255)) > 110
        for own in (near == group.label, (near > 0) & (near != group.label))
    )
    if not mine.any():
        return None
    to_mine, to_others = (
        cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L2, 3) for own in (mine, others)
    )
    to_any, chance = np.minimum(to_mine, to_others), enlarged(maps.ink[source.window])
    marks = enlarged(maps.marks[source.window]) > MARK
    beside_marks = cv2.dilate(marks.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    holes = (to_any <= halo) & ~(beside_marks & (to_any > 1.4 / scale))
    lifted = holes & (to_mine <= to_others)

    planes = read_planes(page, box)
    paper = paper_beneath(planes, holes, marks, max(9, round(0.7 * height)))[lifted]
    ink, ground = planes[lifted], np.median(paper[::3], 0)
    contrast = abs(ink - paper).sum(1) * mine[lifted]
    colour = ink[contrast >= np.percentile(contrast[mine[lifted]], 90)].mean(0)
    # Over a rule as dark as the ink, the colours tell nothing, and the finder's opinion counts.
    span, doubt = colour - paper, 0.05 * np.square(colour - ground).sum() + 1e-3
    shares = (((ink - paper) * span).sum(1) + doubt * chance[lifted] / 255) / (np.square(span).sum(1) + doubt)
    shares = shares.clip(0, 1) * (2.5 - to_mine[lifted] * scale).clip(0, 1)
    layer = InkLayer(
        box,
        np.packbits(lifted),
        np.rint(255 * shares).astype(np.uint8),
        np.rint(paper.clip(0, 255)).astype(np.uint8),
        colour,
        ground,
        np.argwhere(mine & (to_others < 1.5))[:, ::-1],
    )
    tight = Box(*cv2.boundingRect((mine & (layer.share() >= layer.shares.max() // 4)).view(np.uint8)))
    tight = tight._replace(x=tight.x + box.x, y=tight.y + box.y)
    if not tight.area:
        return None
    depth = abs(colour - ground).mean()
    is_texture = depth < OVER_TEXTURE * np.median(abs(planes - ground))
    if depth < FAINTEST and (group.confidence < SURE or is_texture):
        return None
    # At a picture's edge the finder can't see that a table's grain runs on.
    at_edge = tight.grown(2, 2).within(*page.size) != tight.grown(2, 2)
    if at_edge and group.confidence < CERTAIN and is_texture:
        return None
    return Word(tight, group.turns, layer, "protect" if group.confidence >= SURE else "unsure")
