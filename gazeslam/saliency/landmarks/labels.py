"""Pictures from a simulated drive, with the worth of every corner in them as a landmark.

The truth says where each corner's point is and how the camera moved. The tracker then has to follow it.
"""

from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from gazeslam.attention.images import to_grey, to_rgb
from gazeslam.base.errors import InputError
from gazeslam.scenarios.schema import Scenario
from gazeslam.scores.candidates import label_fixed_points
from gazeslam.sim.streams import stream
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array, invert
from gazeslam.slam.base.sensors import Command
from gazeslam.slam.loops.settings import LoopSettings
from gazeslam.slam.mapping.database import SLANT_PRIOR
from gazeslam.slam.tracking.junctions import may_be_a_junction
from gazeslam.slam.tracking.patch.corners import all_corners
from gazeslam.slam.tracking.patch.tracker import PatchTracker
from gazeslam.slam.tracking.projection import find_in_view
from gazeslam.slam.tracking.protocol import DESCRIPTOR_SIZE, PATCH_RADIUS_PX, Findings, Searches, View

if TYPE_CHECKING:
    from gazeslam.sim.simulator import Simulator

MOST_FRAMES = 1500  # of a drive, which is held in memory
_PICTURE_PERIOD = 12  # frames
_CHECKS = (1, 3, 6, 10, 15, 21)  # frames after the picture
_RETURN_CHECK = 6  # the robot comes back to where it was so many frames after the picture
_SAME_VIEW = 0.7  # metres and radians together
_TRACK_SIGMA_PX, _RETURN_SIGMA_PX = 2.5, 5.0
_STABLE = 0.85, 0.08  # the score and the lead over a rival that keep a track alive
_HALF_WORTH_PX, _WRONG_PX = 0.5, 1.5
_AROUND_UV = np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_WIDEST_PAN_RAD = 0.8


class LabelledPicture(NamedTuple):
    """A row per corner."""

    image: Array
    peaks_uv: Array
    strengths: Array
    worths: Array  # 0 to 1; NaN for one that leaves the view too soon to tell, or lies outside the lens


class _Sought(NamedTuple):
    """Each corner in a later frame."""

    is_in_view: Array
    errors_px: Array  # infinite unless it is found, and beyond its rivals
    doubts: Array


def label_drive(scenario: Scenario) -> list[LabelledPicture]:
    """Drive the route with the head held at a pan that the seed draws: ahead, for every other seed."""
    from gazeslam.sim.simulator import Simulator  # tuning on photographs needs no pybullet

    pan_rad = scenario.seed % 2 * stream(scenario.seed, "labelling").uniform(-1, 1) * _WIDEST_PAN_RAD
    command = Command(head=HeadAngles(pan_rad, scenario.gaze.tilt_rad or 0.0))
    with Simulator(scenario) as simulator:
        drive = _Drive(simulator, command, scenario.slam.loops)
        frames = range(_PICTURE_PERIOD, len(drive.images) - _CHECKS[-1], _PICTURE_PERIOD)
        firsts = [frame for frame in frames if drive.revisit(frame, -1) is None]
        pictures = [picture for picture in map(drive.label, firsts) if np.isfinite(picture.worths).any()]
    if not pictures:
        raise InputError(
            f"{scenario.name}, seed {scenario.seed}: no corner to label; it takes a furnished building "
            f"and a route of more than {_PICTURE_PERIOD + _CHECKS[-1]} frames"
        )
    return pictures


