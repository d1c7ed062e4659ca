"""A video of the frames with their movers painted and numbered."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np

from gazeslam.attention.motion.detector import Motion

_MASK_RGB = np.array([255, 40, 160], np.uint8)
_BOX_RGB = (255, 230, 0)


def draw_motion(image_rgb: np.ndarray, motion: Motion) -> np.ndarray:
    picture = image_rgb.copy()
    picture[motion.mask] = picture[motion.mask] // 2 + _MASK_RGB // 2
    weight_px = max(1, round(len(picture) / 300))
    for mover in motion.objects:
        left, top, right, bottom = mover.box
        cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), _BOX_RGB, weight_px)
        corner = (left + 2 * weight_px, top + 13 * weight_px)
        cv2.putText(
            picture, str(mover.track_id), corner, 0, 0.45 * weight_px, _BOX_RGB, weight_px, cv2.LINE_AA
        )
    return picture


@contextmanager
def overlay_video(path: Path) -> Iterator[Callable[[np.ndarray, Motion], None]]:
    """Yield a function that adds a frame. The file is opened by the first, which gives its size."""
    from gazeslam.drawing.live.screens import require_screens, video_file

    require_screens(video=True, show=False)
    with ExitStack() as stack:
        screen = None

        def show(image_rgb: np.ndarray, motion: Motion) -> None:
            nonlocal screen
            height, width = image_rgb.shape[:2]
            # H.264 needs even sides.
            picture = np.pad(
                draw_motion(image_rgb, motion), ((0, height % 2), (0, width % 2), (0, 0)), "edge"
            )
            screen = screen or stack.enter_context(video_file(path, (picture.shape[1], picture.shape[0])))
            screen(picture)

        yield show
