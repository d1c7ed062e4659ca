"""Cleans the pictures of what stays put in them, and checks the mount against them."""

from dataclasses import replace

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.estimates import Finding
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.health.journal import Journal
from gazeslam.slam.health.optics.fixed_pattern import FixedPattern
from gazeslam.slam.health.optics.mounting import MountCheck
from gazeslam.slam.health.optics.shots import Shot, Shots


class OpticsCheck:
    """Is given every usable frame, before the tracker."""

    def __init__(self, camera: Camera, journal: Journal) -> None:
        self._camera = camera
        self._journal = journal
        self._shots = Shots()
        self._pattern = FixedPattern(camera)
        self._mount = MountCheck(camera)
        self._pattern_at_s: float | None = None

    def clean(self, frame: Frame, grey: Array) -> tuple[Frame, Array, bool]:
        """The frame and its grey picture without their fixed pattern, and whether that was only now found."""
        body_from_camera = frame.body_from_camera
        if body_from_camera is None:
            body_from_camera = self._camera.body_from_camera(frame.head)
        move = self._shots.add(Shot(grey, frame.odometry_pose, body_from_camera))
        is_news = move is not None and self._pattern.learn(move, frame.hidden)
        if is_news:
            self._pattern_at_s = frame.time_s
        if move:
            first, second = self._cleaned(move.first), self._cleaned(move.second)
            self._mount.note(move._replace(first=first, second=second))
        if self._pattern_at_s is None:
            return frame, grey, False
        image = None if frame.image is None else self._pattern.remove(frame.image)
        return replace(frame, image=image, hidden=self._pattern.hidden), self._pattern.remove(grey), is_news

    def findings(self) -> list[Finding]:
        """A wrong mount, or else a fixed pattern. The test for a pattern relies on the mount."""
        findings = self._mount.findings()
        if findings or self._pattern_at_s is None:
            return findings
        text = "A pattern stays put in the pictures, as a projector's dots, dirt or an overlay do; it was "
        text += f"removed from {self._pattern_at_s - self._journal.start_s:.1f} s on."
        return [Finding(self._pattern_at_s, "good", text)]

    def _cleaned(self, shot: Shot) -> Shot:
        return shot._replace(grey=self._pattern.remove(shot.grey))
