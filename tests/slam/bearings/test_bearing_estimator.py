from dataclasses import replace

import numpy as np
import pytest

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import HeadDatasheet, OdometryDatasheet
from gazeslam.slam.base.geometry import between, compose, to_body, wrap_rad
from gazeslam.slam.base.sensors import Bearing, Frame
from gazeslam.slam.bearings import relinearising
from gazeslam.slam.bearings.estimator import BearingEstimator
from gazeslam.slam.bearings.log_noise import LogNoise
from gazeslam.slam.bearings.settings import BearingSettings
from gazeslam.slam.settings import SlamSettings

CAMERA = Camera(mount_xyz_m=(0.2, 0, 0.5))
ODOMETRY = OdometryDatasheet(
    scale_sigma=0, crab_sigma_rad=0.03, heading_noise_rad_per_sqrt_m=0.02, turn_noise_rad_per_sqrt_rad=0
)
SIGMA_RAD = 0.01
STEP = np.array([0.25, 0.01, 0.08])  # a lap of 19.6 m in 79 frames


def drive(seed, count=110, planar=True, start=(0.0, 0.0, 3.0), half_fov_rad=0.9):
    """Frames and true poses of a robot that circles among 14 landmarks, with the datasheet's errors."""
    random = np.random.default_rng(seed)
    pose = believed = np.array(start)
    around = np.exp(1j * (np.arange(14) * np.pi / 7)) * random.uniform(4.5, 6, 14) + 3.1j
    points_m = np.array([compose(pose, np.array([point.real, point.imag, 0]))[:2] for point in around])
    heights_m = random.uniform(-0.5, 1.5, 14)
    turn_scale, drift, crab_rad = random.normal(0, (0.02, 0.01, 0.03))
    frames, truth = [], []
    for index in range(count):
        ahead_m, left_m = (to_body(pose, points_m) - CAMERA.mount_xyz_m[:2]).T
        angles_rad = np.column_stack(
            [np.arctan2(left_m, ahead_m), np.arctan2(heights_m, np.hypot(ahead_m, left_m))]
        )
        bearings = tuple(
            Bearing(number, azimuth_rad, None if planar else elevation_rad, SIGMA_RAD)
            for number, (azimuth_rad, elevation_rad) in enumerate(random.normal(angles_rad, SIGMA_RAD))
            if abs(azimuth_rad) < half_fov_rad
        )
        frames.append(Frame(index / 2, believed, bearings=bearings))
        truth.append(pose)
        pose = compose(pose, STEP)
        reported = compose(np.array([0, 0, crab_rad]), STEP)
        reported[2] = STEP[2] * (1 + turn_scale) + drift * STEP[0]
        believed = compose(believed, reported + random.normal(0, (0.005, 0.001, 0.01)))
    return frames, np.array(truth)


def estimate(frames, bearings=None, **settings):
    estimator = BearingEstimator(CAMERA, ODOMETRY, HeadDatasheet(), SlamSettings(**settings), bearings)
    return [estimator.step(frame) for frame in frames], estimator


def errors(estimates, truth):
    differences = np.array([item.pose for item in estimates]) - truth
    return np.column_stack([differences[:, :2], wrap_rad(differences[:, 2])])


def rmse_m(estimates, truth):
    return np.sqrt(np.mean(np.sum(errors(estimates, truth)[:, :2] ** 2, axis=1)))


@pytest.mark.parametrize("planar", [True, False])
def test_the_estimate_beats_odometry_and_its_covariance_is_honest(planar):
    ours_m, odometry_m, nees = [], [], []
    for seed in range(5):
        frames, truth = drive(seed, planar=planar)
        estimates, _ = estimate(frames)
        ours_m.append(rmse_m(estimates, truth))
        odometry_m.append(
            rmse_m([replace(e, pose=f.odometry_pose) for e, f in zip(estimates, frames, strict=True)], truth)
        )
        for item, error in zip(estimates[5:], errors(estimates, truth)[5:], strict=True):
            nees.append(error @ np.linalg.solve(item.covariance, error) / 3)
    assert np.mean(ours_m) < np.mean(odometry_m) / 4
    assert 0.5 < np.mean(nees) < 2


def test_landmarks_keep_their_identities_and_state_their_error():
    frames, truth = drive(0)
    landmarks = estimate(frames)[1].landmarks()
    assert sorted(landmarks.ids) == list(range(14)) and (landmarks.distance_sigmas_m < 0.3).all()
    bearing = frames[-1].bearings[0]
    point_m = landmarks.positions_world_m[landmarks.ids == bearing.landmark_id, :2]
    ahead_m, left_m = to_body(truth[-1], point_m)[0] - CAMERA.mount_xyz_m[:2]
    assert np.arctan2(left_m, ahead_m) == pytest.approx(bearing.azimuth_rad, abs=0.1)


@pytest.mark.parametrize("planar", [True, False])
def test_misread_identities_do_little_harm(planar):
    frames, truth = drive(1, planar=planar)
    clean_m = rmse_m(estimate(frames)[0], truth)
    for index in range(0, len(frames), 6):  # the first one founds a landmark in the wrong place
        first, *rest = frames[index].bearings
        frames[index] = replace(
            frames[index], bearings=(first._replace(landmark_id=(first.landmark_id + 7) % 14), *rest)
        )
    assert rmse_m(estimate(frames)[0], truth) < clean_m + 0.08


@pytest.mark.parametrize("planar", [True, False])
def test_a_turn_that_the_wheels_missed_is_made_good(planar):
    frames, truth = drive(0, 130, planar)
    pivot = frames[100].odometry_pose
    for index in range(100, 130):
        believed = compose(pivot + np.array([0, 0, 0.4]), between(pivot, frames[index].odometry_pose))
        frames[index] = replace(frames[index], odometry_pose=believed)
    assert rmse_m(estimate(frames)[0][115:], truth[115:]) < 0.15


