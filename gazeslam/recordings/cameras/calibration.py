"""A calibration in the terms of ROS's CameraInfo, and the keys of `[camera]` that follow from it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.recordings.account import Account
from gazeslam.recordings.settings import StatedSettings
from gazeslam.slam.base.geometry import Array, rigid
from gazeslam.slam.base.lens import LEAST_MEASURED_REACH

RADIAL = "radial-tangential"
FISHEYE = "fisheye"
# By their folded names.
MODELS = {
    **dict.fromkeys(("plumbbob", "rationalpolynomial", "radtan", "radialtangential", "brownconrady"), RADIAL),
    **dict.fromkeys(("pinholeradtan", "pinholefull", "opencv", "fullopencv"), RADIAL),
    **dict.fromkeys(("equidistant", "equi", "fisheye", "kannalabrandt", "kannalabrandt8"), FISHEYE),
    **dict.fromkeys(("pinholeequi", "kannalabrandt4", "kb4", "opencvfisheye"), FISHEYE),
}
CALIBRATE_AGAIN = "calibrate the camera again as a pinhole (plumb_bob, radtan) or a fisheye (equidistant)"
COUNTS = {RADIAL: (4, 5, 8, 12, 14), FISHEYE: (4,)}
# Other models that are a plain pinhole when all their coefficients are zero.
_PINHOLE_IF_ZERO = re.compile("brown|plumb|radial|radtan|rational|pinhole$|^fov$|^unknown$")
_RECTIFIED_WORD = re.compile(r"(?<![a-z])(rect(ify|ified)?|undist(ort(ed)?)?)(?![a-z])")
_OFF_CENTRE = 0.09  # of a side; no real lens is mounted this badly


@dataclass(frozen=True)
class LensCalibration:
    place: str
    size: tuple[int, int] | None  # of the images that the matrices are for
    matrix: Array  # K, of the raw images; zero if unknown
    distortion: tuple[float, ...] = ()
    model: str | None = ""  # as the source names it; None if it could be either
    projection: Array = field(default_factory=lambda: np.zeros((3, 4)))  # P, of the rectified images
    rectification: Array = field(default_factory=lambda: np.eye(3))  # R, from raw to rectified axes
    is_cropped: bool = False
    distortion_fault: str = ""  # why `distortion` may not be all of it; an error where it is needed
    found_at: Path | None = None  # of a file that no setting names

    @classmethod
    def from_intrinsics(
        cls, place: str, size: tuple[int, int] | None, fx: float, fy: float, cx: float, cy: float, **rest: Any
    ) -> "LensCalibration":
        return cls(place, size, np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), **rest)

    @property
    def is_known(self) -> bool:
        return bool(self.matrix[0, 0] > 0 or self.projection[0, 0] > 0)

    @property
    def may_distort(self) -> bool:
        """Whether it has a coefficient, or something that may be one."""
        return any(self.distortion) or bool(self.distortion_fault)

    @property
    def baseline_m(self) -> Array:
        """Where P puts this camera in the rectified frame of a stereo pair's first one."""
        if not self.projection[0, 0] > 0 or not self.projection[1, 1] > 0:
            return np.zeros(3)
        return -np.linalg.solve(np.vstack([self.projection[:2, :3], (0, 0, 1)]), self.projection[:, 3])

    def frame_from_camera(self, is_rectified: bool) -> Array:
        """As in image_geometry, the frame is the one that P projects from, so R turns the raw images."""
        rotation = np.eye(3)
        if not is_rectified and abs(np.linalg.det(self.rectification) - 1) < 0.1:  # drivers may leave it zero
            left, _, right = np.linalg.svd(self.rectification)
            rotation = left @ right
        return rigid(rotation, self.baseline_m)


def folded(name: str) -> str:
    """In lower case, with nothing between its words, which is how keys and models are compared."""
    return re.sub(r"[\W_]", "", name.lower())


