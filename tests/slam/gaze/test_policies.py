import numpy as np
import pytest

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import HeadDatasheet
from gazeslam.slam.base.estimates import Calibration, Estimate, Hints, Match
from gazeslam.slam.base.geometry import to_body
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.gaze.policies import GAZE_POLICIES
from gazeslam.slam.gaze.view import GazeView, KnownLandmarks

CAMERA, HEAD = Camera(), HeadDatasheet()
DRIFT = np.diag([0.1, 0.1, 0.01]) ** 2
STRAIGHT_M = np.column_stack([0.25 * np.arange(1, 17), np.zeros(16)])
LEFT_CORNER_M = np.array([(0.25, 0.0), *((0.5, 0.25 * step) for step in range(1, 16))])


def cluster(azimuth_rad, count=10):
    """Landmarks 6 m from the origin."""
    azimuths_rad = azimuth_rad + np.linspace(-0.15, 0.15, count)
    return 6 * np.column_stack([np.cos(azimuths_rad), np.sin(azimuths_rad)])


def head_path(policy, points_m, *, old=0, turn_rad=0.0, route_m=STRAIGHT_M, frames=50, hints=None, **more):
    """Pans and tilts on a robot that stays in place. Whatever is in view is tracked, but the first `old`."""
    gaze, head, path_rad = GAZE_POLICIES[policy](), HeadAngles(), []
    count = len(points_m)
    is_old = np.arange(count) < old

    def covariance_of(ids):
        """Landmarks share the pose's drift, unless they were mapped before it."""
        by_pose = [~is_old[row] * np.c_[np.eye(3, 2), (*points_m[row, ::-1] * (-1, 1), 0)] for row in ids]
        by_pose = np.vstack([np.eye(3), *by_pose])
        return by_pose @ DRIFT @ by_pose.T + 1e-6 * np.eye(len(by_pose))

    for index in range(frames):
        pose = np.array([0, 0, turn_rad * index / frames])
        offsets_m = np.column_stack([to_body(pose, points_m), np.zeros(count)])
        in_view = np.abs(np.arctan2(offsets_m[:, 1], offsets_m[:, 0]) - head.pan_rad) < CAMERA.half_fov_rad
        tracked, zeros = in_view & ~is_old, np.zeros(count, int)
        known = KnownLandmarks(
            offsets_m, tracked, 20.0 * is_old, zeros + 10, zeros, zeros, 30.0 * is_old, np.arange(count)
        )
        matches = tuple(Match(row, (0, 0), False, np.eye(2)) for row in np.flatnonzero(tracked))
        estimate = Estimate(pose, DRIFT, hints is not None, matches, hints=hints or Hints())
        parts = {"find_landmarks": lambda known=known: known, "find_covariance": covariance_of} | more
        view = GazeView(Frame(index / 10, pose, head=head), estimate, CAMERA, HEAD, route_m, **parts)
        step_rad = np.clip(np.subtract(gaze.choose(view), head), -0.15, 0.15)
        path_rad.append(head := HeadAngles(*(head + step_rad)))
    return np.array(path_rad)


def pans_rad(*arguments, **more):
    return head_path(*arguments, **more)[:, 0]


def test_fixed_and_sweep_ignore_the_landmarks():
    assert not pans_rad("fixed", cluster(1.5), old=10).any()
    sweep_rad = pans_rad("sweep", cluster(0), frames=120)
    np.testing.assert_array_equal(sweep_rad, pans_rad("sweep", cluster(1.5), old=10, frames=120))
    assert (sweep_rad.min(), sweep_rad.max()) == pytest.approx((-1.2, 1.2))


@pytest.mark.parametrize("policy", ["active", "behaviours"])
def test_the_head_turns_to_old_landmarks(policy):
    path_rad = pans_rad(policy, np.concatenate([cluster(-1.5), cluster(0)]), old=10)
    assert np.abs(path_rad + 1.5).min() < 0.8 * CAMERA.half_fov_rad


