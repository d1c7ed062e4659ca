"""A ROS map, read by the rules of Nav2's map_server as of ROS 2 Jazzy."""

import logging
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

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
_HALF_PERCENT = 0.005
_SAVED_UNKNOWN = 205  # the grey that every map saver gives an unknown cell


class Occupancy(NamedTuple):
    """Rasters [y, x] in the map's own frame. A cell that is neither free nor occupied is unknown."""

    free: Array
    occupied: Array
    cell_m: float
    origin: Array  # the pose (x, y, yaw) of the first cell's outer corner
    files: list[Path]


class _MapFile(BaseModel):
    """The keys of a map's YAML file."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True)

    image: str = Field(min_length=1)
    resolution: float = Field(ge=0.002, le=1)
    origin: tuple[float, float, float]
    negate: bool = False
    occupied_thresh: float = Field(0.65, ge=0, le=1)
    free_thresh: float = Field(0.196, ge=0, le=1)
    mode: Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(lambda m: str(m).lower())] = "trinary"


def read_occupancy(path: Path) -> Occupancy:
    """Reads a map from its YAML file `path` and the image that this names."""
    stated = _read_yaml(path)
    assets = Assets(path)
    # A map saver may have written the image's path on the robot, so its bare name is tried too.
    picture = assets.find(stated.image, path) or assets.find(Path(stated.image.replace("\\", "/")).name, path)
    if picture is None or not picture.is_file():
        raise InputError(f"{path}: cannot find its image {stated.image}")
    shades, is_opaque = _read_image(picture)
    free, occupied = _classify(shades, is_opaque, stated)
    is_grey = shades == _SAVED_UNKNOWN
    # Older savers of ROS 2 write a threshold by which their own unknown cells would be free floor.
    if (free & is_grey).any() and (free & ~is_grey).any():
        message = "%s: by its free_thresh, grey %d would be free; it is taken as unknown, as the saver meant"
        logging.getLogger(__name__).warning(message, path.name, _SAVED_UNKNOWN)
        free &= ~is_grey
    return Occupancy(free[::-1], occupied[::-1], stated.resolution, np.array(stated.origin), [path, picture])


def _classify(shades: Array, is_opaque: Array, stated: _MapFile) -> tuple[Array, Array]:
    """The free cells and the occupied ones. Single precision decides a tie as it does in map_server."""
    if stated.mode == "raw":
        is_known = shades <= 100
        occupancy = shades / np.float32(100)
    else:
        is_known = is_opaque
        brightness = shades / np.float32(255)
        occupancy = brightness if stated.negate else 1 - brightness
    slack = 0.0
    if stated.mode == "scale":  # what lies between the thresholds is rounded to a percent, maybe to 0 or 100
        slack = _HALF_PERCENT * max(stated.occupied_thresh - stated.free_thresh, 0)
    free = is_known & (occupancy <= stated.free_thresh + slack)
    occupied = is_known & ~free & (occupancy >= stated.occupied_thresh - slack)
    return free, occupied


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


def _read_image(path: Path) -> tuple[Array, Array]:
    """The image's greys from 0 to 255, and where it is wholly opaque."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_MAP_CELLS:
                raise Image.DecompressionBombError
            if image.mode == "F" or image.mode.startswith("I"):  # Pillow would clip these, not scale them
                values = np.asarray(image)
                shades = np.rint(255 * values) if image.mode == "F" else values // 257
                return shades.clip(0, 255).astype(np.uint8), values != image.info.get("transparency", -1)
            if not image.has_transparency_data:
                return np.asarray(image.convert("L")), np.ones(image.size[::-1], bool)
            coloured = image.convert("RGBA")
            return np.asarray(coloured.convert("L")), np.asarray(coloured.getchannel("A")) == 255
    except Image.DecompressionBombError:
        raise InputError(f"{path}: a map may have at most {MAX_MAP_CELLS:,} cells") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: not a readable image: {error}") from None