def is_rectified(name: str, stated: StatedSettings) -> bool:
    """`name` is that of the images' topic."""
    if stated.alone.camera.rectified is not None:
        return stated.alone.camera.rectified
    return bool(_RECTIFIED_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def lens_keys(
    calibration: LensCalibration | None,
    size: tuple[int, int],
    rectified: bool,
    stated: StatedSettings,
    account: Account,
) -> dict[str, Any]:
    """Defaults for images of this size. What would be refused stands if the user states the keys at fault."""
    keys: dict[str, Any] = {"width": size[0], "height": size[1]}
    given = {key for key in ("fx", "cx", "cy", "width", "horizontal_fov_deg") if stated.has("camera", key)}
    if calibration and calibration.is_known:
        keys |= _intrinsics(calibration, size, rectified, stated)
        if "horizontal_fov_deg" in given and "fx" not in given:
            keys |= {"fx": None, "fy": None}
        account.understood["calibration"] = calibration.place + ", for rectified images" * rectified
    elif not stated.has_focal_length:
        raise InputError(
            f"{calibration.place}: the camera is not calibrated (K and P are zero); set camera.calibration, "
            "or camera.fx, fy, cx, cy and distortion"
            if calibration
            else f"{stated.file}: the focal length is missing; name a file as camera.calibration, or give "
            "camera.fx or camera.horizontal_fov_deg, with the lens's camera.distortion"
        )
    if calibration and not rectified and (calibration.is_known or calibration.may_distort):
        keys |= _distortion(calibration, stated)
    camera = stated.over({"camera": keys}).camera
    if not (calibration and calibration.is_cropped):
        is_sized = "width" in given or bool(calibration and calibration.size == size and "cx" not in given)
        _check_centre(camera.intrinsics[2:], size, is_sized, calibration, stated, account)
    if (reach := camera.reach_before_fold()) < LEAST_MEASURED_REACH:
        account.note(
            f"The lens's distortion folds back on itself {int(100 * reach)}% of the way to the picture's "
            "corner, so what lies beyond is hidden, and bearings near there may be wrong. Calibrate again "
            "with the pattern in the corners, and as a fisheye if the lens is wide.",
            "doubtful",
        )
    return keys


def _intrinsics(
    calibration: LensCalibration, size: tuple[int, int], rectified: bool, stated: StatedSettings
) -> dict[str, float]:
    if calibration.size not in (None, size):
        if stated.has_focal_length and stated.has("camera", "cx") and stated.has("camera", "cy"):
            return {}
        raise InputError(
            "{}: the calibration is for {}x{} images, but they are {}x{}; ".format(
                calibration.place, *calibration.size or (), *size
            )
            + f"set camera.fx, fy, cx and cy for their size{_keep_distortion(calibration)}"
        )
    choices = [calibration.matrix, calibration.projection][:: -1 if rectified else 1]
    matrix = next(matrix for matrix in choices if matrix[0, 0] > 0)
    return dict(zip(("fx", "fy", "cx", "cy"), matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(), strict=True))


def _distortion(calibration: LensCalibration, stated: StatedSettings) -> dict[str, Any]:
    place, name, coefficients = calibration.place, calibration.model, calibration.distortion
    model = None if name is None else {"": RADIAL, "none": RADIAL, **MODELS}.get(folded(name))
    if stated.has("camera", "distortion_model"):
        model = stated.alone.camera.distortion_model
    if stated.has("camera", "distortion"):
        return {"distortion_model": model} if model and stated.alone.camera.distortion else {}
    if calibration.distortion_fault:
        raise InputError(f"{place}: {calibration.distortion_fault}")
    if model is None and not any(coefficients) and (name is None or _PINHOLE_IF_ZERO.search(folded(name))):
        return {}
    if model is None:
        raise InputError(
            f"{place}: four coefficients may be a fisheye's or not; set camera.distortion_model to "
            "fisheye or radial-tangential"
            if name is None
            else f"{place}: distortion_model is {name!r}, which is not supported; {CALIBRATE_AGAIN}"
        )
    needed = len(np.trim_zeros(coefficients, "b"))
    counts = [count for count in COUNTS[model] if count >= needed]
    if not counts:
        raise InputError(f"{place}: a {model} lens cannot have {needed} coefficients; {CALIBRATE_AGAIN}")
    count = len(coefficients) if len(coefficients) in (0, *counts) else counts[0]
    return {"distortion": (*coefficients, *[0.0] * count)[:count], "distortion_model": model}


def _keep_distortion(calibration: LensCalibration | None) -> str:
    """More advice, since a focal length in recording.toml ends the search for a calibration file."""
    path = calibration and calibration.found_at
    return f", with camera.calibration={path} for the distortion" if path else ""


def _check_centre(
    centre_px: tuple[float, ...],
    size: tuple[int, int],
    is_sized: bool,
    calibration: LensCalibration | None,
    stated: StatedSettings,
    account: Account,
) -> None:
    """A calibration made at another size moves the principal point by the ratio of the sizes."""
    ratios = (2 * np.array(centre_px) + 1) / size
    is_off = np.abs(ratios - 1) > 2 * _OFF_CENTRE
    is_scaled = is_off.all() and ratios.max() < 1.4 * ratios.min()
    text = "the principal point ({:g}, {:g}) is far from the centre of the {}x{} images, ".format(
        *centre_px, *size
    ) + "as if the camera was calibrated at another size, near {:.0f}x{:.0f}".format(*ratios * size)
    if is_scaled and not is_sized:
        raise InputError(
            f"{stated.file}: {text}. Scale camera.fx, fy, cx and cy{_keep_distortion(calibration)}; "
            "or, if the images are cropped, state camera.width and height"
        )
    if is_scaled or (is_off.any() and not is_sized):
        account.note(f"T{text[1:]}.", "doubtful")
