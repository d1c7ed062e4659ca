"""A bag's camera: what its images and its CameraInfo say of it, and its captures."""

from collections.abc import Generator
from dataclasses import replace

import cv2
import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.recordings.account import Account
from gazeslam.recordings.bags import images
from gazeslam.recordings.bags.access import Bag, Message, stamp_s
from gazeslam.recordings.cameras.calibration import LensCalibration
from gazeslam.recordings.cameras.levels import SAMPLE_IMAGES, GreyLevels
from gazeslam.recordings.cameras.mount import Mount
from gazeslam.recordings.recording import Capture
from gazeslam.recordings.settings import RecordedCamera
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.lens import Undistorter


class CameraLog:
    """Filled in a first pass over the bag, which keeps no more than a few images."""

    def __init__(self, bag: Bag, topic: str, account: Account) -> None:
        self._bag, self._topic, self._account = bag, topic, account
        self.stamps_s: list[float] = []
        self.frame, self.encoding, self.size = "", "", (0, 0)
        self.info: Message | None = None
        self._samples: list[Array] = []
        self._fault: InputError | None = None

    def add_image(self, message: Message) -> None:
        is_due = len(self.stamps_s) % (1 + self._bag.counts[self._topic] // SAMPLE_IMAGES) == 0
        self.stamps_s.append(stamp_s(message))
        if not self._samples or (is_due and self._samples[0].dtype != np.uint8):
            try:
                image = self._decode(message)
            except InputError as error:
                self._fault = self._fault or error
                return
            if not self._samples:
                self.frame, self.encoding = message.header.frame_id, images.encoding_of(message)
                self.size = (image.shape[1], image.shape[0])
            self._samples.append(image)

    def add_info(self, message: Message) -> None:
        if self.info is None or not any(_field(self.info, name)[0] for name in "kp"):
            self.info = message
        elif _field(message, "k")[0] and not np.array_equal(_field(message, "k"), _field(self.info, "k")):
            self._account.note(
                "The CameraInfo changes within the bag, and only the first is used.", "doubtful"
            )

    def require_images(self) -> None:
        if not self._samples:
            raise self._fault or InputError(f"{self._bag.path}: cannot read this bag; no image is whole")

    def captures(
        self, rows: Array, camera: RecordedCamera, mount: Mount | None
    ) -> Generator[Capture, None, None]:
        """Of the images in `rows`, in that order. `mount` has a row for each."""
        lens, levels = Undistorter(camera), GreyLevels.in_use(self._samples)
        turns = {row: turn for turn, row in enumerate(rows.tolist())}
        waiting: dict[int, Message] = {}
        turn = damaged = 0
        for row, (_, message) in enumerate(self._bag.messages(self._topic)):
            if row in turns:
                waiting[turns[row]] = message
            while turn in waiting:
                message, turn = waiting.pop(turn), turn + 1
                try:
                    image = levels.to_bytes(self._decode(message))
                except InputError:
                    damaged += 1
                    continue
                time_s = stamp_s(message) + camera.time_offset_s
                head, pose = mount.at(turn - 1) if mount else (None, None)
                yield Capture(time_s, lens.undistort(image, self._place(message)), (), head, pose)
        self._account.count(f"Images of {self._topic} left out for being damaged", damaged, len(rows))

    def _place(self, message: Message) -> str:
        return f"{self._bag.path}, {self._topic} at {stamp_s(message)} s"

    def _decode(self, message: Message) -> Array:
        return images.decode(message, self._place(message))


def _field(info: Message, name: str) -> Array:
    return getattr(info, name if hasattr(info, name) else name.upper())  # ROS 1 has these in capitals


def calibration_of(info: Message, place: str, size: tuple[int, int], rectified: bool) -> LensCalibration:
    """For the images as they are sent: cut to the region of interest, and then binned."""
    matrix, projection = _field(info, "k").reshape(3, 3), _field(info, "p").reshape(3, 4)
    distortion, rotation = tuple(_field(info, "d").tolist()), _field(info, "r").reshape(3, 3)
    if not np.isfinite([*matrix.flat, *projection.flat, *distortion]).all():
        raise InputError(f"{place}: it holds NaN or infinity; set camera.calibration to a file in its place")
    full_size = (info.width, info.height) if info.width and info.height else None
    whole = LensCalibration(place, full_size, matrix, distortion, info.distortion_model, projection, rotation)
    if full_size in (None, size):
        return whole
    roi, binning = info.roi, np.maximum((info.binning_x, info.binning_y), 1)
    corner, sides = (
        np.array([roi.x_offset, roi.y_offset]),
        np.array([roi.width or info.width, roi.height or info.height]),
    )
    if rectified and roi.do_rectify and any(distortion) and matrix[0, 0]:
        corner, sides = _rectified_region(whole, corner, sides)
    sent_from_whole = np.eye(3)
    sent_from_whole[:2] = np.column_stack([np.eye(2), -corner - (binning - 1) / 2]) / binning[:, None]
    width, height = (sides // binning).tolist()
    return replace(
        whole,
        size=(width, height),
        matrix=sent_from_whole @ matrix,
        projection=sent_from_whole @ projection,
        is_cropped=bool(roi.width or roi.height),
    )


def _rectified_region(lens: LensCalibration, corner: Array, sides: Array) -> tuple[Array, Array]:
    """The box around the region's four rectified corners."""
    undistort = cv2.fisheye.undistortPoints if lens.model == "equidistant" else cv2.undistortPoints
    corners = (corner + sides * np.array([[[0.0, 0], [0, 1], [1, 0], [1, 1]]])).astype(float)
    moved = undistort(
        corners, lens.matrix, np.array(lens.distortion), R=lens.rectification, P=lens.projection
    )
    moved = moved.reshape(4, 2)
    low, high = np.ceil(moved.min(axis=0)).astype(int), np.floor(moved.max(axis=0)).astype(int)
    return low, high - low