@pytest.mark.parametrize("sign", [1, -1])
def test_bearings_of_the_wrong_sign_fail_the_run(sign):
    frames, _ = drive(0)
    _, estimator = estimate(
        [
            replace(f, bearings=tuple(b._replace(azimuth_rad=sign * b.azimuth_rad) for b in f.bearings))
            for f in frames
        ]
    )
    verdicts = [(item.trust, "contradict the odometry" in item.text) for item in estimator.findings()]
    assert (("failed", True) in verdicts) if sign < 0 else not verdicts


def test_a_long_gap_widens_the_covariance_until_the_loop_closes():
    frames, truth = drive(2, count=130)
    frames[25:85] = [replace(frame, bearings=()) for frame in frames[25:85]]
    estimates, _ = estimate(frames)
    assert estimates[84].covariance[2, 2] > 10 * max(
        estimates[24].covariance[2, 2], estimates[100].covariance[2, 2]
    )
    assert any(match.closes_loop for item in estimates[85:] for match in item.matches)
    assert rmse_m(estimates[100:], truth[100:]) < 0.2


@pytest.mark.parametrize("planar", [True, False])
def test_the_limits_in_the_settings_hold(planar):
    frames, _ = drive(3, planar=planar, half_fov_rad=0.6)
    estimates, estimator = estimate(frames, loop_closure=False, landmarks_per_frame=2)
    assert max(len(item.matches) for item in estimates) == 2
    assert not any(match.closes_loop for item in estimates for match in item.matches)
    assert sum(len(item.new_landmarks) for item in estimates) > 14 >= len(estimator.landmarks().ids)


def test_the_map_is_pruned_to_its_limit():
    frames, _ = drive(3, planar=False)
    renamed = [
        replace(
            frame,
            bearings=tuple(b._replace(landmark_id=b.landmark_id + index // 12 * 14) for b in frame.bearings),
        )
        for index, frame in enumerate(frames)
    ]
    assert (
        len(estimate(renamed, max_landmarks=20)[1].landmarks().ids)
        <= 20
        < len(estimate(renamed)[1].landmarks().ids)
    )


def test_a_large_map_takes_only_the_means_from_hindsight(monkeypatch):
    frames, truth = drive(4)
    with_history = estimate(frames)[0]
    monkeypatch.setattr(relinearising, "SMALL_MAP", 5)
    alone = estimate(frames)[0]
    assert (alone[-1].pose != with_history[-1].pose).all() and rmse_m(alone, truth) < 0.25


def test_map_coordinates_change_nothing():
    near, far = (estimate(drive(5, 40, start=start)[0])[0][-1] for start in ((0.0, 0, 3), (5e5, 5e6, 3)))
    np.testing.assert_allclose(far.pose - (5e5, 5e6, 0), near.pose, atol=1e-4)


def test_bearings_hold_a_standing_robot_whose_odometry_creeps():
    first = drive(6, 1, half_fov_rad=2)[0][0]
    frames = [
        replace(
            first,
            time_s=index / 4,
            odometry_pose=compose(first.odometry_pose, np.array([index * 0.005, 0, 0])),
        )
        for index in range(200)
    ]
    estimates, _ = estimate(frames, BearingSettings(creep_m_per_s=0.03))
    assert np.hypot(*estimates[-1].pose[:2]) < 0.05


@pytest.mark.parametrize("planar", [True, False])
def test_hindsight_beats_the_running_estimate_and_fills_in_frames_without_bearings(planar):
    running_m, smoothed_m = [], []
    for seed in range(3):
        frames, truth = drive(seed, planar=planar)
        frames[30:45] = [replace(frame, bearings=()) for frame in frames[30:45]]
        estimates, estimator = estimate(frames)
        running_m.append(rmse_m(estimates, truth))
        smoothed_m.append(np.sqrt(2 * np.mean((estimator.smoothed().poses - truth)[:, :2] ** 2)))
    assert np.mean(smoothed_m) < 0.8 * np.mean(running_m)


def test_gaze_can_ask_for_the_joint_covariance_of_what_it_knows():
    estimates, estimator = estimate(drive(0, 40, planar=False)[0])
    ids = estimator.known_landmarks().ids
    joint = estimator.joint_covariance(ids)
    assert len(ids) > 1 and joint.shape == (3 + 3 * len(ids),) * 2
    np.testing.assert_allclose(joint[:3, :3], estimates[-1].covariance, atol=1e-9)


def test_bearings_that_go_unused_are_all_mapped_and_reported():
    frames, _ = drive(0, 50)
    renamed = [
        replace(
            frame, bearings=tuple(b._replace(landmark_id=b.landmark_id + 14 * index) for b in frame.bearings)
        )
        for index, frame in enumerate(frames)
    ]
    _, estimator = estimate(renamed)
    assert len(estimator.landmarks().ids) == sum(len(frame.bearings) for frame in frames)
    assert [(item.trust, item.text[:6]) for item in estimator.findings()] == [("failed", "Only 0")]


def test_a_change_of_speed_costs_the_same_at_any_frame_rate_and_steady_driving_nothing():
    totals = []
    for duration_s in (0.01, 0.1, 0.3):
        noise = LogNoise(BearingSettings(timing_sigma_s=0.1))
        variances = [
            noise.step_variances(np.array([0, 0, 0.4 * duration_s]), duration_s)[2] for _ in range(100)
        ]
        assert variances[-1] < 1e-10
        totals.append(sum(variances))
    assert totals == pytest.approx([0.04**2] * 3, rel=0.5)
