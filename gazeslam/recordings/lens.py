"""Lens distortion, removed where an image enters, so that all else sees a pinhole camera."""

import cv2
import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.recordings.settings import RecordedCamera
from gazeslam.slam.base.geometry import Array


class Undistorter:
    def __init__(self, camera: RecordedCamera) -> None:
        self._size = (camera.width, camera.height)
        self._maps = None
        fisheye = camera.distortion_model == "fisheye"
        if fisheye or any(camera.distortion):
            build = cv2.fisheye.initUndistortRectifyMap if fisheye else cv2.initUndistortRectifyMap
            coefficients = np.array(camera.distortion)
            self._maps = build(
                camera.matrix, coefficients, np.eye(3), camera.matrix, self._size, cv2.CV_32FC1
            )

    def undistort(self, image: Array, place: object) -> Array:
        """The image of a pinhole camera with the same size and intrinsics. `place` names it in an error."""
        if image.shape[1::-1] != self._size:
            raise InputError(
                f"{place}: the image is {image.shape[1]}x{image.shape[0]}, but camera.width and height "
                f"say {self._size[0]}x{self._size[1]}; the calibration must be for the images' own size"
            )
        if self._maps is None:
            return image
        # A black border would be the strongest edge in view, and one that moves with the robot.
        return cv2.remap(image, *self._maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
