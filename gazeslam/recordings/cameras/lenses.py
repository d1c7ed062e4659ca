"""Reads a lens from one camera's entries in a calibration file.

An entry that is not understood, but may describe the lens, is reported as a fault and never skipped.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.yaml_files import read_numbers
from gazeslam.recordings.cameras.calibration import (
    CALIBRATE_AGAIN,
    COUNTS,
    FISHEYE,
    MODELS,
    RADIAL,
    LensCalibration,
    folded,
)
from gazeslam.recordings.cameras.entries import DISTORTION_KEYS, FISHEYE_FLAG, MATRIX_KEYS, MODEL_KEY, Entry
from gazeslam.slam.base.geometry import Array

_RADIAL_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4", "taux", "tauy")
_FISHEYE_TERMS = ("k1", "k2", "k3", "k4")
# camodocal calls a fisheye's terms k2 to k5. Its k1 multiplies the angle itself, is 1, and is not written.
_CAMODOCAL_TERMS = ("k2", "k3", "k4", "k5")
_PINHOLE_KEYS = ("fx", "fy", "cx", "cy")
_CAMODOCAL_KEYS = ("mu", "mv", "u0", "v0")
# Names of a model that do not say which kind of distortion it has.
_UNSPECIFIC_MODELS = (
    "",
    "none",
    "pinhole",
    "pinholenone",
    "perspective",
    "rectified",
    "camera",
    "mono",
    "stereo",
)
_FLAGS = {**dict.fromkeys(("1", "true", "yes"), FISHEYE), **dict.fromkeys(("0", "false", "no"), RADIAL)}
_MOST_SKEW_PX = 1.0

# Keys that look like a parameter of a lens.
_LENS_KEY = re.compile(
    r"distor|^dist(?!ance)|coef|radial|tangential|prism|poly|fisheye|omni|mirror|affine|barrel|skew"
    r"|(?<!re)projection|^([dkps]\d|kc|kappa\d?|tau.|xi|alpha|beta|lambda|omega|gamma\d)$"
)
# These tell how a calibration was made, how good it is, or what was derived from it.
_REPORT_KEY = re.compile(r"std|sigma|err|covar|uncertain|flag|fix|undist")
# A short list of numbers under such a name is not mistaken for a distortion.
_POSE_OR_SIZE_NAME = re.compile(
    r"size|resolution|shape|roi|board|pattern|grid|rot|trans|pos|quat|orient|rpy|xyz|vec|extrinsic|offset"
    r"|err|rms|baseline|imu|acc|gyr|overlap|colou?r|range|fov|focal|cent|principal"
    r"|(^|\.)(tr|t[lr]+|[qrt]\d*)(_|$)"
)
_DEEPEST_TABLE = 4


def lens_calibration(place: str, entries: list[Entry]) -> LensCalibration:
    """The lens that the entries describe. `place` names the file and the camera in errors."""
    return _Reader(place, entries).calibration()


class _Reader:
    """Removes each entry that it reads, so that those left over can be checked for unknown lens terms."""

    def __init__(self, place: str, entries: list[Entry]) -> None:
        self._place = place
        self._keys = {entry.key for entry in entries}
        self._unread = list(entries)
        # Faults of the distortion are returned, not raised, since `camera.distortion` may replace it.
        self._faults: list[str] = []

    def calibration(self) -> LensCalibration:
        """Reads the lens. Call it only once, since it uses the entries up."""
        model = self._model()
        size = self._size()
        matrix = self._matrix(size)
        projection, rotation = self._rectification()
        distortion, distortion_model = self._distortion(model)
        for entry in _possible_lens_entries(self._unread, lacks_distortion=not distortion):
            self._faults.append(
                f"{entry.name} may describe the lens, and is not understood; if it holds OpenCV's distortion "
                f"(k1, k2, p1, p2, k3, ...), write it as distortion_coefficients, or else {CALIBRATE_AGAIN}"
            )
        lens = LensCalibration(self._place, size, matrix, distortion, distortion_model, projection, rotation)
        return replace(lens, distortion_fault=self._faults[0]) if self._faults else lens

    def _take(self, *keys: str) -> list[Entry]:
        """Removes and returns the unread entries with these keys, in the keys' order."""
        taken = [entry for key in keys for entry in self._unread if entry.key == key]
        self._unread = [entry for entry in self._unread if entry.key not in keys]
        return taken

    def _read(self, entry: Entry, count: int | None = None) -> Array:
        return read_numbers(f"{self._place}: {entry.name}", entry.value, count)

    def _numbers(self, keys: tuple[str, ...], count: int) -> Array | None:
        taken = self._take(*keys)
        return self._read(taken[0], count) if taken else None

    def _number(self, *keys: str) -> float | None:
        numbers = self._numbers(keys, 1)
        return None if numbers is None else float(numbers[0])

    def _model(self) -> str:
        """The lens model that the file names, or "". An unknown `distortion_model` is returned as it is."""
        named: dict[str, Entry] = {}
        is_camodocal = "modeltype" in self._keys
        for entry in [entry for entry in self._unread if isinstance(entry.value, str)]:
            if FISHEYE_FLAG.fullmatch(entry.key) and (model := _FLAGS.get(folded(entry.value))):
                if not is_camodocal:  # in VINS, the flag only asks for a round mask
                    named[model] = entry
            elif not MODEL_KEY.fullmatch(entry.key):
                continue
            elif model := self._model_named(entry):
                named[model] = entry
            self._unread.remove(entry)
        if FISHEYE in named and RADIAL in named:
            first, second = (f"{entry.name} is {entry.value!r}" for entry in (named[FISHEYE], named[RADIAL]))
            raise InputError(f"{self._place}: {first}, but {second}; make both name the calibrated model")
        return next((model for model in named if model not in COUNTS), next(iter(named), ""))

    def _model_named(self, entry: Entry) -> str:
        name = folded(entry.value)
        if name in MODELS or name in _UNSPECIFIC_MODELS:
            return MODELS.get(name, "")
        if entry.key == "distortionmodel":
            return str(entry.value)
        if entry.key in ("model", "type", "lens") and "cameramodel" in self._keys and "." not in entry.name:
            return ""  # beside camera_model, this key is the name of the hardware
        raise InputError(
            f"{self._place}: {entry.name} is {entry.value!r}, which is not supported; {CALIBRATE_AGAIN}"
        )

    def _size(self) -> tuple[int, int] | None:
        is_stella = "setup" in self._keys  # elsewhere, cols and rows may be a chessboard's
        width = self._number("cols") if is_stella else self._number("imagewidth", "width")
        height = self._number("rows") if is_stella else self._number("imageheight", "height")
        sides = self._numbers(("resolution", "imagesize", "cameraresolution"), 2)
        if sides is not None and (width is None or height is None):
            width, height = sides.tolist()
        return (int(width), int(height)) if width and height else None

    def _matrix(self, size: tuple[int, int] | None) -> Array:
        """K, or zeros where there is only a projection."""
        matrix = self._numbers(MATRIX_KEYS, 9)
        matrix = np.zeros((3, 3)) if matrix is None else matrix.reshape(3, 3)
        if matrix[2, :2].any():
            raise InputError(f"{self._place}: the camera matrix must end in 0, 0, 1; is it transposed?")
        skew = self._number("skew") or matrix[0, 1]
        if (intrinsics := self._intrinsics()) is not None:
            fx, fy, cx, cy = intrinsics
            matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        half_height_px = size[1] / 2 if size else matrix[1, 2]
        if matrix[1, 1] > 0 and (shift_px := abs(skew) * half_height_px / matrix[1, 1]) > _MOST_SKEW_PX:
            raise InputError(
                f"{self._place}: the camera matrix has a skew of {skew:g}, which moves the picture's edge by "
                f"{shift_px:.1f} px and is not supported; calibrate the camera again with the skew fixed at 0"
            )
        return matrix

    def _intrinsics(self) -> list[float] | None:
        """fx, fy, cx and cy, where they are not written as a matrix."""
        for keys in (_PINHOLE_KEYS, _CAMODOCAL_KEYS):
            if keys[0] in self._keys:
                if missing := [key for key in keys if key not in self._keys]:
                    raise InputError(f"{self._place}: it has {keys[0]}, but no {missing[0]}")
                return [self._number(key) or 0.0 for key in keys]
        if (intrinsics := self._numbers(("intrinsics",), 4)) is not None:
            # Kalibr and EuRoC give a resolution. OpenLORIS gives a width, and lists fx, cx, fy, cy.
            is_openloris = {"width", "sensortype"} <= self._keys
            return list(intrinsics[[0, 2, 1, 3]] if is_openloris else intrinsics)
        if "gamma1" in self._keys:
            raise InputError(f"{self._place}: gamma1 is of an omnidirectional model; {CALIBRATE_AGAIN}")
        return None

    def _rectification(self) -> tuple[Array, Array]:
        """The rectified camera's projection matrix P, or zeros, and its rotation R."""
        taken = self._take("projectionmatrix", "p", "projection")
        if not taken:  # R is left alone: in OpenCV's stereo files it is the other camera's rotation
            return np.zeros((3, 4)), np.eye(3)
        projection = self._read(taken[0], 12).reshape(3, 4)
        if taken[0].name[-1].isdigit() and not self._keys.isdisjoint(MATRIX_KEYS):
            projection[:, 3] = 0  # OpenCV's baseline is in the unit of the chessboard, which it does not name
            return projection, np.eye(3)
        rotation = self._numbers(("rectificationmatrix", "r"), 9)
        return projection, np.eye(3) if rotation is None else rotation.reshape(3, 3)

    def _distortion(self, model: str) -> tuple[tuple[float, ...], str | None]:
        """The coefficients in OpenCV's order, and their model: None if it may be a fisheye or not."""
        found = {entry.name: self._read(entry).tolist() for entry in self._take(*DISTORTION_KEYS)}
        is_listed = bool(found)
        found |= self._named_terms(model)
        if not found:
            return (), model
        name, coefficients = max(found.items(), key=lambda item: np.count_nonzero(item[1]))
        needed = np.trim_zeros(coefficients, "b")
        for other, values in found.items():
            if np.trim_zeros(values, "b") != needed:
                self._faults.append(f"{name} and {other} give different distortions; correct the wrong one")
        if not model and len(needed) > 2 and len(coefficients) not in COUNTS[RADIAL]:
            self._faults.append(
                f"{name} has {len(coefficients)} values, so their order is not known; "
                "write them in OpenCV's: k1, k2, p1, p2, k3, ..."
            )
        is_ambiguous = not model and is_listed and len(coefficients) == 4 and "p1" not in self._keys
        return tuple(coefficients), None if is_ambiguous else model

    def _named_terms(self, model: str) -> dict[str, list[float]]:
        """The coefficients that have a key each, as in ORB-SLAM: one list, under its first entry's name."""
        terms: tuple[str, ...] = _RADIAL_TERMS
        if model == FISHEYE:
            terms = _CAMODOCAL_TERMS if "mu" in self._keys else _FISHEYE_TERMS
        name = next((entry.name for entry in self._unread if entry.key in terms), None)
        if name is None:
            return {}
        coefficients = [self._number(term) or 0.0 for term in terms]
        if not model and any(coefficients) and "k4" in self._keys and "p1" not in self._keys:
            self._faults.append(
                "k1 to k4 without p1 and p2 may be a fisheye's or not; add distortion_model to the file, "
                "as equidistant or rational_polynomial"
            )
        needed = max(len(np.trim_zeros(coefficients, "b")), 5)
        return {name: coefficients[: min(count for count in COUNTS[RADIAL] if count >= needed)]}


