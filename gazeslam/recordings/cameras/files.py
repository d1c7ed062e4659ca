"""Finding a calibration file, and the camera in it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gazeslam.base.errors import InputError, suggest
from gazeslam.formats.opencv_files import read_document
from gazeslam.formats.yaml_files import read_pasted_text
from gazeslam.recordings.account import Account
from gazeslam.recordings.cameras.calibration import FISHEYE, LensCalibration
from gazeslam.recordings.cameras.entries import Entry, cameras_in
from gazeslam.recordings.cameras.lenses import lens_calibration
from gazeslam.recordings.settings import StatedSettings

_YAML_SUFFIXES = (".yaml", ".yml")
_OTHER_SUFFIXES = (".xml", ".json")
_MOST_KEYS_NAMED = 12


def stated_calibration(stated: StatedSettings, images: str = "") -> LensCalibration | None:
    """Reads the file that `camera.calibration` names, if any. `images` is as in `read_calibration`."""
    camera = stated.alone.camera
    return (
        read_calibration(camera.calibration, camera.calibration_name, images) if camera.calibration else None
    )


def calibration_in(folder: Path, stated: StatedSettings, account: Account) -> LensCalibration | None:
    """Reads the folder's only calibration file. None if it has none, or the settings describe the lens."""
    if stated.has_focal_length and stated.has("camera", "distortion"):
        return None
    if stated.file_has_focal_length:
        _note_unused_distortions(folder, stated, account)
        return None
    found, faults = _calibration_files(folder, _YAML_SUFFIXES)
    if faults and not stated.has_focal_length:
        raise faults[0]
    if not found:
        found, other_faults = _calibration_files(folder, _OTHER_SUFFIXES)
        faults += other_faults
    for fault in faults:
        account.note(f"A file that may be the calibration is not used: {fault}.")
    if len(found) > 1:
        choices = "".join(f"\n  --set camera.calibration={path}" for path in found)
        raise InputError(f"{folder}: several files could be the calibration; choose one:{choices}")
    if not found:
        return None
    return replace(read_calibration(found[0], stated.alone.camera.calibration_name), found_at=found[0])


def read_calibration(path: Path, name: str | None = None, images: str = "") -> LensCalibration:
    """Reads one camera of a calibration file.

    With no `name`, it is the camera that matches `images`, the topic or path of the pictures; failing that,
    the file's main or only camera.
    """
    if "[image]" in read_pasted_text(path).splitlines():
        raise InputError(
            f"{path}: ROS's INI form does not name the lens's model; use the YAML file, ost.yaml"
        )
    document = read_document(path)
    cameras = cameras_in(document)
    if not cameras:
        raise InputError(
            f"{path}: no camera's calibration in it{_keys_of(document)}; expected camera_matrix and "
            "distortion_coefficients as in ROS and OpenCV, or cam0 with intrinsics as in Kalibr"
        )
    if name is None:
        own = [key for key, camera in cameras.items() if key and _matches_images(images, key, camera)]
        own = own or ([""] if "" in cameras else list(cameras))
        if len(own) > 1:
            choices = "".join(f"\n  --set camera.calibration_name={key}" for key in own)
            raise InputError(f"{path}: it has several cameras; choose one:{choices}")
        name = own[0]
    if name not in cameras:
        fixes = ["its first camera needs no name"] if "" in cameras else []
        fixes += [suggest(name, filter(None, cameras))] if any(cameras) else []
        raise InputError(f"{path}: it has no camera {name!r}; {'; '.join(fixes)}")
    return lens_calibration(f"{path}, {name}" if name else str(path), cameras[name])


def _calibration_files(folder: Path, suffixes: tuple[str, ...]) -> tuple[list[Path], list[InputError]]:
    """The folder's files that hold a camera, and the errors of those that cannot be read."""
    found = []
    faults = []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in suffixes and not path.name.startswith("."):
            try:
                found += [path] if cameras_in(read_document(path)) else []
            except InputError as fault:
                faults.append(fault)
    return found, faults


def _note_unused_distortions(folder: Path, stated: StatedSettings, account: Account) -> None:
    """Makes the run doubtful for each calibration file in the folder whose distortion goes unused."""
    if stated.alone.camera.rectified:
        return
    for path in _calibration_files(folder, _YAML_SUFFIXES + _OTHER_SUFFIXES)[0]:
        with suppress(InputError):
            lens = read_calibration(path)
            if not (lens.may_distort or lens.model == FISHEYE):
                continue
        account.note(
            f"{stated.file.name} states a focal length and no distortion, so that of {path.name} is not "
            "used. Name that file as camera.calibration, unless the images are undistorted already.",
            "doubtful",
        )


def _keys_of(document: Any) -> str:
    if not isinstance(document, dict):
        return ""
    keys = list(document)
    return f", whose keys are {', '.join(keys[:_MOST_KEYS_NAMED])}" + ", ..." * (len(keys) > _MOST_KEYS_NAMED)


def _matches_images(images: str, name: str, camera: list[Entry]) -> bool:
    """Whether the pictures' topic or path has the camera's name as a part, or begins with its `rostopic`."""
    parts = images.strip("/").split("/")
    topic = (
        next((str(entry.value) for entry in camera if entry.key == "rostopic"), name).strip("/").split("/")
    )
    return name in parts or parts[: len(topic)] == topic