class _Drive:
    def __init__(self, simulator: "Simulator", command: Command, loops: LoopSettings) -> None:
        self._simulator, self._loops = simulator, loops
        self.images: list[Array] = []
        cameras: list[Array] = []
        frame = simulator.first_frame()
        self._hidden = frame.hidden
        while len(cameras) < MOST_FRAMES and frame.image is not None:
            self.images.append(frame.image)
            cameras.append(simulator.truth.world_from_camera)
            if not (following := simulator.step(command)):
                break
            frame = following
        self._cameras = np.array(cameras)
        places_m = self._cameras[:, :3, 3]
        self._travel_m = np.linalg.norm(np.diff(places_m, axis=0, prepend=places_m[:1]), axis=1).cumsum()
        lens = simulator.lens
        self._intrinsics = np.array([lens.fx, lens.fy, lens.cx, lens.cy, lens.width, lens.height], float)

    def revisit(self, frame: int, direction: int) -> int | None:
        """The frame of a later lap (1) or an earlier one (-1) with the same view, if there is one."""
        gaps = np.linalg.norm((self._cameras - self._cameras[frame])[:, :3, 2:], axis=(1, 2))
        gaps[direction * (self._travel_m - self._travel_m[frame]) < LOOP_TRAVEL_M] = np.inf
        return int(gaps.argmin()) if gaps.min() < _SAME_VIEW else None

    def label(self, frame: int) -> LabelledPicture:
        image = self.images[frame]
        peaks_uv, strengths, pixels_uv = all_corners(to_grey(image))
        if not len(pixels_uv):
            return LabelledPicture(image, peaks_uv, strengths, np.zeros(0))
        is_alive, points_m = self._locate(frame, pixels_uv)
        tracks = _Tracks(image, pixels_uv, points_m, self._cameras[frame])
        views = []
        for later in _CHECKS:
            views.append(self._search(tracks, frame + later, is_alive, _TRACK_SIGMA_PX, *_STABLE))
            is_alive &= views[-1].errors_px < _WRONG_PX if later <= _RETURN_CHECK else True
        back, loops = self.revisit(frame + _RETURN_CHECK, 1) or frame + _RETURN_CHECK, self._loops
        again = self._search(tracks, back, is_alive, _RETURN_SIGMA_PX, loops.least_score, loops.least_lead)
        worths = _worths(_Sought(*np.array(views).swapaxes(0, 1)), again, tracks.is_junction)
        return LabelledPicture(image, peaks_uv, strengths, worths)

    def _locate(self, frame: int, pixels_uv: Array) -> tuple[Array, Array]:
        """Which are fixed points, and where. One on an outline belongs to the nearer surface."""
        simulator, frames = self._simulator, np.full(len(pixels_uv), frame)

        def surface_points(frame: int, pixels_uv: Array) -> tuple[Array, Array]:
            points_m, movers = simulator.surface_points(frame / simulator.settings.camera.rate_hz, pixels_uv)
            return points_m, movers > 0

        origins_m, directions = simulator.true_rays(frames, pixels_uv)
        is_fixed = label_fixed_points(frames, pixels_uv, origins_m, simulator.lens.fx, surface_points) == 1
        around_m = surface_points(frame, (pixels_uv[:, None] + _AROUND_UV).reshape(-1, 2))[0]
        ranges_m = np.linalg.norm(around_m.reshape(len(frames), -1, 3) - origins_m[:, None], axis=2)
        nearest_m = np.fmin.reduce(ranges_m, axis=1)
        ranges_m = np.where(ranges_m[:, 0] < 1.05 * nearest_m, ranges_m[:, 0], nearest_m)
        return is_fixed, origins_m + ranges_m[:, None] * directions

    def _search(
        self, tracks: "_Tracks", frame: int, is_alive: Array, sigma_px: float, score: float, lead: float
    ) -> _Sought:
        rows, expected_uv, warps = tracks.in_view(self._cameras[frame], self._intrinsics, self._hidden)
        sought, live = _Sought(*np.repeat([[0], [np.inf], [0]], len(is_alive), axis=1)), is_alive[rows]
        sought.is_in_view[rows], rows = 1, rows[live]
        found = tracks.find(self.images[frame], rows, expected_uv[live], warps[live], sigma_px)
        origins_m, directions = self._simulator.true_rays(np.full(len(rows), frame), found.pixels_uv)
        offsets_m = tracks.points_m[rows] - origins_m
        errors_rad = np.linalg.norm(np.cross(offsets_m, directions), axis=1) / np.linalg.norm(
            offsets_m, axis=1
        )
        is_found = (found.scores > score) & (found.scores - found.rival_scores > lead)
        sought.errors_px[rows] = np.where(is_found, errors_rad * self._simulator.lens.fx, np.inf)
        sought.doubts[rows] = found.doubts
        return sought


def _worths(views: _Sought, again: _Sought, is_junction: Array) -> Array:
    """How long and how exactly a point is tracked. That counts half if it could close no loop."""
    tracking = (1 / (1 + (views.errors_px / _HALF_WORTH_PX) ** 2)).mean(axis=0)
    is_flat = views.doubts.sum(axis=0) < np.isfinite(views.errors_px).sum(axis=0)
    closes = is_flat & ~is_junction & (again.errors_px < _WRONG_PX)
    return np.where(views.is_in_view[_CHECKS.index(_RETURN_CHECK)], tracking * (1 + closes) / 2, np.nan)


class _Tracks:
    """The corners of one picture, as the estimator would hold them if it knew where they are."""

    def __init__(self, image: Array, pixels_uv: Array, points_m: Array, world_from_camera: Array) -> None:
        side, grey, count = (2 * PATCH_RADIUS_PX + 1,) * 2, to_grey(image), len(pixels_uv)
        self.points_m, self._anchors = points_m, world_from_camera[None].copy()
        self._patches = np.array([cv2.getRectSubPix(grey, side, pixel) for pixel in pixels_uv.tolist()])
        colours = (to_rgb(cv2.getRectSubPix(image, side, pixel)) for pixel in pixels_uv.tolist())
        self.is_junction = np.array(list(map(may_be_a_junction, colours, self._patches)))
        x, y, z = invert(world_from_camera)[:3] @ np.vstack([points_m.T, np.ones(count)])
        level_m = np.hypot(x, z)
        self._polar = np.column_stack([np.arctan2(-x, z), np.arctan2(-y, level_m), 1 / np.hypot(y, level_m)])
        self._slants, self._informations = np.zeros((count, 2)), np.zeros((count, 2, 2))

    def in_view(self, camera: Array, intrinsics: Array, hidden: Array | None) -> tuple[Array, Array, Array]:
        count, rows = len(self._polar), np.flatnonzero(np.isfinite(self._polar[:, 2]))
        places = self._anchors, np.zeros(count, np.int64), self._polar
        rows, pixels_uv, warps, _ = find_in_view(
            camera.copy(), intrinsics, np.inf, rows, *places, self._slants, np.zeros((count, 3))
        )
        u, v = pixels_uv.astype(int).T
        is_shown = np.ones(len(rows), bool) if hidden is None else ~hidden[v, u]
        return rows[is_shown], pixels_uv[is_shown], warps[is_shown]

    def find(self, image: Array, rows: Array, pixels_uv: Array, warps: Array, sigma_px: float) -> Findings:
        count = len(rows)
        searches = Searches(
            pixels_uv,
            np.tile(sigma_px**2 * np.eye(2), (count, 1, 1)),
            self._patches[rows],
            warps,
            self._informations[rows] + SLANT_PRIOR,
            np.zeros((count, 2)),
            np.ones(count, bool),
            np.zeros((count, DESCRIPTOR_SIZE)),
        )
        findings = PatchTracker().find(View(image, to_grey(image), np.zeros(2)), searches)
        self._slants[rows] += findings.slant_changes
        self._informations[rows] = findings.slant_informations
        return findings
