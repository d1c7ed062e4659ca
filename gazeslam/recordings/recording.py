"""A source of frames that joins sensors which each kept their own times."""

import logging
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.recordings.account import Account
from gazeslam.recordings.cameras.mask import hidden_pixels
from gazeslam.recordings.odometry import GAP_S, Odometry, without_spikes
from gazeslam.recordings.settings import RecordingSettings
from gazeslam.recordings.truth import check_heading
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.estimates import Finding
from gazeslam.slam.base.geometry import Array, between, compose, to_world
from gazeslam.slam.base.sensors import Bearing, Command, Frame

_EDGE_S = 1e-3
_TRUTH_GAP_S, _LOG_GAP_S = 0.25, 2.0  # the shortest pauses that count as gaps
_log = logging.getLogger(__name__)


class Capture(NamedTuple):
    """What the camera gave at one time, on the odometry's clock."""

    time_s: float
    image: Array | None = None
    bearings: tuple[Bearing, ...] = ()
    head: HeadAngles | None = None  # None leaves it to the recording's own `head`
    body_from_camera: Array | None = None


class Captures(NamedTuple):
    stream: Generator[Capture, None, None]  # in order of time, decoded on demand
    expected: int
    span_s: tuple[float, float]  # for a video or a bag, `expected` and the end may be approximate
    has_images: bool = True


@dataclass
class Recording:
    """A `Source`. Odometry, head angles and truth are interpolated at each capture's time."""

    path: Path
    settings: RecordingSettings
    captures: Captures
    odometry: Series
    head: Series | None = None
    truth: Series | None = None
    true_landmarks: dict[int, Array] = field(default_factory=dict)
    name: str = ""
    account: Account = field(default_factory=Account)
    release: Callable[[], object] = lambda: None  # closes what the captures are read from

    def __post_init__(self) -> None:
        place = self.path.resolve()
        self.name = self.name or (place.parent.name if place.name in ("recording", "bag") else place.stem)
        self.stage_s: dict[str, float] = {}
        self._time_s = -np.inf
        self._hidden = hidden_pixels(self.settings.camera) if self.captures.has_images else None
        readings, self.odometry = len(self.odometry.times_s), without_spikes(self.odometry)
        spikes = readings - len(self.odometry.times_s)
        self.account.count("Readings of the odometry left out as spikes", spikes, readings)
        self._odometry, self._was_silent = Odometry(self.path, self.odometry), False
        self._outside = self._bridged = 0
        check_overlap(self.path, "camera", self.captures.span_s, self.odometry)
        if self.head:
            check_overlap(self.path, "head", self.head.span_s, self.odometry)
        if self.truth:
            check_overlap(self.path, "truth", self.truth.span_s, self.odometry)
            check_heading(self.path, self.truth, self.odometry)
            self._move_truth(self.truth)

    @property
    def frame_count(self) -> int:
        return self.captures.expected

    def first_frame(self) -> Frame:
        frame = self.step(Command())
        if frame is None:
            first_s, last_s = self.odometry.span_s
            raise InputError(
                f"{self.path}: no frame lies within the odometry's {first_s:.3f} to {last_s:.3f} s"
            )
        return frame

    def step(self, command: Command) -> Frame | None:
        first_s, last_s = self.odometry.span_s
        for time_s, image, bearings, head, body_from_camera in self.captures.stream:
            if not first_s - _EDGE_S <= time_s <= last_s + _EDGE_S:
                self._outside += 1
                continue
            self._time_s = time_s
            is_silent = self._odometry.is_silent(time_s, _LOG_GAP_S if image is None else GAP_S)
            # The step that leaves a gap starts from a guess too.
            is_bridged, self._was_silent = image is not None and (is_silent or self._was_silent), is_silent
            self._bridged += is_silent
            return Frame(
                time_s,
                (self.odometry if image is None else self._odometry).at(time_s),
                image,
                head or (HeadAngles(*self.head.at(time_s).tolist()) if self.head else HeadAngles()),
                bearings,
                hidden=self._hidden,
                motion_at=None if image is None or head else self._motion_at,
                odometry_is_bridged=is_bridged,
                body_from_camera=body_from_camera,
            )
        return None

    def findings(self) -> list[Finding]:
        counts = {
            "Frames left out for lying before or after the odometry": self._outside,
            "Frames in gaps of the odometry, which were bridged": self._bridged,
        }
        own = [Finding(None, "good", f"{what}: {count}.") for what, count in counts.items() if count]
        return [*self.account.findings, *own]

    def _motion_at(self, time_s: float) -> Array:
        return np.concatenate([self._odometry.at(time_s), self.head.at(time_s) if self.head else np.zeros(2)])

    def true_pose(self) -> Array | None:
        return (
            self.truth.at(self._time_s)
            if self.truth and self.truth.covers(self._time_s, _TRUTH_GAP_S)
            else None
        )

    def close(self) -> None:
        self.captures.stream.close()
        self.release()

    def _move_truth(self, truth: Series) -> None:
        """An estimate starts at the true pose but must not depend on the truth, so the truth moves."""
        start_s = max(self.captures.span_s[0], self.odometry.span_s[0], truth.span_s[0])
        if not truth.covers(start_s, _TRUTH_GAP_S):
            start_s = float(truth.times_s[truth.around(start_s)[1]])
        believed, true = self.odometry.at(start_s), truth.at(start_s)
        if np.abs(between(true, believed)).max() < 1e-6:
            return
        _log.warning("%s: the truth is moved and turned to meet the odometry at %.3f s", self.path, start_s)
        odometry_from_truth = compose(believed, between(true, np.zeros(3)))
        poses = np.array([compose(odometry_from_truth, pose) for pose in truth.values])
        self.truth = Series(truth.times_s, poses, first_angle=2)
        self.true_landmarks = {
            key: np.concatenate([to_world(odometry_from_truth, point_m[:2]), point_m[2:]])
            for key, point_m in self.true_landmarks.items()
        }


def check_overlap(path: Path, sensor: str, span_s: tuple[float, float], odometry: Series) -> None:
    first_s, last_s = odometry.span_s
    if span_s[0] > last_s + _EDGE_S or span_s[1] < first_s - _EDGE_S:
        fix = "join their clocks with camera.time_offset_s" if sensor == "camera" else "they need one clock"
        raise InputError(
            f"{path}: the {sensor} runs from {span_s[0]:.3f} to {span_s[1]:.3f} s but the odometry "
            f"from {first_s:.3f} to {last_s:.3f} s; {fix}"
        )
