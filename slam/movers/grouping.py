"""From the cells' votes to one box for each mover, and to a mask."""

from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.movers.network import CELL_PX, Cells

_LEAST_VOTE = 0.15
_SAME_MOVER_IOU, _RIVAL_IOU = 0.55, 0.35
_LEAST_COVER = 0.2
# Whatever the network makes of it, a patch this wide and on average this far from static is masked.
_BLATANT_LEVEL, _BLATANT_SIDE_PX = 185, 21


class MoverCandidate(NamedTuple):
    box_px: Array
    quality: float
    is_person: bool
    scale_px_per_m: float


def group_cells(cells: Cells, size: tuple[int, ...], least_quality: float) -> list[MoverCandidate]:
    """Take the best box, average it with those that agree, silence its rivals, and repeat."""
    voters = cells.quality > _LEAST_VOTE
    qualities, boxes = cells.quality[voters], np.clip(cells.boxes_px[voters], 0, size * 2)
    votes = np.column_stack([boxes, cells.personhood[voters], cells.scales_px_per_m[voters]])
    candidates = []
    while (best := float(qualities.max(initial=0))) >= least_quality:
        first = qualities.argmax()
        weights = qualities**2 * (box_ious(boxes[first], boxes) > _SAME_MOVER_IOU)
        if weights.any():
            mean = weights @ votes / weights.sum()
            candidates.append(MoverCandidate(mean[:4], best, bool(mean[4] > 0.5), float(mean[5])))
            qualities[box_ious(mean[:4], boxes) > _RIVAL_IOU] = 0
        qualities[first] = 0
    return candidates


def box_ious(box: Array, boxes: Array) -> Array:
    """Of one box with each of many (n, 4). Boxes are left, top, right, bottom."""
    common = np.maximum(np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2]), 0).prod(axis=1)
    union = (box[2:] - box[:2]).prod() + (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) - common
    return common / np.maximum(union, 1e-9)


def mover_mask(cells: Cells, evidence: Array) -> Array:
    """uint8, at the working size: 1 on movers."""
    height, width = evidence.shape[:2]
    covered = cv2.resize(cells.cover, None, fx=CELL_PX, fy=CELL_PX)[:height, :width] > _LEAST_COVER
    blatant = cv2.blur(evidence[..., 3], (_BLATANT_SIDE_PX,) * 2) > _BLATANT_LEVEL
    return covered | cv2.dilate(blatant.view(np.uint8), np.ones((_BLATANT_SIDE_PX // 2 + 1,) * 2))
