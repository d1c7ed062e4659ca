"""Calibration files as ROS, Kalibr, OpenCV and the data sets write them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.base.errors import InputError, suggest
from gazeslam.formats.yaml_files import read_numbers, read_yaml
from gazeslam.recordings.cameras.calibration import LensCalibration
from gazeslam.recordings.settings import StatedSettings
from gazeslam.slam.base.geometry import Array

# Keys are compared in lower case, with nothing between their words.
_MATRIX = ("cameramatrix", "k", "intrinsicmatrix", "mtx", "m1", "k1")
_DISTORTION = (
    *("distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff", "distcoefs"),
    *("distortion", "dist", "d", "d1"),
)
_KITTI_CAMERA = re.compile(r"p[0-3]")


def stated_calibration(stated: StatedSettings, images: str = "") -> LensCalibration | None:
    """That of `camera.calibration`. `images`, a topic or a path, may tell a file's cameras apart."""
    camera = stated.alone.camera
    return (
        read_calibration(camera.calibration, camera.calibration_name, images) if camera.calibration else None
    )


def read_calibration(path: Path, name: str | None = None, images: str = "") -> LensCalibration:
    cameras = cameras_in(read_yaml(path))
    if not cameras:
        raise InputError(
            f"{path}: no camera's calibration in it; expected camera_matrix as in ROS and OpenCV, "
            "or cam0 with intrinsics as in Kalibr"
        )
    if name is None:
        own = [key for key, camera in cameras.items() if _is_for(images, key, camera)] or list(cameras)
        if len(own) > 1:
            choices = "".join(f"\n  --set camera.calibration_name={key}" for key in own)
            raise InputError(f"{path}: it has several cameras; choose one:{choices}")
        name = own[0]
    if name not in cameras:
        fix = suggest(name, cameras) if any(cameras) else "its one camera has no name"
        raise InputError(f"{path}: it has no camera {name!r}; {fix}")
    return _calibration(f"{path}, {name}" if name else str(path), cameras[name])


def cameras_in(document: Any) -> dict[str, dict[str, Any]]:
    """Each camera's entries, by its name. That of a file with one camera at its top is empty."""
    if not isinstance(document, dict):
        return {}
    if _is_camera(top := _folded(document)):
        return {"": top}
    projections = {
        key: {"p": value} for key, value in document.items() if _KITTI_CAMERA.fullmatch(key.lower())
    }
    tables = {key: _folded(value) for key, value in document.items() if isinstance(value, dict)}
    return projections | {key: table for key, table in tables.items() if _is_camera(table)}


def _folded(table: Mapping[str, Any]) -> dict[str, Any]:
    return {re.sub(r"[\W_]|^camera1?\.", "", key.lower()): value for key, value in table.items()}


def _is_camera(entries: Mapping[str, Any]) -> bool:
    return any(key in entries for key in ("intrinsics", "fx", *_MATRIX))


def _is_for(images: str, name: str, camera: Mapping[str, Any]) -> bool:
    parts = images.strip("/").split("/")
    topic = str(camera.get("rostopic", name)).strip("/").split("/")
    return name in parts or parts[: len(topic)] == topic


def _calibration(place: str, entries: Mapping[str, Any]) -> LensCalibration:
    def numbers(keys: tuple[str, ...], count: int | None = None) -> Array | None:
        key = next((key for key in keys if key in entries), None)
        return None if key is None else read_numbers(f"{place}: {key}", entries[key], count)

    sides = [numbers((f"image{side}", side), 1) for side in ("width", "height")]
    resolution = numbers(("resolution", "imagesize"), 2)
    if sides[0] is not None and sides[1] is not None:
        resolution = np.concatenate([sides[0], sides[1]])
    size = (int(resolution[0]), int(resolution[1])) if resolution is not None and resolution.all() else None
    kind = str(entries.get("cameramodel", entries.get("model", entries.get("type", "pinhole"))))
    is_fisheye = bool(re.search("fisheye|kannala|equi", kind.lower())) or entries.get("fisheyemodel") == "1"
    if not (is_fisheye or kind.lower().startswith(("pinhole", "perspective", "rectified"))):
        raise InputError(f"{place}: the camera model is {kind!r}; calibrate it as pinhole or equidistant")

    if "fx" in entries:  # a key for each number, as in ORB-SLAM
        terms = ("k1", "k2", "k3", "k4") if is_fisheye else ("k1", "k2", "p1", "p2", "k3")
        fx, fy, cx, cy, *distortion = (
            float(read_numbers(f"{place}: {key}", entries.get(key, "0" if key in terms else ""), 1)[0])
            for key in ("fx", "fy", "cx", "cy", *terms)
        )
        lens = {"distortion": tuple(distortion), "model": "fisheye" if is_fisheye else ""}
        return LensCalibration.from_intrinsics(place, size, fx, fy, cx, cy, **lens)

    coefficients = numbers(_DISTORTION)
    distortion = [] if coefficients is None else coefficients.tolist()
    unnamed = None if len(distortion) == 4 and "fisheyemodel" not in entries else ""
    model = entries.get("distortionmodel", "fisheye" if is_fisheye else unnamed)
    lens = {"distortion": tuple(distortion), "model": model and str(model)}
    if (intrinsics := numbers(("intrinsics",), 4)) is not None:
        # Kalibr and EuRoC give a resolution. OpenLORIS gives a width, and lists fx, cx, fy, cy.
        fx, fy, cx, cy = intrinsics[[0, 2, 1, 3] if {"width", "sensortype"} <= set(entries) else slice(4)]
        return LensCalibration.from_intrinsics(place, size, fx, fy, cx, cy, **lens)

    matrix, projection = numbers(_MATRIX, 9), numbers(("projectionmatrix", "p"), 12)
    if matrix is not None and matrix[6:8].any():
        raise InputError(f"{place}: the camera matrix must end in 0, 0, 1; is it transposed?")
    # Only beside a projection is R a rectification. OpenCV's stereo files have the other camera's pose there.
    rotation = None if projection is None else numbers(("rectificationmatrix", "r"), 9)
    return LensCalibration(
        place,
        size,
        np.zeros((3, 3)) if matrix is None else matrix.reshape(3, 3),
        tuple(distortion),
        model and str(model),
        np.zeros((3, 4)) if projection is None else projection.reshape(3, 4),
        np.eye(3) if rotation is None else rotation.reshape(3, 3),
    )
