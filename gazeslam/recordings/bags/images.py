"""Image and CameraInfo messages, by the encoding and the model that they declare."""

from typing import Any

import cv2
import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.recordings.bags.access import Message
from gazeslam.slam.base.geometry import Array

# Each encoding's channels and its conversion to RGB. OpenCV names a Bayer pattern by its second row.
_ENCODINGS = {
    **dict.fromkeys(("mono8", "8uc1", "mono16"), (1, None)),
    **dict.fromkeys(("rgb8", "rgb16"), (3, None)),
    **dict.fromkeys(("bgr8", "8uc3", "bgr16"), (3, cv2.COLOR_BGR2RGB)),
    **dict.fromkeys(("rgba8", "rgba16"), (4, cv2.COLOR_RGBA2RGB)),
    **dict.fromkeys(("bgra8", "8uc4", "bgra16"), (4, cv2.COLOR_BGRA2RGB)),
    **dict.fromkeys(("yuv422", "uyvy"), (2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, cv2.COLOR_YUV2RGB_YUY2)),
    **dict.fromkeys(("bayer_rggb8", "bayer_rggb16"), (1, cv2.COLOR_BayerBG2RGB)),
    **dict.fromkeys(("bayer_bggr8", "bayer_bggr16"), (1, cv2.COLOR_BayerRG2RGB)),
    **dict.fromkeys(("bayer_gbrg8", "bayer_gbrg16"), (1, cv2.COLOR_BayerGR2RGB)),
    **dict.fromkeys(("bayer_grbg8", "bayer_grbg16"), (1, cv2.COLOR_BayerGB2RGB)),
}
_LENS_MODELS = {
    **dict.fromkeys(("", "plumb_bob", "rational_polynomial", "radtan"), "radial-tangential"),
    **dict.fromkeys(("equidistant", "fisheye"), "fisheye"),
}


def _encoding(message: Message) -> str:
    return (message.format if hasattr(message, "format") else message.encoding).lower()


def is_depth(topic: str, message: Message) -> bool:
    encoding = _encoding(message)
    return encoding.startswith(("16uc1", "32fc1")) or (encoding.startswith("mono16") and "depth" in topic)


def decode(message: Message, place: str) -> Array:
    """An RGB or grey uint8 image."""
    return _decode_compressed(message, place) if hasattr(message, "format") else _decode_raw(message, place)


def _decode_raw(message: Message, place: str) -> Array:
    encoding = _encoding(message)
    if encoding not in _ENCODINGS:
        raise InputError(
            f"{place}: the encoding is {message.encoding!r}; use one of: {', '.join(_ENCODINGS)}"
        )
    channels, conversion = _ENCODINGS[encoding]
    depth = 2 if encoding.endswith("16") else 1
    height, width, step = message.height, message.width, message.step
    if not 0 < width * channels * depth <= step or not 0 < height * step == len(message.data):
        raise InputError(f"{place}: {len(message.data)} bytes are not a {width}x{height} {encoding} image")
    rows = message.data.reshape(height, step)[:, : width * channels * depth]
    high_bytes = rows[:, 0 if message.is_bigendian else depth - 1 :: depth]
    image = np.array(high_bytes.reshape((height, width, channels)[: 2 + (channels > 1)]))
    return image if conversion is None else cv2.cvtColor(image, conversion)


def _decode_compressed(message: Message, place: str) -> Array:
    """The format is `jpeg`, or as in `rgb8; jpeg compressed bgr8`: the camera's, then the coder's."""
    image = cv2.imdecode(message.data, cv2.IMREAD_ANYCOLOR) if len(message.data) else None
    if image is None:
        raise InputError(f"{place}: a {message.format!r} image cannot be decoded; use JPEG or PNG")
    source, _, coded = _encoding(message).partition(";")
    if image.ndim == 2:
        is_mosaic = source.startswith("bayer") and source in _ENCODINGS
        return cv2.cvtColor(image, _ENCODINGS[source][1]) if is_mosaic else image
    return image if "compressed rgb" in coded else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def calibration(info: Message, rectified: bool, size: tuple[int, int], place: str) -> dict[str, Any]:
    """The keys of `[camera]` for images of this size."""
    distortion, matrix, projection = (  # ROS 1 has these names in capitals
        getattr(info, name if hasattr(info, name) else name.upper()).tolist() for name in "dkp"
    )
    if not matrix[0]:
        raise InputError(f"{place}: the camera is not calibrated (K is zero); set camera.fx, fy, cx and cy")
    rectified = rectified and bool(projection[0])
    fx, cx, fy, cy = (projection[i] for i in (0, 2, 5, 6)) if rectified else (matrix[i] for i in (0, 2, 4, 5))
    bin_x, bin_y, roi = max(info.binning_x, 1), max(info.binning_y, 1), info.roi
    width, height = (roi.width or info.width) // bin_x, (roi.height or info.height) // bin_y
    if (width, height) != size:
        raise InputError(
            f"{place}: the calibration is for {width}x{height} images, but they are {size[0]}x{size[1]}; "
            "set camera.fx, fy, cx, cy and distortion for their size"
        )
    camera = {
        "fx": fx / bin_x,
        "fy": fy / bin_y,
        "cx": (cx - roi.x_offset - (bin_x - 1) / 2) / bin_x,
        "cy": (cy - roi.y_offset - (bin_y - 1) / 2) / bin_y,
    }
    if rectified or not distortion:
        return camera
    if info.distortion_model not in _LENS_MODELS:
        known = ", ".join(filter(None, _LENS_MODELS))
        raise InputError(f"{place}: the distortion model is {info.distortion_model!r}, not one of: {known}")
    model = _LENS_MODELS[info.distortion_model]
    return camera | {
        "distortion": distortion[:4] if model == "fisheye" else distortion,
        "distortion_model": model,
    }
