"""The filter on exact bearings to a ring of points, with no image in sight."""

import numpy as np

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import compose, flatten, invert, lift, rigid, rotation_from_rpy
from gazeslam.slam.filter.corrections import correct_loop, discrepancy, loosen_since, move_submaps
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.marginals import joint_covariance
from gazeslam.slam.filter.sightings import Sightings
from gazeslam.slam.motion.modes import MotionModes
from gazeslam.slam.motion.settings import MotionSettings

CAMERA, STEP = Camera(), np.array([0.05, 0.0, 0.0])
ANGLES = np.linspace(0, 2 * np.pi, 8, endpoint=False) + 0.3
POINTS_M = np.c_[1 + 3 * np.cos(ANGLES), 3 * np.sin(ANGLES), 0.3 + np.arange(8) % 3 * 0.7]


def polar(pose, shake_rad=(0, 0)):
    camera_from_world = invert(
        lift(pose)
        @ rigid(rotation_from_rpy(*shake_rad, 0), (0, 0, 0))
        @ CAMERA.body_from_camera(HeadAngles())
    )
    x, y, z = (POINTS_M @ camera_from_world[:3, :3].T + camera_from_world[:3, 3]).T
    return np.c_[np.arctan2(-x, z), np.arctan2(-y, np.hypot(x, z)), 1 / np.sqrt(x * x + y * y + z * z)]


def predict(ekf, step):
    ekf.move(step)
    ekf.aim(CAMERA.body_from_camera(HeadAngles()))


def start():
    ekf = Ekf(CAMERA, OdometryDatasheet(), 0.001)
    predict(ekf, np.zeros(3))
    return ekf


def drive(reported_steps, noise_rad=0.0, shake_rad=0.0):
    """The robot truly goes straight. Returns the filter, the true pose and the frames in which it slipped."""
    ekf, pose, slips, random = start(), np.zeros(3), [], np.random.default_rng(0)
    steps, key_frame = MotionModes(ekf, MotionSettings()), ekf.add_key_frame()
    rows = np.array([ekf.add_landmark(key_frame, each, np.diag([1e-6, 1e-6, 0.01])) for each in polar(pose)])
    for step in reported_steps:
        pose = compose(pose, STEP)
        predict(ekf, steps.expect(step, 0.1))
        bearings_rad = polar(pose, random.normal(0, shake_rad, 2))[:, :2] + random.normal(
            0, noise_rad, (8, 2)
        )
        sightings = Sightings(ekf.expect(rows), bearings_rad, np.tile(1e-6 * np.eye(2), (8, 1, 1)))
        ekf.update(sightings.take(steps.check(sightings, np.ones(8)).agree))
        slips.append(steps.is_slipping)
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


def test_a_slip_too_slight_for_one_frame_is_noticed_in_several():
    _, _, slips = drive([STEP] * 20 + [STEP / 0.75] * 20, noise_rad=1e-3)
    assert 21 < slips[0] < 30


def fit_after(true_step, noise_factors):
    ekf, pose, _ = drive([STEP] * 20)
    predict(ekf, STEP)
    bearings_rad = polar(compose(pose, true_step))[:, :2]
    sightings = Sightings(ekf.expect(np.arange(8)), bearings_rad, np.tile(1e-6 * np.eye(2), (8, 1, 1)))
    return MotionModes(ekf, MotionSettings()).fit(sightings, np.array(noise_factors), np.zeros(3))


def test_landmarks_that_agree_prove_a_jolt_only_if_an_ordinary_step_would_not_do():
    knock = np.array([0.05, -0.1, 0.03])
    ordinary, knocked = fit_after(STEP, [1.0] * 8), fit_after(STEP + knock, [1.0] * 8)
    assert ordinary.agreeing == knocked.agreeing == 8
    assert knocked.is_jolt and not ordinary.is_jolt
    assert np.abs(knocked.offset - knock).max() < 0.01


def test_a_landmark_that_has_been_noisy_is_no_witness_to_a_jolt():
    assert fit_after(STEP, [1.0] * 6 + [20.0, 500.0]).trusted == 6


def test_the_shake_of_the_camera_is_learned():
    smooth, shaken = (drive([STEP] * 70, 7e-4, shake_rad)[0].ride.shake_rad for shake_rad in (0, 0.012))
    assert smooth < 0.001 and 0.006 < shaken < 0.02


def blind_walk():
    ekf = start()
    first = ekf.add_key_frame()
    for index in range(200):
        predict(ekf, STEP)
        if index == 99:
            middle = ekf.add_key_frame()
    return ekf, first, middle


def test_closing_a_loop_moves_the_key_frames_along_the_way():
    ekf, first, middle = blind_walk()
    correct_loop(ekf, first, np.array([10.0, 0.6, 0.12]), 1e-4 * np.eye(3))
    assert abs(ekf.pose[1] - 0.6) < 0.03
    assert 0.1 < ekf.poses.world_from_frame[middle, 1, 3] < 0.25
    assert np.abs(ekf.poses.world_from_frame[first, :2, 3]).max() < 1e-6


def test_a_moved_submap_takes_along_the_later_key_frames_and_keeps_what_is_known_between_them():
    ekf, first, middle = blind_walk()
    carried = ekf.add_key_frame()
    for _ in range(20):
        predict(ekf, STEP)
    before = discrepancy(ekf, carried, ekf.pose)[1]
    is_moved = ekf.poses.alive & ~np.isin(np.arange(len(ekf.poses.alive)), [first, middle])
    motion = lift(np.array([1.0, 2.0, np.pi / 2])) @ invert(ekf.world_from_body)
    move_submaps(ekf, is_moved, motion, first, 1e-4 * np.eye(3))
    np.testing.assert_allclose(ekf.pose, [1.0, 2.0, np.pi / 2])
    np.testing.assert_allclose(flatten(ekf.poses.world_from_frame[carried])[:2], [1.0, 1.0], atol=1e-9)
    np.testing.assert_allclose(ekf.poses.world_from_frame[middle, :2, 3], [5.0, 0.0], atol=1e-9)
    assert joint_covariance(ekf, np.zeros(0, int))[0, 0] < 0.02**2
    after = discrepancy(ekf, carried, ekf.pose)[1]
    np.testing.assert_allclose(after.diagonal(), before.diagonal()[[1, 0, 2]], rtol=1e-3)


def test_a_shared_error_loosens_the_pose_against_older_key_frames_only():
    ekf, first, middle = blind_walk()
    before = [discrepancy(ekf, each, ekf.pose)[1] for each in (first, middle)]
    added = np.diag([0.04, 0.01, 0.0025])
    loosen_since(ekf, ekf.poses.serial[middle], added)
    np.testing.assert_allclose(discrepancy(ekf, first, ekf.pose)[1], before[0] + added, atol=1e-9)
    np.testing.assert_allclose(discrepancy(ekf, middle, ekf.pose)[1], before[1], atol=1e-9)
