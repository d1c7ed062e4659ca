"""The filter on exact bearings to a ring of points, with no image in sight."""

import numpy as np

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import compose, flatten, invert, lift
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.jumps import bend_to, jump_to
from gazeslam.slam.filter.sightings import Sightings
from gazeslam.slam.filter.slip import SlipMonitor

CAMERA, STEP = Camera(), np.array([0.05, 0.0, 0.0])
ANGLES = np.linspace(0, 2 * np.pi, 8, endpoint=False) + 0.3
POINTS_M = np.c_[1 + 3 * np.cos(ANGLES), 3 * np.sin(ANGLES), 0.3 + np.arange(8) % 3 * 0.7]


def polar(pose):
    camera_from_world = invert(lift(pose) @ CAMERA.body_from_camera(HeadAngles()))
    x, y, z = (POINTS_M @ camera_from_world[:3, :3].T + camera_from_world[:3, 3]).T
    return np.c_[np.arctan2(-x, z), np.arctan2(-y, np.hypot(x, z)), 1 / np.sqrt(x * x + y * y + z * z)]


def start():
    ekf = Ekf(np.zeros(3), CAMERA, OdometryDatasheet(), 0.001)
    ekf.predict(np.zeros(3), HeadAngles())
    return ekf


def drive(reported_steps):
    """The robot truly goes straight. Returns the filter, the true pose and the frames in which it slipped."""
    ekf, pose, slips = start(), np.zeros(3), []
    monitor, key_frame = SlipMonitor(ekf), ekf.add_key_frame()
    rows = np.array([ekf.add_landmark(key_frame, each, np.diag([1e-6, 1e-6, 0.01])) for each in polar(pose)])
    for step in reported_steps:
        pose = compose(pose, STEP)
        ekf.predict(step, HeadAngles())
        sightings = Sightings(ekf.expect(rows), polar(pose)[:, :2], np.tile(1e-6 * np.eye(2), (8, 1, 1)))
        ekf.update(sightings.take(monitor.check(sightings).agree))
        slips.append(monitor.is_slipping)
    return ekf, pose, np.flatnonzero(slips)


def test_the_odometrys_drift_is_learned():
    ekf, pose, slips = drive([STEP + np.array([0, 0, 0.015 * STEP[0]])] * 50)
    assert abs(ekf.biases[1] - 0.015) < 0.003
    assert abs(ekf.pose[2] - pose[2]) < 0.001
    assert not len(slips)


def test_slip_is_noticed_ridden_out_and_then_forgotten():
    ekf, pose, slips = drive([STEP] * 15 + [2 * STEP + np.array([0, 0, 0.03])] * 8 + [STEP] * 25)
    assert slips[0] == 15
    assert slips[-1] < 40
    assert np.abs(ekf.pose - pose).max() < 0.01


def blind_walk():
    ekf = start()
    first = ekf.add_key_frame()
    for index in range(200):
        ekf.predict(STEP, HeadAngles())
        if index == 99:
            middle = ekf.add_key_frame()
    return ekf, first, middle


def test_closing_a_loop_moves_the_key_frames_along_the_way():
    ekf, first, middle = blind_walk()
    bend_to(ekf, first, np.array([10.0, 0.6, 0.12]), 1e-4 * np.eye(3))
    assert abs(ekf.pose[1] - 0.6) < 0.03
    assert 0.1 < ekf.poses.world_from_frame[middle, 1, 3] < 0.25
    assert np.abs(ekf.poses.world_from_frame[first, :2, 3]).max() < 1e-6


def test_a_jump_takes_along_only_the_key_frames_that_were_carried():
    ekf, first, middle = blind_walk()
    carried = ekf.add_key_frame()
    jump_to(ekf, first, np.array([1.0, 2.0, 1.5]), 1e-4 * np.eye(3), np.array([carried]))
    np.testing.assert_allclose(ekf.pose, [1.0, 2.0, 1.5])
    np.testing.assert_allclose(flatten(ekf.poses.world_from_frame[carried])[:2], [1.0, 2.0], atol=1e-9)
    np.testing.assert_allclose(ekf.poses.world_from_frame[middle, :2, 3], [5.0, 0.0], atol=1e-9)
    assert ekf.pose_covariance[0, 0] < 0.02**2
