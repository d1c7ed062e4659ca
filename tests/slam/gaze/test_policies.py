import math

import numpy as np
import pytest

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import HeadDatasheet
from gazeslam.slam.base.estimates import Estimate, Hints, Match
from gazeslam.slam.base.geometry import to_body
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.gaze.policies import GAZE_POLICIES
from gazeslam.slam.gaze.view import GazeView, KnownLandmarks

CAMERA, HEAD = Camera(), HeadDatasheet()
STRAIGHT_M = np.column_stack([0.25 * np.arange(1, 17), np.zeros(16)])
LEFT_CORNER_M = np.array([(0.25, 0.0), *((0.5, 0.25 * step) for step in range(1, 16))])


def cluster(azimuth_rad, count=10):
    """Landmarks 6 m from the origin."""
    azimuths_rad = azimuth_rad + np.linspace(-0.15, 0.15, count)
    return 6 * np.column_stack([np.cos(azimuths_rad), np.sin(azimuths_rad)])


def pans_rad(policy, points_m, *, old=0, turn_rad=0.0, route_m=STRAIGHT_M, frames=50, hints=None):
    """The head's path on a robot that stays in place. Whatever is in view is tracked, but the first `old`."""
    gaze, head, path_rad = GAZE_POLICIES[policy](), HeadAngles(), []
    count = len(points_m)
    is_old = np.arange(count) < old
    for index in range(frames):
        pose = np.array([0, 0, turn_rad * index / frames])
        offsets_m = np.column_stack([to_body(pose, points_m), np.zeros(count)])
        in_view = np.abs(np.arctan2(offsets_m[:, 1], offsets_m[:, 0]) - head.pan_rad) < CAMERA.half_fov_rad
        tracked = in_view & ~is_old
        known = KnownLandmarks(
            offsets_m,
            tracked,
            20.0 * is_old,
            np.full(count, 10),
            np.zeros(count, int),
            np.zeros(count),
            30.0 * is_old,
        )
        matches = tuple(Match(row, (0, 0), False, np.eye(2)) for row in np.flatnonzero(tracked))
        estimate = Estimate(pose, np.eye(3), hints is not None, matches, hints=hints or Hints())
        view = GazeView(
            Frame(index / 10, pose, head=head), estimate, CAMERA, HEAD, route_m, lambda k=known: k
        )
        step_rad = np.clip(np.subtract(gaze.choose(view), head), -0.15, 0.15)
        head = HeadAngles(*(head + step_rad))
        path_rad.append(head.pan_rad)
    return np.array(path_rad)


def test_fixed_and_sweep_ignore_the_landmarks():
    assert not pans_rad("fixed", cluster(1.5), old=10).any()
    sweep_rad = pans_rad("sweep", cluster(0), frames=120)
    np.testing.assert_array_equal(sweep_rad, pans_rad("sweep", cluster(1.5), old=10, frames=120))
    assert (sweep_rad.min(), sweep_rad.max()) == pytest.approx((-1.2, 1.2))


@pytest.mark.parametrize("policy", ["active", "behaviours"])
def test_the_head_turns_to_old_landmarks(policy):
    path_rad = pans_rad(policy, np.concatenate([cluster(-1.5), cluster(0)]), old=10)
    assert np.abs(path_rad + 1.5).min() < 0.8 * CAMERA.half_fov_rad


def test_active_holds_its_landmarks_while_the_body_turns():
    path_rad = pans_rad("active", cluster(0), turn_rad=1.5, frames=20)
    assert np.abs(path_rad + 1.5 * np.arange(20) / 20).max() < CAMERA.half_fov_rad - 0.15


def test_active_leaves_a_barren_view_for_known_landmarks():
    assert abs(pans_rad("active", cluster(1.5))[-1] - 1.5) < CAMERA.half_fov_rad


def test_active_does_not_dither_between_equal_views():
    path_rad = pans_rad("active", np.concatenate([cluster(0.9), cluster(-0.9)]), frames=100)
    assert abs(path_rad[-1]) > 0.4
    assert np.abs(np.diff(path_rad[30:])).sum() < 0.3


def test_active_looks_round_a_corner_only_when_short_of_landmarks():
    short, ample = (pans_rad("active", cluster(0, count), route_m=LEFT_CORNER_M)[-1] for count in (2, 10))
    assert short == pytest.approx(math.pi / 2, abs=0.15)
    assert abs(ample) < CAMERA.half_fov_rad


@pytest.mark.parametrize("side", [-1, 1])
def test_a_lost_robot_sweeps_from_end_to_end_and_first_to_the_side_that_it_mapped(side):
    path_rad = side * pans_rad("active", cluster(0), hints=Hints(0.4 * side), frames=70)
    assert path_rad[19] == pytest.approx(HEAD.pan_limit_rad)
    assert path_rad.min() == pytest.approx(-HEAD.pan_limit_rad)


def test_a_lost_robot_looks_where_it_can_test_its_lead():
    assert pans_rad("active", cluster(0), hints=Hints(1.0, -0.8))[-1] == pytest.approx(-0.8)


def test_active_does_not_peek_along_a_winding_way():
    right_then_left_m = np.array([(0.25, -0.1), (0.5, -0.3), *((0.6, 0.25 * step) for step in range(14))])
    assert abs(pans_rad("active", cluster(0, 2), route_m=right_then_left_m)[-1]) < CAMERA.half_fov_rad


def test_three_behaviours_explore_the_emptier_side_when_they_have_enough():
    assert pans_rad("behaviours", cluster(0.2), frames=15)[-1] < -0.5
    assert pans_rad("behaviours", cluster(0.2, 3), frames=15)[-1] > 0
