"""A recording folder, put together from the files that it has."""

from dataclasses import replace
from pathlib import Path

from gazeslam.attention.images import VIDEO_SUFFIXES
from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import read_trajectory
from gazeslam.recordings.account import Account
from gazeslam.recordings.cameras.calibration import is_rectified, lens_keys
from gazeslam.recordings.cameras.files import calibration_in, stated_calibration
from gazeslam.recordings.cameras.mount import ABOVE_BASE_LINK, camera_poses, describe_camera, fit_mount
from gazeslam.recordings.folders.bearings import (
    WHEELED_ROBOT,
    LandmarkNames,
    bearing_frames,
    read_bearings,
    read_landmarks,
)
from gazeslam.recordings.folders.layout import (
    ODOMETRY_FILES,
    TRUTH_FILES,
    find_file,
    need_file,
    read_head,
    read_truth,
)
from gazeslam.recordings.folders.odometry import read_odometry
from gazeslam.recordings.folders.pictures import (
    ImageList,
    PictureSet,
    image_size,
    listed_images,
    read_listing,
    video_images,
)
from gazeslam.recordings.recording import Recording
from gazeslam.recordings.settings import RecordingSettings, StatedSettings
from gazeslam.recordings.truth import true_poses


def open_folder(folder: Path, stated: StatedSettings, chosen: Path | None = None) -> Recording:
    """`chosen` is the file of sights that the user named: an image list, a video or bearings."""
    sights = chosen or _find_sights(folder, stated)
    if sights.suffix.lower() in VIDEO_SUFFIXES:
        return open_pictures(PictureSet("a video", (folder,), sights), stated)
    if sights.name.lower() == "rgb.txt":
        return open_pictures(PictureSet("a list of images", (folder,), read_listing(sights)), stated)
    settings, account, names = stated.over(WHEELED_ROBOT), Account(), LandmarkNames()
    truth_file = settings.files.truth or find_file(folder, *TRUTH_FILES)
    truth = read_truth(
        truth_file, settings.frames.truth or "body", camera_poses(settings.camera, None), account
    )
    odometry = read_odometry(_odometry_file((folder,), settings), settings.speeds, truth, account)
    bearings, head = read_bearings(sights, settings.bearings.sigma_rad, names)
    account.understood["bearings"] = f"{sights}: {len(bearings)}"
    captures = bearing_frames(sights, bearings, odometry, settings)
    landmarks = read_landmarks(find_file(folder, "landmarks.csv"), names)
    head = head or read_head(folder)
    return Recording(folder, settings, captures, odometry, head, truth, landmarks, account=account)


def open_pictures(pictures: PictureSet, stated: StatedSettings) -> Recording:
    folder, images, account = pictures.folders[0], pictures.images, Account()
    place = images.place if isinstance(images, ImageList) else images
    account.understood["images"] = f"{place}, read as {pictures.layout}"
    odometry_file = _odometry_file(pictures.folders, stated.alone)
    lens = stated_calibration(stated, place.as_posix()) or pictures.lens
    lens = lens or calibration_in(folder, stated, account)
    keys = lens_keys(lens, image_size(images), is_rectified("", stated), stated, account)
    if pictures.body_from_camera is not None:
        keys |= fit_mount(pictures.body_from_camera[None], stated, account).keys
        keys |= {} if stated.has_mount else ABOVE_BASE_LINK
    elif not stated.has_mount:
        account.understood["height"] = "not given; set camera.mount_xyz_m"
    settings = stated.over({"camera": keys})
    account.understood |= describe_camera(settings.camera)
    head = read_head(folder)
    truth = _read_truth(pictures, settings, head, account)
    odometry = read_odometry(odometry_file, settings.speeds, truth, account)
    if isinstance(images, ImageList):
        captures = listed_images(images, settings.camera)
    else:
        captures = video_images(images, find_file(folder, "times.txt"), settings.camera)
    return Recording(folder, settings, captures, odometry, head, truth, account=account)


def _table_in(folders: tuple[Path, ...], names: tuple[str, ...]) -> Path | None:
    return next(filter(None, (find_file(folder, *names) for folder in folders)), None)


def _odometry_file(folders: tuple[Path, ...], settings: RecordingSettings) -> Path:
    path = settings.files.odometry or _table_in(folders, ODOMETRY_FILES)
    if path is None:
        raise InputError(
            f"{folders[0]}: there is no odometry.tum or odometry.csv; add one, or name it with files.odometry"
        )
    return path


def _read_truth(
    pictures: PictureSet, settings: RecordingSettings, head: Series | None, account: Account
) -> Series | None:
    path = settings.files.truth or _table_in(pictures.folders, TRUTH_FILES) or pictures.truth
    if path is None:
        return None
    truth, follows = read_trajectory(path), settings.frames.truth
    is_published = path == pictures.truth or not truth.timed
    if not truth.timed and isinstance(pictures.images, ImageList):
        times_s = pictures.images.times_s + settings.camera.time_offset_s
        if len(truth) < len(times_s):
            raise InputError(f"{path}: {len(truth)} poses without times, for {len(times_s)} images")
        truth = replace(truth[: len(times_s)], times_s=times_s, timed=True)
    if is_published and pictures.truth_from_camera is not None and follows != "body":
        truth = Trajectory.from_matrices(truth.times_s, truth.matrices @ pictures.truth_from_camera)
        follows = "camera"
    return true_poses(path, truth, follows, camera_poses(settings.camera, head), account)


def _find_sights(folder: Path, stated: StatedSettings) -> Path:
    if stated.get("slam", "sightings") == "ideal":
        return need_file(folder, "bearings.csv")
    if listed := find_file(folder, "rgb.txt", "bearings.csv"):
        return listed
    videos = sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".")
    )
    if len(videos) > 1:
        raise InputError(f"{folder}: name the video to replay: {', '.join(map(str, videos))}")
    if not videos:
        raise InputError(
            f"{folder}: not a recording: it has no rgb.txt, video, bearings.csv, bag or known data set"
        )
    return videos[0]
