"""One picture of the run so far: the camera, the saliency map, the floor plan and the error."""

import math
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import to_rgb
from gazeslam.attention.models.protocol import values_of
from gazeslam.drawing import colours
from gazeslam.drawing.shapes import Plan, ellipse_outlines, view_limits_m
from gazeslam.loop.runner import Loop
from gazeslam.results.paths import Paths
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array, to_world
from gazeslam.slam.base.sensors import Frame

SIZE = (1024, 720)
_VIEW, _PLAN, _CHART = (480, 360), (544, 510), (544, 210)
_SHIFT = 4  # OpenCV draws at sixteenths of a pixel
_WHITE, _TRAJECTORY, _MATCH, _CLOSING, _CONE = "#FFFFFF", "#FFE14D", "#35C4FF", "#3DFF9A", "#FFF1B8"
_MOVER = "#FF7AD9"
_CONE_M = 2.5
_MAX_POINTS = 500
_TAIL_FRAMES = 2
_BOX = 9 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


class Dashboard:
    def __init__(self, loop: Loop, title: str, camera: Camera, plan: Plan) -> None:
        self._loop, self._title, self._camera, self._plan = loop, title, camera, plan
        robot = loop.robot
        self._attention = (
            Attention(robot.attention.settings) if robot.attention and not robot.own_saliency else None
        )
        self._closures = 0
        self._tails: dict[int, list[Any]] = {}  # the last few pixels of each landmark in view

    def draw(self, frame: Frame, estimate: Estimate) -> Array:
        """An RGB image of `SIZE`."""
        self._closures += sum(match.closes_loop for match in estimate.matches)
        paths = self._loop.log.paths(max_rows=_MAX_POINTS)
        left = np.vstack([self._camera_panel(frame, estimate), self._saliency_panel(frame)])
        return np.hstack([left, np.vstack([self._plan_panel(frame, estimate, paths), _chart_panel(paths)])])

    def _camera_panel(self, frame: Frame, estimate: Estimate) -> Array:
        if frame.image is None:
            return _caption(np.zeros((*_VIEW[::-1], 3), np.uint8), [("no camera image", _WHITE)])
        panel, scale, corner = _fit(to_rgb(frame.image))
        _dots(panel, (estimate.trajectory_pixels_uv + 0.5) * scale + corner, 5, _TRAJECTORY)
        seen = [match for match in estimate.matches if match.pixel_uv is not None]
        tails = self._tails
        self._tails = {
            m.landmark_id: [*tails.get(m.landmark_id, ())[-_TAIL_FRAMES:], m.pixel_uv] for m in seen
        }
        for match in seen:
            tail = (np.array(self._tails[match.landmark_id]) + 0.5) * scale + corner
            colour = _CLOSING if match.closes_loop else _MATCH
            _lines(panel, [tail], colour)
            _lines(panel, [tail[-1] + _BOX], colour, width=3 if match.closes_loop else 1, closed=True)
            if match.search_covariance_px2 is not None:
                outline = ellipse_outlines(tail[-1:], match.search_covariance_px2[None] * scale**2)
                _lines(panel, outline, _WHITE, closed=True)
        movers = getattr(self._loop.robot.find_movers, "movers", None)
        for left, top, right, bottom in (mover.box for mover in movers or ()):
            box = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
            _lines(panel, [box * scale + corner], _MOVER, width=2, closed=True)
        legend = [
            ("trajectory", _TRAJECTORY),
            ("landmark", _MATCH),
            ("search area", _WHITE),
            ("loop closure", _CLOSING),
        ]
        return _caption(panel, legend if movers is None else [*legend, ("mover", _MOVER)])

    def _saliency_panel(self, frame: Frame) -> Array:
        """A user's model is never asked for the picture's sake, so its latest map is shown."""
        own = self._loop.robot.own_saliency
        if own and own.latest:
            image, latest = own.latest
            saliency = cv2.resize(np.maximum(values_of(latest), 0).astype(np.float32), image.shape[1::-1])
        elif self._attention and frame.image is not None:
            image, saliency = frame.image, self._attention.saliency_map(frame.image)
        else:
            return _caption(np.zeros((*_VIEW[::-1], 3), np.uint8), [("no saliency map", _WHITE)])
        levels = cv2.convertScaleAbs(saliency, alpha=255 / max(float(saliency.max()), 1e-9))
        heat = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
        panel, _, _ = _fit(cv2.addWeighted(heat, 0.8, to_rgb(image), 0.2, 0))
        return _caption(
            panel, [("saliency" if image is frame.image else "saliency, when last asked", _WHITE)]
        )

    def _plan_panel(self, frame: Frame, estimate: Estimate, paths: Paths) -> Array:
        panel = np.full((*_PLAN[::-1], 3), 255, np.uint8)
        shown = self._plan.walls or [paths.odometry - 2, paths.odometry + 2, paths.estimate]
        low_m, high_m = view_limits_m(shown, [], _PLAN[0] / (_PLAN[1] - 50))
        scale = _PLAN[0] / (high_m[0] - low_m[0])

        def pixels(points_m: Array) -> Array:
            return (points_m[..., :2] - (low_m[0], high_m[1])) * (scale, -scale) + (0, 28)

        ahead = self._camera.body_from_camera(frame.head)[:2, 2]
        angles_rad = math.atan2(ahead[1], ahead[0]) + np.linspace(-1, 1, 12) * self._camera.half_fov_rad
        cone_m = np.vstack([(0, 0), _CONE_M * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])])
        _fill(panel, [pixels(to_world(estimate.pose, cone_m))], _CONE)
        if rings := [_fixed_point(pixels(ring)) for ring in self._plan.blocked]:
            cv2.fillPoly(panel, rings, colours.rgb(colours.FURNITURE), cv2.LINE_AA, _SHIFT)
        _fill(panel, map(pixels, self._plan.furniture), colours.FURNITURE)
        _fill(panel, map(pixels, self._plan.walls), colours.WALL)
        landmarks = self._loop.robot.estimator.landmarks()
        _dots(panel, pixels(landmarks.positions_world_m), 3, colours.LANDMARK)
        matched = np.isin(landmarks.ids, [match.landmark_id for match in estimate.matches])
        rays = (
            np.array([pixels(estimate.pose), end]) for end in pixels(landmarks.positions_world_m[matched])
        )
        _lines(panel, rays, _MATCH)
        _lines(panel, [pixels(paths.odometry)], colours.ODOMETRY)
        _lines(panel, [pixels(paths.truth)], "#B4B4B4", width=3)
        _lines(panel, [pixels(paths.placed_m)], colours.ESTIMATE)
        outline_m = ellipse_outlines(estimate.pose[None, :2], estimate.covariance[None, :2, :2])
        _lines(panel, pixels(outline_m), colours.ESTIMATE, closed=True)
        _dots(panel, pixels(estimate.pose[None]), 9, colours.WRONG if estimate.lost else colours.ESTIMATE)

        state = f"{paths.times_s[-1] - paths.times_s[0]:.1f} s   {len(landmarks.ids)} landmarks"
        _write(panel, 18, [(f"{self._title}   {state}   {self._closures} closures", colours.TRUTH)])
        legend = [("truth", "#909090"), ("estimate", colours.ESTIMATE), ("dead reckoning", colours.ODOMETRY)]
        _write(panel, _PLAN[1] - 6, [*legend, ("landmarks", colours.LANDMARK)])
        return panel


