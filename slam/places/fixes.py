"""From a picture to poses of the robot: gists and SIFT propose them, and remembered points check them."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from gazeslam.attention.attend import Attention
from gazeslam.attention.gist import GistSearch, turned_likeness
from gazeslam.attention.sift import describe_points
from gazeslam.slam.base.geometry import Array, compose, invert, lift, wrap_rad
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.mapping.database import SIFT_SIDE_PX, SLANT_PRIOR
from gazeslam.slam.places.pnp import Rays, fit_pose, solve_pnp
from gazeslam.slam.places.tables import RememberedPoints, Views
from gazeslam.slam.tracking.observer import MAX_NOVELTY, Observer
from gazeslam.slam.tracking.patch.corners import to_tips
from gazeslam.slam.tracking.projection import Looks, find_in_view
from gazeslam.slam.tracking.protocol import Findings, Searches, View

_REGIONS, _MOST_CORNERS, _MOST_SEARCHES = 24, 60, 24
_SIFT_SCALES, _LEAST_SIFT_SIMILARITY = (0.75, 1.1, 1.6), 0.8
_LEAST_SCORE = 0.85  # of a patch's NCC
_SEARCH_SIGMAS_PX = (3.0, 12.0)  # the least and the most
_OBJECT_M = 1.0
_FLOOR_M = 0.15  # within this height of it, a point is on the floor
FIRM_POINTS = 3  # that fix a pose
_MISSING_PER_FOUND = 4  # points that say as much by their absence as one does by being found
_SHORTLIST_FACTOR, _NOVELTY_PER_NEIGHBOUR = 4, 0.04
_NEAR_VIEW_M, _NEAR_VIEWS = 0.8, 3
_MOST_TURN_WIDTHS = 0.5  # of the picture, between two views whose gists are compared
_NEAR_POINTS_M = 4.0  # from where they were first seen
_LEAST_GIST_LEAD = 0.03  # over chance, for a view to be proposed
# Of a pose at which a view's gist fits: the view is only near, and a step aside looks much like a turn.
_VIEW_COVARIANCE = np.diag([0.25, 0.25, 0.1]) ** 2
# Remembered points share errors that a fit cannot see, and the filter may yet use their sightings itself.
_FIT_VARIANCE_FACTOR, _LEAST_COVARIANCE = 4.0, np.diag([0.06, 0.06, 0.025]) ** 2


class Likeness(NamedTuple):
    """Of a picture's gist to that of the nearest view."""

    value: float = math.nan  # if there is no such view
    overlap: float = 0.0  # the share of the view that the picture shows
    remoteness: float = 1.0  # 0 at the view's very place, and 1 where it could hardly be recognised
    view: int = -1


class Proposal(NamedTuple):
    """A pose of the body that is worth a check."""

    pose: Array
    covariance: Array
    anchor: int  # of the view or the points behind it

    @property
    def loose_covariance(self) -> Array:
        return self.covariance


class Fix(NamedTuple):
    """A proposal, once the picture has been searched for what the map shows there."""

    pose: Array
    covariance: Array  # by the fit alone
    anchor: int
    rise_m: float  # of the body, since the map may be slightly tilted
    found: Array  # rows of remembered points, which agree on the pose
    findings: Findings  # of those
    missing: Array  # those that should have been found too
    likeness: Likeness

    @property
    def firmness(self) -> float:
        """From 0, where only the gist has a say, to 1, where points fix the pose or would have."""
        return min(max(len(self.found), len(self.missing) / _MISSING_PER_FOUND) / FIRM_POINTS, 1.0)

    @property
    def loose_covariance(self) -> Array:
        """Of the pose's true error against the anchor."""
        if len(self.found) < 2:
            return self.covariance + _VIEW_COVARIANCE
        return _FIT_VARIANCE_FACTOR * self.covariance + _LEAST_COVARIANCE


