"""Images in and out. Inside the project an image is a uint8 array, RGB or grey."""

import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from gazeslam.base.errors import GazeslamError, InputError
from gazeslam.base.files import atomic_path

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".gif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm"})
MAX_MEGAPIXELS = 120
_BACKDROP = (128, 128, 128, 255)  # shows both black and white artwork


def read_image(path: Path | str) -> np.ndarray:
    """An image as a viewer shows it: upright, RGB, uint8, with transparent parts mid-grey."""
    too_large = f"{path}: the image has more than {MAX_MEGAPIXELS} megapixels; reduce it first"
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path) as image,
        ):
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise InputError(too_large)
            ImageOps.exif_transpose(image, in_place=True)
            return _rgb_pixels(image)
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: not an image, or a damaged one") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's decoders raise all three
        cause = getattr(error, "strerror", None) or f"damaged image: {error}"
        raise InputError(f"{path}: {cause}") from None


def _rgb_pixels(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey instead of scaling it
        return to_rgb(cv2.convertScaleAbs(np.asarray(image, np.float32), alpha=1 / 257))
    if image.mode == "F":
        values = np.nan_to_num(np.asarray(image))
        return to_rgb(cv2.convertScaleAbs(values, alpha=255 / max(float(values.max()), 1.0)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, _BACKDROP), image.convert("RGBA"))
    if image.mode in ("L", "RGB"):
        return to_rgb(np.array(image))
    return np.array(image.convert("RGB"))


def write_image(path: Path, image: np.ndarray) -> None:
    """Write an RGB or grey image in the format that the suffix names."""
    if not cv2.haveImageWriter(path.suffix):
        raise InputError(f"{path}: cannot write images of this type; use .png or .jpg")
    encoded, data = cv2.imencode(
        path.suffix, image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    )
    if not encoded:
        raise GazeslamError(f"{path}: cannot encode the image")
    with atomic_path(path) as scratch:
        scratch.write_bytes(data.tobytes())


def check_image(image: np.ndarray) -> None:
    """For arrays that come from a user's code."""
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)) or not image.size:
        raise InputError(f"an image must be uint8, RGB or grey; this is {image.dtype} {image.shape}")


def to_grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def to_rgb(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def natural_key(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts frame2 before frame10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def list_images(folder: Path) -> list[Path]:
    """The image files in a folder, in natural order. There is at least one."""
    try:
        paths = [
            path
            for path in folder.iterdir()
            if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and not path.is_dir()
        ]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    if not paths:
        raise InputError(f"{folder}: no images in this folder ({', '.join(sorted(IMAGE_SUFFIXES))})")
    return sorted(paths, key=lambda path: natural_key(path.name))


def iter_frames(
    source: Path | str, on_damaged: Callable[[InputError], None] | None = None
) -> Iterator[tuple[str, np.ndarray]]:
    """The file name and RGB image of each frame in an image file, a folder or a video.

    A video's frames are named `<stem>-000000.png` and so on. With `on_damaged`, an unreadable file
    in a folder is reported to it and passed over.
    """
    source = Path(source)
    if source.is_dir():
        for path in list_images(source):
            try:
                image = read_image(path)
            except InputError as error:
                if on_damaged is None:
                    raise
                on_damaged(error)
            else:
                yield path.name, image
    elif source.suffix.lower() in VIDEO_SUFFIXES and source.is_file():
        yield from _iter_video(source)
    else:
        yield source.name, read_image(source)


def _iter_video(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    capture = cv2.VideoCapture(str(path.resolve()))
    count = 0
    try:
        while (frame := capture.read()[1]) is not None:
            yield f"{path.stem}-{count:06d}.png", cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
            count += 1
    finally:
        capture.release()
    if count == 0:
        raise InputError(f"{path}: no frame of this video can be decoded")