def test_active_turns_slowly_enough_to_track_however_fast_the_body_does():
    path_rad = pans_rad("active", cluster(0), turn_rad=1.5, frames=12)
    assert np.abs(np.diff(path_rad + 1.5 * np.arange(12) / 12)[1:]).max() < 0.061


def test_active_leaves_a_barren_view_for_known_landmarks():
    assert abs(pans_rad("active", cluster(1.5), frames=80)[-1] - 1.5) < CAMERA.half_fov_rad


def test_active_does_not_dither_between_equal_views():
    path_rad = pans_rad("active", np.concatenate([cluster(0.9), cluster(-0.9)]), frames=100)
    assert abs(abs(path_rad[-1]) - 0.9) < CAMERA.half_fov_rad
    assert np.abs(np.diff(path_rad[70:])).sum() < 0.3


def test_active_passes_by_old_landmarks_if_the_filter_has_not_drifted():
    def certain(ids):
        return 1e-8 * np.eye(3 + 3 * len(ids))

    points_m = np.concatenate([cluster(-1.5), cluster(0)])
    assert np.abs(pans_rad("active", points_m, old=10, find_covariance=certain)).max() < 0.3


def test_active_with_nothing_in_hand_looks_down_the_next_leg():
    assert pans_rad("active", cluster(0, 0), route_m=LEFT_CORNER_M, frames=25)[-1] == pytest.approx(
        1.35, abs=0.25
    )


def test_active_needs_no_joint_covariance():
    assert np.abs(pans_rad("active", cluster(0), find_covariance=None)).max() < 0.3


def floor_tilts_rad(steep_enough_rad):
    """Along a corridor whose floor gives a pair of views only to a camera that is tilted so far down."""
    gaze, head, pairs, tilts_rad = GAZE_POLICIES["active"](), HeadAngles(), 0, []
    matches, calibration = (Match(0, (0, 0)),) * 10, Calibration(np.ones(11), np.full(11, 0.005))
    for index in range(200):
        pose = np.array([index / 20, 0, 0])
        pairs += index % 8 == 0 and head.tilt_rad < (steep_enough_rad or 0)
        estimate = Estimate(pose, DRIFT, False, matches, calibration=calibration)
        frame, told = Frame(index / 10, pose, head=head), pairs if steep_enough_rad else None
        head = gaze.choose(GazeView(frame, estimate, CAMERA, HEAD, STRAIGHT_M, floor_pairs=told))
        tilts_rad.append(head.tilt_rad)
    return np.array(tilts_rad[50:])


def test_active_glances_as_far_down_as_the_floor_needs_and_never_stares():
    unused, rich, faint, plain = map(floor_tilts_rad, (None, -0.01, -0.35, -1.0))
    assert -0.35 < np.median(rich) <= np.median(unused)
    assert 0.05 < np.mean(faint < -0.35) < 0.4
    assert np.median(plain) > -0.35


@pytest.mark.parametrize("side", [-1, 1])
def test_a_lost_robot_sweeps_from_end_to_end_and_first_to_the_side_that_it_mapped(side):
    path_rad = side * pans_rad("active", cluster(0), hints=Hints(0.4 * side), frames=120)
    assert path_rad[4] == pytest.approx(0.4) and path_rad[15] > 1
    assert (path_rad.min(), path_rad.max()) == pytest.approx((-HEAD.pan_limit_rad, HEAD.pan_limit_rad))


def test_a_lost_robot_looks_where_it_can_test_its_lead():
    assert pans_rad("active", cluster(0), hints=Hints(1.0, -0.8))[-1] == pytest.approx(-0.8)


def test_three_behaviours_explore_the_emptier_side_when_they_have_enough():
    assert pans_rad("behaviours", cluster(0.2), frames=15)[-1] < -0.5
    assert pans_rad("behaviours", cluster(0.2, 3), frames=15)[-1] > 0
