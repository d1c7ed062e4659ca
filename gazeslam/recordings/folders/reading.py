"""A recording folder, put together from the files that it has."""

from pathlib import Path

from gazeslam.attention.images import VIDEO_SUFFIXES
from gazeslam.base.errors import InputError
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
from gazeslam.recordings.folders.pictures import image_size, listed_images, video_images
from gazeslam.recordings.recording import Recording
from gazeslam.recordings.settings import StatedSettings


def open_folder(folder: Path, stated: StatedSettings, chosen: Path | None = None) -> Recording:
    """`chosen` is the file of sights that the user named: an image list, a video or bearings."""
    sights = chosen or _find_sights(folder, stated)
    is_video = sights.suffix.lower() in VIDEO_SUFFIXES
    truth = read_truth(find_file(folder, *TRUTH_FILES))
    odometry_file = need_file(folder, *ODOMETRY_FILES)
    head, landmarks = None, {}
    if is_video or sights.name.lower() == "rgb.txt":
        settings = stated.over({"camera": image_size(sights)})
        if not stated.has_focal_length:
            raise InputError(
                f"{stated.file}: the focal length is missing; give camera.fx or camera.horizontal_fov_deg"
            )
        odometry = read_odometry(odometry_file, settings.speeds, truth)
        if is_video:
            captures = video_images(sights, find_file(folder, "times.txt"), settings.camera)
        else:
            captures = listed_images(sights, settings.camera)
    else:
        settings = stated.over(WHEELED_ROBOT)
        odometry = read_odometry(odometry_file, settings.speeds, truth)
        names = LandmarkNames()
        bearings, head = read_bearings(sights, settings.bearings.sigma_rad, names)
        captures = bearing_frames(sights, bearings, odometry, settings)
        landmarks = read_landmarks(find_file(folder, "landmarks.csv"), names)
    return Recording(folder, settings, captures, odometry, head or read_head(folder), truth, landmarks)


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
            f"{folder}: not a recording: there is no rgb.txt, video, bearings.csv, bag or MR.CLAM log in it"
        )
    return videos[0]