class Localiser:
    """Each method takes the `views` and the `points`, as rows, that it may use."""

    def __init__(
        self, ekf: Ekf, views: Views, points: RememberedPoints, observer: Observer, attention: Attention
    ) -> None:
        self._ekf = ekf
        self._views = views
        self._points = points
        self._observer = observer
        self._attention = attention

    def propose_by_gist(self, search: GistSearch, chance: float, views: Array, count: int) -> list[Proposal]:
        """At the views that look most alike, turned by as much as their pictures are shifted."""
        best, shifts = search.most_alike(self._views.gist[views], count, chance + _LEAST_GIST_LEAD)
        cameras = self._views.world_from_camera(self._ekf, views[best])
        yaws_rad = _turns_rad(self._level_from_camera, cameras) + shifts * self._width_rad
        return [
            Proposal(compose(np.array([*camera[:2, 3], yaw_rad]), -self._mount), _VIEW_COVARIANCE, anchor)
            for camera, yaw_rad, anchor in zip(
                cameras, yaws_rad, self._views.anchor[views[best]], strict=True
            )
        ]

    def propose_by_sift(self, view: View, points: Array, count: int) -> list[Proposal]:
        """By RANSAC, from corners inside attended regions and the points that resemble them most."""
        pixels_uv, matched = self._match(view, points)
        proposals = []
        for fit in solve_pnp(self._rays(pixels_uv, matched, None), count):
            anchors = self._points.anchor[matched[fit.inliers]]
            if len(anchors):
                pose = compose(fit.pose, -self._mount)
                proposals.append(Proposal(pose, _VIEW_COVARIANCE, _commonest(anchors)))
        return proposals

    def check(self, view: View, proposal: Proposal, views: Array, points: Array) -> Fix:
        """Search for each point that should be in view, and fit the pose to those that are found."""
        camera = lift(proposal.pose) @ self._level_from_camera
        rise_m = float(self._ekf.poses.world_from_frame[proposal.anchor, 2, 3] - camera[2, 3])
        camera[2, 3] += rise_m
        looks = self._in_view(camera, points)
        findings = self._search(view, looks, proposal.covariance)
        found = np.flatnonzero(findings.scores > _LEAST_SCORE)
        rays = self._rays(findings.pixels_uv[found], looks.rows[found], camera[:3, 3])
        fit = fit_pose(compose(proposal.pose, self._mount), proposal.covariance, rays)
        pose, found = compose(fit.pose, -self._mount), found[fit.inliers]
        sighted = looks.rows[found], findings.take(found), np.delete(looks.rows, found)
        likeness, anchor = self.likeness_at(view, pose, views), proposal.anchor
        if len(found) > 1:  # a tie must lead to the submap that bore it out, not to a neighbour
            anchor = _commonest(self._points.anchor[looks.rows[found]])
        return Fix(pose, fit.covariance, anchor, rise_m, *sighted, likeness)

    def near_anchors(self, pose: Array, views: Array, points: Array) -> Array:
        """Those of the views and the points that a camera at this pose could be compared with."""
        points = self._in_view(lift(pose) @ self._level_from_camera, points, _NEAR_POINTS_M).rows
        return np.union1d(
            self._views.anchor[self.near_views(pose, views)[:_NEAR_VIEWS]], self._points.anchor[points]
        )

    def pan_to_view_rad(self, pose: Array, views: Array) -> float | None:
        """At which the camera would look as it did in the nearest of the views, if one is near."""
        cameras = self._views.world_from_camera(self._ekf, views)
        distances_m = np.hypot(*(cameras[:, :2, 3] - pose[:2]).T)
        if not (distances_m < _NEAR_VIEW_M).any():
            return None
        east, north = cameras[distances_m.argmin(), :2, 2]
        return float(wrap_rad(math.atan2(north, east) - pose[2]))

    def near_views(self, pose: Array, views: Array, reach_m: float = _NEAR_VIEW_M) -> Array:
        """Those that show much of what a camera at this pose would, nearest first."""
        camera = lift(pose) @ self._level_from_camera
        cameras = self._views.world_from_camera(self._ekf, views)
        by_way = np.hypot(*(cameras[:, :2, 3] - camera[:2, 3]).T) / reach_m
        by_turn = np.arccos((cameras[:, :3, 2] @ camera[:3, 2]).clip(-1, 1)) / (
            _MOST_TURN_WIDTHS * self._width_rad
        )
        near = np.flatnonzero(np.maximum(by_way, by_turn) < 1)
        return views[near[np.argsort(np.hypot(by_way, by_turn)[near], kind="stable")]]

    def likeness_at(self, view: View, pose: Array, views: Array) -> Likeness:
        """To the nearest view, once the picture is turned as a camera at this pose is against it."""
        near = self.near_views(pose, views)[:1]
        if not len(near):
            return Likeness()
        camera, (other,) = (
            lift(pose) @ self._level_from_camera,
            self._views.world_from_camera(self._ekf, near),
        )
        homography = self._ekf.lens.pinhole.homography(other[:3, :3].T @ camera[:3, :3])
        value, overlap = turned_likeness(view.grey, homography, self._views.gist[near[0]])
        return Likeness(value, overlap, math.dist(camera[:2, 3], other[:2, 3]) / _NEAR_VIEW_M, int(near[0]))

    @property
    def _level_from_camera(self) -> Array:
        return invert(lift(self._ekf.pose)) @ self._ekf.world_from_camera

    @property
    def _mount(self) -> Array:
        return self._level_from_camera[:3, 3] * (1, 1, 0)

    @property
    def _width_rad(self) -> float:
        """The turn that shifts the picture's content by its whole width, taken as a mean over the picture."""
        return 2 * self._ekf.lens.pinhole.half_fov_rad

    def _in_view(self, camera: Array, points: Array, reach_m: float = math.inf) -> Looks:
        """The points that should be easiest to recognise from this pose of the camera, on many objects."""
        firsts = self._points.world_from_camera(self._ekf, points)
        is_near = np.hypot(*(firsts[:, :2, 3] - camera[:2, 3]).T) < reach_m
        points, firsts = points[is_near], firsts[is_near]
        ekf, table, own = self._ekf, self._points, np.arange(len(points))
        places = firsts, own, table.polar[points]
        shown, ideal_uv, warps, novelty = find_in_view(
            camera,
            ekf.lens.intrinsics,
            MAX_NOVELTY,
            own,
            *places,
            table.slant[points],
            table.seen_to_m[points],
        )
        looks = Looks(points[shown], ekf.lens.pixels(ideal_uv), warps, novelty)
        looks = looks.take(self._observer.is_shown(looks.pixels_uv))
        looks = looks.take(np.argsort(looks.novelty, kind="stable")[: _SHORTLIST_FACTOR * _MOST_SEARCHES])
        places_m = table.positions_world_m(ekf, looks.rows)
        better_neighbours = np.tril(on_one_object(places_m, places_m)).sum(axis=1)
        costs = looks.novelty + _NOVELTY_PER_NEIGHBOUR * better_neighbours
        return looks.take(np.argsort(costs, kind="stable")[:_MOST_SEARCHES])

    def _search(self, view: View, looks: Looks, covariance: Array) -> Findings:
        table, focal_px = self._points, self._ekf.lens.intrinsics[0]
        rows, pixels_uv, warps, _ = looks
        shift_m2 = covariance[0, 0] + covariance[1, 1]
        by_shift_px2 = shift_m2 / 2 * (focal_px * table.polar[rows, 2]) ** 2
        variances_px2 = np.column_stack([focal_px**2 * covariance[2, 2] + by_shift_px2, by_shift_px2 / 8])
        variances_px2 = variances_px2.clip(*np.square(_SEARCH_SIGMAS_PX))
        searches = Searches(
            pixels_uv,
            variances_px2[:, :, None] * np.eye(2),
            table.patch[rows],
            warps,
            table.slant_information[rows] + SLANT_PRIOR,
            table.blur_px2[rows],
            np.zeros(len(rows), bool),
            table.descriptor[rows],
        )
        return self._observer.tracker.find(view, searches)

    def _match(self, view: View, points: Array) -> tuple[Array, Array]:
        attended = np.zeros_like(view.grey)
        for region in self._attention.regions(view.image, _REGIONS):
            left, top, right, bottom = region.box
            attended[top:bottom, left:right] = 1
        smooth = cv2.GaussianBlur(view.grey, (3, 3), 0)
        corners = cv2.goodFeaturesToTrack(smooth, _MOST_CORNERS, 0.01, 5, mask=attended, blockSize=5)
        if corners is None or not len(points):
            return np.zeros((0, 2)), points[:0]
        corners = to_tips(smooth, corners.reshape(-1, 2)).astype(float)
        sizes_px = np.tile(_SIFT_SCALES, len(corners)) * SIFT_SIDE_PX
        descriptors = describe_points(view.grey, corners.repeat(len(_SIFT_SCALES), axis=0), sizes_px)
        similarity = (
            (descriptors @ self._points.sift[points].T).reshape(len(corners), -1, len(points)).max(axis=1)
        )
        # Each point takes its own best corner, so that a place and its twin are both proposed.
        corner, best = similarity.argmax(axis=0), similarity.max(axis=0)
        chosen = np.argsort(-best, kind="stable")[:_MOST_CORNERS]
        chosen = chosen[best[chosen] > _LEAST_SIFT_SIMILARITY]
        return corners[corner[chosen]], points[chosen]

    def _rays(self, pixels_uv: Array, rows: Array, camera_m: Array | None) -> Rays:
        """To remembered points. With no `camera_m`, each is seen from as high as it was at first."""
        ekf, table = self._ekf, self._points
        firsts_m = table.world_from_camera(ekf, rows)[:, :3, 3]
        points_m = table.positions_world_m(ekf, rows)
        # A point may lie nearer or farther along its first ray.
        along_m = (points_m - firsts_m) * (
            np.sqrt(table.inverse_distance_variance[rows]) / table.polar[rows, 2]
        )[:, None]
        points_m[:, 2] -= firsts_m[:, 2] if camera_m is None else camera_m[2]
        azimuths_rad, elevations_rad = ekf.lens.bearings(pixels_uv)[0].T
        rays = np.column_stack([-np.sin(azimuths_rad), -np.tan(elevations_rad), np.cos(azimuths_rad)])
        return Rays(points_m, along_m, rays @ self._level_from_camera[:3, :3].T)


def on_one_object(first_m: Array, second_m: Array) -> Array:
    """For each pair of points, whether they may move or repeat as one: close on the plan, or on the floor."""
    is_floor = np.outer(np.abs(first_m[:, 2]) < _FLOOR_M, np.abs(second_m[:, 2]) < _FLOOR_M)
    return is_floor | (cdist(first_m[:, :2], second_m[:, :2]) < _OBJECT_M)


def _commonest(anchors: Array) -> int:
    return int(np.bincount(anchors).argmax())


def _turns_rad(starts: Array, ends: Array) -> Array:
    """About the upright axis, that best take the attitudes of some poses to those of others."""
    turns = ends[..., :3, :3] @ starts[..., :3, :3].swapaxes(-1, -2)
    return np.arctan2(turns[..., 1, 0] - turns[..., 0, 1], turns[..., 0, 0] + turns[..., 1, 1])
