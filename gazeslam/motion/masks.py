"""Users' masks: as the truth of a clip, and as the example from which a target is learned."""

from pathlib import Path

import cv2
import numpy as np

from gazeslam.attention.images import read_image
from gazeslam.attention.motion.target.target import write_target
from gazeslam.base.destinations import choose_file, guarded, protect
from gazeslam.base.errors import InputError

_SMALLEST_TARGET_PX = 8


def read_mask(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """True where the image is brighter than its darkest level, allowing for JPEG's ringing."""
    levels = read_image(path).max(axis=2)
    if levels.shape != shape[:2]:
        sizes = ["x".join(map(str, size[1::-1])) for size in (levels.shape, shape)]
        raise InputError(f"{path}: the mask is {sizes[0]}, but its image is {sizes[1]}")
    darkest, brightest = int(levels.min()), int(levels.max())
    return levels > (darkest + (brightest - darkest) // 4 if darkest < brightest else 0)


def mask_iou(first: np.ndarray, second: np.ndarray) -> float:
    """Two empty masks agree fully."""
    union = np.count_nonzero(first | second)
    return np.count_nonzero(first & second) / union if union else 1.0


@guarded("contour")
def learn_contour(
    image: Path | str, mask: Path | str, out: Path | str | None = None, *, overwrite: bool = False
) -> Path:
    """Learn an object's contour and colours from one image and its mask. Returns the target's file."""
    image_rgb = read_image(image)
    inside = read_mask(Path(mask), image_rgb.shape)
    rim = np.concatenate([inside[0], inside[-1], inside[:, 0], inside[:, -1]])
    if rim.mean() > 0.75:
        raise InputError(f"{mask}: the mask's border is white; paint the object white and the rest black")
    outlines, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if max(map(cv2.contourArea, outlines), default=0) < _SMALLEST_TARGET_PX**2:
        raise InputError(
            f"{mask}: no white object of at least {_SMALLEST_TARGET_PX}x{_SMALLEST_TARGET_PX} px"
        )
    protect(image, mask)
    path = choose_file(out, Path(f"{Path(image).stem}.json"), overwrite)
    write_target(path, image_rgb, inside)
    return path
