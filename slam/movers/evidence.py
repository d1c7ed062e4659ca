"""Pixels that no static surface explains.

The camera's motion is known, so a static point can only have come from one short line in the previous
frame, on which its depth decides the place. Every depth is tried, from the floor or infinity to the
nearest that a surface can be, so the parallax of near furniture is not taken for motion.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.maps.pyramid import working_image
from gazeslam.attention.motion.warping import colour_difference
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array, invert

_WORKING_AREA_PX = 160 * 120
_NEAREST_M = 0.45
_STEP_PX = 1.3
_MOST_PLANES = 16  # a plane's number shares 16 bits with its error
_WINDOW = (3, 3)
_NOISE_LEVELS = 2.0
_EDGE_TOLERANCE = 0.12  # of the local contrast: misalignment and blur are errors in proportion to it
_GAIN_SAMPLES = np.s_[2::6, 2::6]


class Shot(NamedTuple):
    """A frame at the working size."""

    image_rgb: Array
    smooth_rgb: Array
    camera_matrix: Array
    world_from_camera: Array

    @classmethod
    def take(cls, image: Array, camera: Camera, world_from_camera: Array) -> "Shot":
        small = working_image(image, _WORKING_AREA_PX)
        across, down = small.shape[1] / camera.width, small.shape[0] / camera.height
        shrink = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        return cls(small, cv2.GaussianBlur(small, (3, 3), 0), shrink @ camera.matrix, world_from_camera)


def motion_evidence(now: Shot, before: Shot) -> Array:
    """Five uint8 channels: red, green, blue, the error that no depth removes, and the best depth's nearness.

    The error is 128 where it equals what noise and edges account for, and nears 255 far above that.
    """
    errors, nearness = _sweep_depths(now, before)
    window = np.ones(_WINDOW)
    contrast = colour_difference(cv2.dilate(now.smooth_rgb, window), cv2.erode(now.smooth_rgb, window))
    tolerance = _NOISE_LEVELS + _EDGE_TOLERANCE * contrast.astype(np.float32)
    unexplained = cv2.convertScaleAbs(errors / (errors + tolerance), alpha=255)
    return cv2.merge([now.image_rgb, unexplained, nearness])


def _sweep_depths(now: Shot, before: Shot) -> tuple[Array, Array]:
    """Each pixel's least error over planes that face the camera, in grey levels, and that plane."""
    before_from_now = invert(before.world_from_camera) @ now.world_from_camera
    matrix, image = now.camera_matrix, now.smooth_rgb
    at_infinity = matrix @ before_from_now[:3, :3] @ np.linalg.inv(matrix)
    per_inverse_depth = np.outer(matrix @ before_from_now[:3, 3], (0, 0, 1))
    widest_px = matrix[0, 0] * math.hypot(*before_from_now[:3, 3]) / _NEAREST_M
    planes = min(round(widest_px / _STEP_PX) + 1, _MOST_PLANES)
    inverse_depths = np.linspace(0, 1 / _NEAREST_M, planes)
    ratio = _exposure_ratio(image, _warp(before.smooth_rgb, at_infinity, np.zeros_like(image)))
    previous = cv2.convertScaleAbs(before.smooth_rgb, alpha=ratio)

    least = np.full(image.shape[:2], 2**16 - 1, np.uint16)
    for plane, rows in enumerate(_rows_above_floor(now, inverse_depths)):
        if rows:
            # What the previous frame did not see stays a copy of this one, and so counts as explained.
            warped = _warp(
                previous, at_infinity + inverse_depths[plane] * per_inverse_depth, image[:rows].copy()
            )
            sums = cv2.boxFilter(
                colour_difference(image[:rows], warped), cv2.CV_16U, _WINDOW, normalize=False
            )
            np.minimum(least[:rows], sums * _MOST_PLANES + plane, out=least[:rows])
    errors = (least // _MOST_PLANES).astype(np.float32) / math.prod(_WINDOW)
    return errors, cv2.convertScaleAbs(least & (_MOST_PLANES - 1), alpha=255 / max(planes - 1, 1))


def _warp(image: Array, image_from_result: Array, result: Array) -> Array:
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, result.shape[1::-1]
    return cv2.warpPerspective(image, image_from_result, size, result, flags, cv2.BORDER_TRANSPARENT)


def _exposure_ratio(image: Array, previous: Array) -> float:
    now, before = image[_GAIN_SAMPLES].sum(axis=2), previous[_GAIN_SAMPLES].sum(axis=2)
    lit = before > 60
    return float(np.median(now[lit] / before[lit])) if lit.any() else 1.0


def _rows_above_floor(shot: Shot, inverse_depths: Array) -> list[int]:
    """For each plane, the number of image rows in which the next nearer one is not under the floor."""
    height, width = shot.image_rgb.shape[:2]
    up, eye_height_m = shot.world_from_camera[2, :3], shot.world_from_camera[2, 3]
    if eye_height_m < 0.05:  # the mount's height is not known
        return [height] * len(inverse_depths)
    per_u, per_v, offset = -up @ np.linalg.inv(shot.camera_matrix) / eye_height_m
    floor_inverse_depths = min(per_u * width, 0) + per_v * np.arange(height) + offset
    return [*np.searchsorted(floor_inverse_depths, inverse_depths[1:]).tolist(), height]
