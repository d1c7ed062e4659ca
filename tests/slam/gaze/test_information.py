import itertools

import numpy as np
import pytest

from gazeslam.base.errors import GazeslamError
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import HeadDatasheet, OdometryDatasheet
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import lift, wrap_rad
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.gaze.information import forecast
from gazeslam.slam.gaze.view import GazeView, KnownLandmarks

CAMERA, POSE = Camera(mount_xyz_m=(0.2, 0.1, 0.9)), np.array([1.0, -2.0, 2.5])
OFFSETS_M = np.array([(4, 0.5, 0.3), (3, -0.6, -0.4), (5, 0, 0.8), (0.2, 3, 0), (-3, 0, 2)])


def view_of(joint, is_tracked=True, **more):
    count = len(OFFSETS_M)
    zeros, ids = np.zeros(count), np.arange(count)
    known = KnownLandmarks(OFFSETS_M, np.full(count, is_tracked), zeros, zeros, zeros, zeros, zeros, ids)

    def covariance_of(ids):
        states = (3 * np.append(0, ids + 1)[:, None] + np.arange(3)).ravel()
        return joint[np.ix_(states, states)]

    head, estimate = HeadDatasheet(encoder_sigma_rad=0), Estimate(POSE, joint[:3, :3])
    return GazeView(
        Frame(0, POSE), estimate, CAMERA, head, np.zeros((0, 2)), lambda: known, covariance_of, **more
    )


@pytest.fixture
def joint():
    root = 0.01 * np.random.default_rng(0).normal(size=(18, 18))
    return root @ root.T


def kalman_update(joint, seen):
    """The pose's covariance after sighting some landmarks, with Jacobians by central differences."""

    def bearings_rad(state):
        points = np.column_stack([state[3:].reshape(-1, 3), np.ones(len(OFFSETS_M))])
        x, y, z = ((points @ np.linalg.inv(lift(state[:3])).T)[:, :3] - CAMERA.mount_xyz_m)[seen].T
        return np.append(np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)))

    points_m = (OFFSETS_M + CAMERA.mount_xyz_m) @ lift(POSE)[:3, :3].T + lift(POSE)[:3, 3]
    state = np.append(POSE, points_m)
    slopes = [wrap_rad(bearings_rad(state + step) - bearings_rad(state - step)) for step in 1e-6 * np.eye(18)]
    jacobian = np.transpose(slopes) / 2e-6
    innovation = jacobian @ joint @ jacobian.T + (0.3 / CAMERA.intrinsics[0]) ** 2 * np.eye(2 * len(seen))
    return (joint - joint @ jacobian.T @ np.linalg.solve(innovation, jacobian @ joint))[:3, :3]


def test_the_forecast_is_the_kalman_update_by_the_landmarks_in_view(joint):
    pans_rad, tilts_rad = [0, 1.5, np.pi], [0, 0, 0.6]
    found = view_of(joint).forecast(pans_rad, tilts_rad, ahead_m=0)
    expected = np.array([kalman_update(joint, seen) for seen in ([0, 1, 2], [3], [4])])
    np.testing.assert_allclose(found.sighted, expected, rtol=1e-4, atol=1e-9)
    nats = 0.5 * np.log(np.linalg.det(joint[:3, :3]) / np.linalg.det(expected))
    np.testing.assert_allclose(found.information_nats, nats, rtol=1e-4)


def test_a_landmark_counts_by_the_chance_of_finding_it(joint):
    found = view_of(joint, is_tracked=False).forecast(1.5, 0, ahead_m=0).sighted
    np.testing.assert_allclose(found, 0.8 * kalman_update(joint, [3]) + 0.2 * joint[:3, :3], rtol=1e-4)


def test_mended_drift_is_as_if_the_odometry_had_less_noise(joint):
    better = OdometryDatasheet(distance_noise_m_per_sqrt_m=0.005, heading_noise_rad_per_sqrt_m=0.001)
    expected = view_of(joint, odometry=better).forecast([0, -1.5], 0, ahead_m=1).sighted
    np.testing.assert_allclose(forecast(view_of(joint), [0, -1.5], 0, 1, (0.75, 0.96)).sighted, expected)


def test_a_grid_gives_what_each_direction_gives_alone_and_an_empty_view_nothing(joint):
    view, pans_rad, tilts_rad = view_of(joint), np.linspace(-3, 3, 13), np.array([-0.3, 0, 0.6])
    alone = [view.expected_information(*look) for look in itertools.product(pans_rad, tilts_rad)]
    np.testing.assert_allclose(view.expected_information(pans_rad[:, None], tilts_rad).ravel(), alone)
    assert view.expected_information([-1.5, np.pi], 0).tolist() == [0, 0]


def test_only_as_many_count_as_the_filter_takes(joint):
    found = view_of(joint, sightings_per_frame=2).forecast(0, 0, ahead_m=0).sighted
    np.testing.assert_allclose(found, kalman_update(joint, [0, 1]), rtol=1e-4, atol=1e-9)


def test_driving_blind_adds_the_odometrys_noise():
    blind = view_of(np.zeros((18, 18))).forecast(0, ahead_m=2).blind
    forward = np.array([np.cos(POSE[2]), np.sin(POSE[2]), 0])
    assert (forward @ blind @ forward, blind[2, 2]) == pytest.approx((2 * 0.01**2, 2 * 0.005**2), rel=1e-4)


def test_an_unknown_id_is_named(joint):
    with pytest.raises(GazeslamError, match="77 is not among"):
        view_of(joint).joint_covariance([1, 77])
