"""Image messages, by the encoding that they declare."""

import re

import cv2
import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.recordings.bags.access import Message
from gazeslam.slam.base.geometry import Array

# Each encoding's channels and its conversion to RGB. OpenCV names a Bayer pattern by its second row.
_ENCODINGS = {
    **dict.fromkeys(("mono8", "8uc1", "mono16", "16uc1", "32fc1"), (1, None)),
    **dict.fromkeys(("rgb8", "rgb16"), (3, None)),
    **dict.fromkeys(("bgr8", "8uc3", "bgr16", "16uc3"), (3, cv2.COLOR_BGR2RGB)),
    **dict.fromkeys(("rgba8", "rgba16"), (4, cv2.COLOR_RGBA2RGB)),
    **dict.fromkeys(("bgra8", "8uc4", "bgra16"), (4, cv2.COLOR_BGRA2RGB)),
    **dict.fromkeys(("yuv422", "uyvy"), (2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv", "yuy2"), (2, cv2.COLOR_YUV2RGB_YUY2)),
    **dict.fromkeys(("bayer_rggb8", "bayer_rggb16"), (1, cv2.COLOR_BayerBG2RGB)),
    **dict.fromkeys(("bayer_bggr8", "bayer_bggr16"), (1, cv2.COLOR_BayerRG2RGB)),
    **dict.fromkeys(("bayer_gbrg8", "bayer_gbrg16"), (1, cv2.COLOR_BayerGR2RGB)),
    **dict.fromkeys(("bayer_grbg8", "bayer_grbg16"), (1, cv2.COLOR_BayerGB2RGB)),
}
# A plane of brightness, then one of two interleaved colours: how many bytes a pixel takes in all.
_PLANAR = {"nv12": 1.5, "nv21": 1.5, "nv24": 3}


def encoding_of(message: Message) -> str:
    return (message.format if hasattr(message, "format") else message.encoding).lower()


def is_depth(topic: str, message: Message) -> bool | None:
    """None for one deep channel that could as well be a camera's."""
    encoding = encoding_of(message)
    is_deep = encoding.startswith(("16uc1", "32fc1", "mono16"))
    if "compresseddepth" in encoding or (is_deep and re.search("depth|disparity|range", topic.lower())):
        return True
    return None if is_deep and not encoding.startswith("mono16") else False


def decode(message: Message, place: str) -> Array:
    """An RGB or grey image, as deep as the message's."""
    return _decode_compressed(message, place) if hasattr(message, "format") else _decode_raw(message, place)


def _decode_raw(message: Message, place: str) -> Array:
    encoding, height, width, step = encoding_of(message), message.height, message.width, message.step
    wrong_size = InputError(f"{place}: {len(message.data)} bytes are not a {width}x{height} {encoding} image")
    if encoding in _PLANAR:
        # Drivers disagree on what `step` means here, so the length decides.
        stride, rest = divmod(len(message.data), max(height, 1) * _PLANAR[encoding])
        if rest or not 0 < width <= stride or width % 2 or height % 2:
            raise wrong_size
        return _decode_planes(message.data.reshape(-1, int(stride)), encoding, width, height)
    if encoding not in _ENCODINGS:
        known = ", ".join([*_ENCODINGS, *_PLANAR])
        raise InputError(f"{place}: the encoding is {message.encoding!r}; use one of: {known}")
    channels, conversion = _ENCODINGS[encoding]
    kind = np.dtype("f4" if encoding == "32fc1" else "u2" if "16" in encoding else "u1")
    if not 0 < width * channels * kind.itemsize <= step or not 0 < height * step == len(message.data):
        raise wrong_size
    rows = np.ascontiguousarray(message.data.reshape(height, step)[:, : width * channels * kind.itemsize])
    values = rows.view(kind.newbyteorder(">" if message.is_bigendian else "<")).astype(kind)
    image = values.reshape((height, width, channels)[: 2 + (channels > 1)])
    return image if conversion is None else cv2.cvtColor(image, conversion)


def _decode_planes(rows: Array, encoding: str, width: int, height: int) -> Array:
    if encoding == "nv24":
        colours = rows[height:].reshape(height, -1, 2)[:, :width:2].reshape(height, width)
        return cv2.cvtColor(np.dstack([rows[:height, :width], colours]), cv2.COLOR_YUV2RGB_YUY2)
    conversion = cv2.COLOR_YUV2RGB_NV12 if encoding == "nv12" else cv2.COLOR_YUV2RGB_NV21
    return cv2.cvtColor(np.ascontiguousarray(rows[:, :width]), conversion)


def _decode_compressed(message: Message, place: str) -> Array:
    """The format is `jpeg`, or as in `rgb8; jpeg compressed bgr8`: the camera's, then the coder's."""
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    image = cv2.imdecode(message.data, flags) if len(message.data) else None
    if image is None:
        raise InputError(f"{place}: a {message.format!r} image cannot be decoded; use JPEG or PNG")
    source, _, coded = encoding_of(message).partition(";")
    if image.ndim == 2:
        is_mosaic = source.startswith("bayer") and source in _ENCODINGS and "mono" not in coded
        return cv2.cvtColor(image, _ENCODINGS[source][1]) if is_mosaic else image
    return image if "compressed rgb" in coded else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
