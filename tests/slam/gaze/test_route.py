import numpy as np

from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import to_body
from gazeslam.slam.gaze.route import RouteProgress


def route_of(*corners_m, yaws_rad):
    """Straight legs, each driven facing its own way, with a pose every 5 cm."""
    legs = [
        np.linspace(
            (*start, yaw), (*end, yaw), round(20 * np.hypot(*np.subtract(end, start))), endpoint=False
        )
        for start, end, yaw in zip(corners_m, corners_m[1:], yaws_rad, strict=False)
    ]
    poses = np.concatenate(legs)
    return poses, 0.05 * np.arange(len(poses))


RING = route_of(*[(0, 0), (6, 0), (6, 4), (0, 4)] * 2, (0, 0), yaws_rad=np.arange(8) * np.pi / 2)


def ahead_m(progress, pose, odometry=None, lost=False):
    return progress.ahead_body_m(Estimate(pose, np.eye(3), lost), pose if odometry is None else odometry)


def due_m(poses, row, pose):
    return to_body(pose, poses.take(row + 5 * np.arange(1, 17), axis=0, mode="clip")[:, :2])


def test_a_route_that_backs_up_and_doubles_back_is_taken_in_order():
    poses, travel_m = route_of((0, 0), (3, 0), (2, 0), (5, 0), (0, 0), yaws_rad=(0, 0, 0, np.pi))
    progress = RouteProgress(poses, travel_m)
    for row, pose in enumerate(poses):
        np.testing.assert_allclose(ahead_m(progress, pose), due_m(poses, row, pose), atol=0.06)


def test_progress_follows_the_estimate_where_the_wheels_overcount():
    progress = RouteProgress(*RING)
    for row, pose in enumerate(RING[0]):
        believed = pose + np.array([0.04, -0.03, 0.01])
        found_m = ahead_m(progress, believed, odometry=1.3 * pose)
        np.testing.assert_allclose(found_m, due_m(RING[0], row, believed), atol=0.16)


def test_a_lost_robot_has_no_route_and_takes_it_up_where_it_finds_itself():
    progress, poses = RouteProgress(*RING), RING[0]
    ahead_m(progress, poses[0])
    assert ahead_m(progress, poses[0], lost=True).shape == (0, 2)
    found_m = ahead_m(progress, poses[350], odometry=poses[0])
    np.testing.assert_allclose(found_m, due_m(poses, 350, poses[350]), atol=0.06)
