"""Pictures that show what attention did."""

from collections.abc import Sequence

import cv2
import numpy as np

from gazeslam.attention.attend import Region
from gazeslam.attention.search.target import Search

_WHITE, _BLACK, _FOUND = (255, 255, 255), (0, 0, 0), (60, 255, 90)


def draw_saliency(image: np.ndarray, levels: np.ndarray, regions: Sequence[Region]) -> np.ndarray:
    """The map as heat over the image, and the regions numbered in the order attended."""
    heat = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
    picture = cv2.addWeighted(image, 0.45, heat, 0.55, 0)
    for rank, region in enumerate(regions, 1):
        _draw_box(picture, region.box, str(rank))
    return picture


def draw_search(image: np.ndarray, search: Search) -> np.ndarray:
    """The attended places, numbered in turn, and the target's outline if it was recognised."""
    picture = image.copy()
    for rank, candidate in enumerate(search.candidates, 1):
        _draw_box(picture, candidate.box, str(rank))
    if search.recognition:
        _draw_outline(picture, search.recognition.outline_uv, "found", _FOUND)
    return picture


def _draw_box(picture: np.ndarray, box: Sequence[int], label: str) -> None:
    left, top, right, bottom = box
    _draw_outline(
        picture, np.array([[left, top], [right, top], [right, bottom], [left, bottom]]), label, _WHITE
    )


def _draw_outline(picture: np.ndarray, corners_uv: np.ndarray, label: str, colour: tuple[int, ...]) -> None:
    stroke_px = max(round(max(picture.shape[:2]) / 600), 1)
    corners = np.rint(corners_uv).astype(np.int32)
    left, top = np.maximum(corners.min(axis=0), 0).tolist()
    place = (left + 3 * stroke_px, top + 14 * stroke_px)
    for ink, width_px in ((_BLACK, stroke_px + 2), (colour, stroke_px)):
        cv2.polylines(picture, [corners], True, ink, width_px, cv2.LINE_AA)
    for ink, shift_px in ((_BLACK, stroke_px), (colour, 0)):
        origin = (place[0] + shift_px, place[1] + shift_px)
        cv2.putText(
            picture, label, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.45 * stroke_px, ink, stroke_px, cv2.LINE_AA
        )
