"""Moving objects in a video, frame by frame, from past frames alone."""

from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.images import check_image
from gazeslam.attention.maps.pyramid import working_image
from gazeslam.attention.motion.paper.model import PaperModel
from gazeslam.attention.motion.residual import ResidualModel
from gazeslam.attention.motion.settings import MotionSettings
from gazeslam.attention.motion.target.target import choose_target
from gazeslam.attention.motion.tracks import MoverTracker, TrackNoise
from gazeslam.base.errors import InputError

_WORKING_AREA_PX = 160 * 90
_SMALLEST_OBJECT_PX = 20
# In working pixels and frames.
_TRACK_NOISE = TrackNoise(acceleration=1.0, first_speed=4.0, patience=10)
_CENTRE_SIGMA_BOXES = 0.15


class MovingObject(NamedTuple):
    track_id: int
    box: tuple[int, int, int, int]  # left, top, right, bottom; the last two lie just outside
    velocity_px_per_frame: tuple[float, float]  # in the image, so it includes the camera's motion


class Motion(NamedTuple):
    mask: np.ndarray  # bool, of the frame's size
    objects: list[MovingObject]


class MotionDetector:
    """Give `step` each frame in turn. The first has nothing to be compared with, so its mask is empty."""

    def __init__(self, settings: MotionSettings | None = None) -> None:
        self._settings = settings or MotionSettings()
        self._target = choose_target(self._settings)
        self._model: ResidualModel | PaperModel | None = None
        self._size = (0, 0)
        self._tracker = MoverTracker(_TRACK_NOISE)
        self._rng = np.random.default_rng(0)

    def step(self, image: np.ndarray) -> Motion:
        """The movers in a uint8 frame, RGB or grey."""
        small_rgb = self._shrink(image)
        if self._model is None:
            is_paper = self._settings.method == "paper"
            self._model = PaperModel(small_rgb, self._target) if is_paper else ResidualModel(small_rgb)
            return Motion(np.zeros(image.shape[:2], bool), [])
        belief = self._model.step(small_rgb)
        _, labels, stats, _ = cv2.connectedComponentsWithStats((belief > 0.5).view(np.uint8))
        kept = stats[:, cv2.CC_STAT_AREA] >= _SMALLEST_OBJECT_PX
        kept[0] = False
        if isinstance(self._model, ResidualModel):  # the paper's model has applied its bias already
            for label in np.flatnonzero(kept):
                kept[label] = self._target.accepts(small_rgb, labels == label, self._rng)
        belief = belief * cv2.dilate(kept.view(np.uint8)[labels], np.ones((3, 3)))
        mask = cv2.resize(cv2.convertScaleAbs(belief, alpha=255), self._size) > 127
        return Motion(mask, self._track(stats[kept, :4], np.divide(self._size, labels.shape[::-1])))

    def _shrink(self, image: np.ndarray) -> np.ndarray:
        check_image(image)
        height, width = image.shape[:2]
        if self._model is not None and (width, height) != self._size:
            first = "x".join(map(str, self._size))
            raise InputError(f"this frame is {width}x{height}, but the first was {first}")
        self._size = (width, height)
        return working_image(image, _WORKING_AREA_PX)

    def _track(self, boxes_xywh: np.ndarray, scale: np.ndarray) -> list[MovingObject]:
        corners, sizes = boxes_xywh[:, :2], boxes_xywh[:, 2:]
        self._tracker.predict(1.0)
        variances = (1 + _CENTRE_SIGMA_BOXES * sizes) ** 2
        tracks = self._tracker.update(corners + sizes / 2, variances[:, None] * np.eye(2))
        boxes = np.round(np.hstack([corners * scale, (corners + sizes) * scale])).astype(int).tolist()
        return [
            MovingObject(track.id, tuple(box), tuple((track.velocity * scale).tolist()))
            for track, box in zip(tracks, boxes, strict=True)
        ]
