"""The pixels that the estimator must not use."""

import numpy as np

from gazeslam.attention.images import read_image, to_grey
from gazeslam.base.errors import InputError
from gazeslam.recordings.settings import RecordedCamera
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.lens import Undistorter

_MOST_HIDDEN = 0.9


def hidden_pixels(camera: RecordedCamera) -> Array | None:
    """Of the undistorted picture: what lies outside the lens, and what is black in `camera.mask`."""
    lens = Undistorter(camera)
    if camera.mask is None:
        return lens.hidden
    grey = to_grey(read_image(camera.mask))
    is_black = grey < (1 if grey.max() == 1 else 128)  # a program may have saved 0 and 1
    if is_black.mean() > _MOST_HIDDEN:
        raise InputError(
            f"{camera.mask}: this mask hides {is_black.mean():.0%} of the image; "
            "paint the robot black and all else white"
        )
    painted = lens.undistort(np.where(is_black, 255, 0).astype(np.uint8), camera.mask)
    hidden = painted > 0
    if lens.hidden is not None:
        hidden |= lens.hidden
    hidden.flags.writeable = False
    return hidden