def _possible_lens_entries(entries: list[Entry], lacks_distortion: bool, depth: int = 0) -> Iterator[Entry]:
    """Entries that are named like a lens's parameters or, if no distortion was found, look like one."""
    for entry in entries:
        if _LENS_KEY.search(entry.key) and not _REPORT_KEY.search(entry.key):
            if not _is_zero(entry.value):
                yield entry
        elif entry.is_table and depth < _DEEPEST_TABLE:
            yield from _possible_lens_entries(entry.children(), lacks_distortion, depth + 1)
        elif lacks_distortion and _is_shaped_like_distortion(entry):
            yield entry


def _numbers_in(value: Any) -> Array | None:
    try:
        return read_numbers("", value)
    except InputError:
        return None


def _is_zero(value: Any) -> bool:
    if isinstance(value, str) and folded(value) in ("false", "no", "none", "null"):
        return True
    numbers = _numbers_in(value)
    return numbers is not None and not numbers.any()


def _is_shaped_like_distortion(entry: Entry) -> bool:
    numbers = _numbers_in(entry.value)
    if numbers is None or _POSE_OR_SIZE_NAME.search(entry.name.lower()):
        return False
    return len(numbers) in (2, 3, *COUNTS[RADIAL]) and bool((numbers % 1).any())