def _chart_panel(paths: Paths) -> Array:
    panel = np.full((*_CHART[::-1], 3), 255, np.uint8)
    errors_m = np.hypot(*paths.errors[:, :2].T)
    odometry_m = np.hypot(*paths.errors_of(paths.odometry)[:, :2].T)
    band_m = 3 * np.sqrt(np.maximum(np.linalg.eigvalsh(paths.covariance[:, :2, :2])[:, 1], 0))
    band_m[paths.lost] = 0
    top_m = 0.1 * 2 ** math.ceil(math.log2(max(np.nanmax([band_m, errors_m]), 0.1) / 0.1))
    elapsed_s = paths.times_s - paths.times_s[0]
    left, right, top, bottom = 52, _CHART[0] - 14, 34, _CHART[1] - 22

    def curve(values_m: Array) -> Array:
        across = left + (right - left) * elapsed_s / max(elapsed_s[-1], 30)
        return np.column_stack(
            [across, bottom - (bottom - top) * np.where(values_m > top_m, np.nan, values_m) / top_m]
        )

    band = curve(band_m)
    _fill(panel, [np.vstack([(left, bottom), band, (band[-1, 0], bottom)])], colours.BAND)
    _lines(panel, [curve(odometry_m)], colours.ODOMETRY)
    _lines(panel, [curve(errors_m)], colours.ESTIMATE, width=2)
    _lines(panel, [np.array([(left, top), (left, bottom), (right, bottom)], float)], colours.WALL)
    now = [
        f"{name} {values[-1]:.2f} m" for name, values in (("error", errors_m), ("dead reckoning", odometry_m))
    ]
    legend = list(zip(now, (colours.ESTIMATE, colours.ODOMETRY), strict=True)) if paths.scored[-1] else []
    _write(panel, 22, [*legend, ("3 sigma", "#7FA9C7")], left)
    _write(panel, top + 8, [(f"{top_m:g} m", colours.WALL)], 4)
    _write(panel, bottom + 16, [(f"{max(elapsed_s[-1], 30):.0f} s", colours.WALL)], right - 36)
    return panel


