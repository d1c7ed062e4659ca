"""A ROS map, read by the rules of map_server."""

import logging
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import cv2
import numpy as np
import yaml
from PIL import Image
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from gazeslam.base.errors import InputError
from gazeslam.base.files import read_text
from gazeslam.sim.models.assets import Assets
from gazeslam.slam.base.geometry import Array

MAX_MAP_CELLS = 64_000_000
_MAX_YAML_BYTES = 100_000
_SAVED_UNKNOWN = 205  # the grey that every map saver gives an unknown cell


class Occupancy(NamedTuple):
    """Rasters [y, x] in the map's own frame. A cell that is neither free nor occupied is unknown."""

    free: Array
    occupied: Array
    cell_m: float
    origin: Array  # the pose (x, y, yaw) of the first cell's outer corner
    files: list[Path]


class _MapFile(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True)

    image: str = Field(min_length=1)
    resolution: float = Field(ge=0.002, le=1)
    origin: tuple[float, float, float]
    negate: bool = False
    occupied_thresh: float = Field(0.65, ge=0, le=1)
    free_thresh: float = Field(0.196, ge=0, le=1)
    mode: Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(lambda m: str(m).lower())] = "trinary"


def read_occupancy(path: Path) -> Occupancy:
    stated = _read_yaml(path)
    assets = Assets(path)  # a saver may have written the path that the image had on the robot
    picture = assets.find(stated.image, path) or assets.find(Path(stated.image.replace("\\", "/")).name, path)
    if picture is None or not picture.is_file():
        raise InputError(f"{path}: cannot find its image {stated.image}")
    shades, alpha = _read_image(picture)
    is_grey = shades == _SAVED_UNKNOWN
    if stated.mode == "raw":
        known, occupancy = shades <= 100, shades / np.float32(100)
    else:
        known = alpha == 255 if alpha is not None and stated.mode == "scale" else np.ones_like(is_grey)
        if alpha is not None and stated.mode == "trinary":
            shades = 0.75 * shades + 0.25 * alpha
        occupancy = (shades if stated.negate else 255 - shades) / np.float32(255)
    free, occupied = known & (occupancy < stated.free_thresh), known & (occupancy > stated.occupied_thresh)
    # ROS 2's saver writes a threshold by which its own unknown cells would be free floor.
    if (free & is_grey).any() and (free & ~is_grey).any() and stated.mode != "raw":
        message = "%s: by its free_thresh, grey %d would be free; it is taken as unknown, as the saver meant"
        logging.getLogger(__name__).warning(message, path.name, _SAVED_UNKNOWN)
        free &= ~is_grey
    return Occupancy(
        (free & ~occupied)[::-1], occupied[::-1], stated.resolution, np.array(stated.origin), [path, picture]
    )


def _read_yaml(path: Path) -> _MapFile:
    if path.suffix.lower() in (".pgm", ".png"):
        raise InputError(f"{path}: this is a map's image; name its YAML file, which has the resolution")
    if path.stat().st_size > _MAX_YAML_BYTES:
        raise InputError(f"{path}: a map's YAML file may have at most {_MAX_YAML_BYTES:,} bytes")
    text = read_text(path).replace("\t", " ").replace("\xa0", " ").removeprefix("%YAML:1.0")
    try:
        keys = yaml.load(text, yaml.BaseLoader)  # every value stays text, and no tag is obeyed
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(keys, dict):
        raise InputError(f"{path}: not a ROS map, which has the keys image, resolution and origin")
    keys = {str(key).lower(): value for key, value in keys.items()}
    if isinstance(origin := keys.get("origin"), list) and str(origin[-1:]).strip("[]'-.").lower() == "nan":
        origin[-1] = 0  # some savers write this yaw for a map that is not turned
    try:
        return _MapFile.model_validate(keys)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: not a ROS map: {first['loc'][0]}: {first['msg'].lower()}") from None


def _read_image(path: Path) -> tuple[Array, Array | None]:
    """The mean of its colours from 0 to 255, and its alpha if it has one."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_MAP_CELLS:
                raise Image.DecompressionBombError
            if image.mode.startswith("I"):
                return np.rint(np.asarray(image) / np.float32(257)), None
            if image.mode == "L":
                return np.asarray(image), None
            pixels, has_alpha = np.asarray(image.convert("RGBA")), image.has_transparency_data
    except Image.DecompressionBombError:
        raise InputError(f"{path}: a map may have at most {MAX_MAP_CELLS:,} cells") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: not a readable image: {error}") from None
    return cv2.transform(pixels, np.array([[1, 1, 1, 0]]) / 3), pixels[..., 3] if has_alpha else None