def _fit(image_rgb: Array) -> tuple[Array, float, Array]:
    """The image centred in a panel, its scale, and its corner there."""
    size = np.array(image_rgb.shape[1::-1])
    scale = float(min(_VIEW / size))
    width, height = (size * scale).round().astype(int).clip(1).tolist()
    left, top = (_VIEW[0] - width) // 2, (_VIEW[1] - height) // 2
    panel = np.zeros((*_VIEW[::-1], 3), np.uint8)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    panel[top : top + height, left : left + width] = cv2.resize(
        image_rgb, (width, height), interpolation=interpolation
    )
    return panel, scale, np.array([left, top]) - 0.5


def _fixed_point(points: Array) -> Array:
    return (points.clip(-1e4, 1e4) * 2**_SHIFT).round().astype(np.int32)


def _lines(panel: Array, lines: Iterable[Array], colour: str, width: int = 1, closed: bool = False) -> None:
    """A line breaks where a point is NaN."""
    for line in lines:
        gaps = np.flatnonzero(np.isnan(line).any(axis=1))
        pieces = [line[start + 1 : end] for start, end in zip([-1, *gaps], [*gaps, len(line)], strict=True)]
        points = [_fixed_point(piece) for piece in pieces if len(piece) > 1]
        cv2.polylines(panel, points, closed, colours.rgb(colour), width, cv2.LINE_AA, _SHIFT)


def _fill(panel: Array, polygons: Iterable[Array], colour: str) -> None:
    for polygon in polygons:
        cv2.fillPoly(panel, [_fixed_point(polygon)], colours.rgb(colour), cv2.LINE_AA, _SHIFT)


def _dots(panel: Array, centres: Array, diameter_px: int, colour: str) -> None:
    """As lines of no length, which OpenCV draws in one call."""
    points = _fixed_point(centres[np.isfinite(centres).all(axis=1)])[:, None].repeat(2, axis=1)
    cv2.polylines(panel, list(points), False, colours.rgb(colour), diameter_px - 1, cv2.LINE_AA, _SHIFT)


def _caption(panel: Array, words: list[tuple[str, str]]) -> Array:
    panel[:24] //= 3
    _write(panel, 17, words)
    return panel


def _write(panel: Array, baseline: int, words: list[tuple[str, str]], left: int = 8) -> None:
    for text, colour in words:
        cv2.putText(
            panel, text, (left, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.48, colours.rgb(colour), 1, cv2.LINE_AA
        )
        left += cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.48, 1)[0][0] + 16
