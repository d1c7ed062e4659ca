"""What a robot is told of itself, and what it reports having learned."""

import shutil
import tomllib

import numpy as np
import pytest

import gazeslam
from gazeslam.recordings.opening import open_recording
from gazeslam.scenarios.loader import with_overrides

ROUGH = {
    **{"camera.distortion": [-0.1, 0, 0, 0], "camera.distortion_error_sigma": 0.02, "camera.latency_s": 0.06},
    **{"camera.focal_error_sigma": 0.02, "camera.mount_error_sigma_rad": 0.03, "odometry.scale_sigma": 0.02},
}


class Learner:
    """Moves each value by a prior sigma, and narrows all but the roll to a tenth."""

    def __init__(self, camera, odometry):
        self.told = camera, odometry
        fx = 64 / 2 / np.tan(np.radians(35))
        self.start = np.array([0, 0, 0, 0, fx, fx, 31.5, 23.5, 0, 0.9, 1])
        self.priors = np.array([0.05, 0.03, 0.03, 0.03, 0.02 * fx, 0.02 * fx, 0, 0, 0.02, 0, 0.02])

    def step(self, frame):
        learned = min(frame.time_s / 0.3, 1) * (np.arange(11) != 1)
        calibration = gazeslam.Calibration(self.start + learned * self.priors, self.priors * 0.1**learned)
        return gazeslam.Estimate(frame.odometry_pose, np.eye(3), calibration=calibration)


def test_the_calibration_is_reported_and_serves_the_next_run(cli, quick, tmp_path):
    plugin = {"slam.estimator": Learner}
    first = gazeslam.run("room", frames=6, settings=quick | ROUGH | plugin, out="run", record=True)
    found = first.metrics["calibration"]
    assert found["time_offset_s"] == pytest.approx(
        {"value": 0.05, "sigma": 0.005, "prior_sigma": 0.05, "true": -0.06, "state": "estimated"}
    )
    assert found["mount_rpy_rad"]["sigma"] == pytest.approx([0.03, 0.003, 0.003])
    assert (found["k1"]["value"], found["cx"]["state"]) == (pytest.approx(-0.08), "taken as exact")
    assert first.metrics["unrevealed_calibration"] == ["mount_roll_rad"]
    assert 'id="calibration"' in (tmp_path / "run" / "report.html").read_text()
    assert (tmp_path / "run" / "calibration.png").exists()

    settings = gazeslam.read_settings("run/calibrated.toml")
    again = gazeslam.replay("run", settings=settings | plugin)
    camera, odometry = again.settings.camera, again.settings.odometry
    assert (camera.fx, *camera.distortion) == pytest.approx((found["fx"]["value"], -0.08, 0, 0, 0))
    assert (camera.time_offset_sigma_s, camera.mount_error_sigma_rad) == pytest.approx((0.005, 0.03))
    assert (odometry.scale, odometry.scale_sigma) == pytest.approx((1.02, 0.002 / 1.02))
    twice = {
        name: again.metrics["calibration"][name]["value"]
        for name in ("time_offset_s", "k1", "odometry_scale")
    }
    assert twice == pytest.approx({"time_offset_s": 0.1, "k1": -0.06, "odometry_scale": 1.02**2})

    shutil.copy("run/calibrated.toml", "run/recording/recording.toml")
    assert open_recording("run").settings.camera == camera

    simulated = gazeslam.run("room", 5, frames=2, settings=quick | ROUGH | settings | plugin).metrics
    assert simulated["calibration"]["time_offset_s"]["true"] == 0
    assert simulated["calibration"]["odometry_scale"]["true"] == pytest.approx(1.02, abs=0.006)


def test_the_estimator_gets_steps_corrected_by_the_known_scale(quick):
    exact = {f"odometry.{key}": 0 for key in ("scale_sigma", "distance_noise_m_per_sqrt_m")}
    paths = gazeslam.run("room", frames=30, settings=quick | exact | {"odometry.scale": 1.25}).paths
    true_m, reported_m, estimated_m = (
        np.linalg.norm(poses[-1, :2] - poses[0, :2])
        for poses in (paths.truth, paths.odometry, paths.estimate)
    )
    assert (reported_m / true_m, estimated_m / true_m) == pytest.approx((1.25, 1), abs=0.005)


def test_assumed_keys_reach_the_robot_and_its_recording_but_not_the_simulator(quick, tmp_path):
    built = []
    quick["slam.estimator"] = lambda camera, odometry: built.append(Learner(camera, odometry)) or built[-1]
    assumed = {
        "assumed.odometry.scale_sigma": 0.2,
        "assumed.camera.fx": 50,
        "assumed.head.encoder_sigma_rad": 0.1,
    }
    plain = gazeslam.run("room", frames=10, settings=quick)
    told = gazeslam.run("room", frames=10, settings=quick | assumed, out=tmp_path, record=True)
    np.testing.assert_array_equal(told.paths.odometry, plain.paths.odometry)
    camera, odometry = built[1].told
    assert (camera.fx, odometry.scale_sigma, odometry.turn_scale_sigma) == (50, 0.2, 0.02)
    recorded = tomllib.loads((tmp_path / "recording" / "recording.toml").read_text())
    assert (recorded["odometry"]["scale_sigma"], recorded["head"]["encoder_sigma_rad"]) == (0.2, 0.1)
    assert gazeslam.load_scenario(tmp_path).as_told.camera.fx == 50


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ({"assumed.odometry.scale_sgma": 0.1}, "did you mean 'scale_sigma'"),
        ({"assumed.odometry.scale_sigma": -1}, "assumed.odometry.scale_sigma is -1"),
        ({"assumed.camera.fx": 200, "camera.distortion": [-0.1, 0, 0, 0]}, "a lens with distortion"),
    ],
)
def test_a_wrong_assumption_is_named(overrides, words):
    with pytest.raises(gazeslam.InputError, match=words):
        gazeslam.load_scenario("room", overrides)


@pytest.mark.parametrize(
    ("overrides", "sigma_s"),
    [
        ({}, 0),
        ({"camera.latency_s": 0.3}, 0.05),
        ({"camera.latency_range_s": 0.01}, 0.05),
        ({"camera.latency_s": 0.3, "camera.time_offset_sigma_s": 0}, 0),
    ],
)
def test_a_robot_is_told_that_its_camera_may_be_late_but_not_by_how_much(overrides, sigma_s):
    resolved = with_overrides(gazeslam.load_scenario("room"), overrides)
    assert resolved.as_told.camera.time_offset_sigma_s == sigma_s


def test_a_recording_without_sigmas_has_an_ordinary_robots(quick, tmp_path):
    gazeslam.run("room", frames=2, settings=quick, out=tmp_path, record=True)
    recorded = open_recording(tmp_path).settings
    assert (recorded.camera.mount_error_sigma_rad, recorded.odometry.scale_sigma) == (0, 0.005)
    (tmp_path / "recording" / "recording.toml").write_text("[camera]\nfx = 45\nfocal_error_sigma = 0.001\n")
    bare = open_recording(tmp_path).settings
    assert (bare.camera.focal_error_sigma, bare.camera.centre_error_sigma_px) == (0.001, 0.64)
    assert (bare.camera.height_error_sigma_m, bare.odometry.scale_sigma) == (10, 0.02)
    measured = open_recording(tmp_path, {"camera.mount_xyz_m": [0, 0, 0.4]}).settings
    assert (measured.camera.height_error_sigma_m, measured.camera.height_guess_sigma_m) == (0.005, 0.04)
    assert (bare.odometry.turn_scale_sigma, bare.odometry.sideways_scale_sigma) == (0.3, 0.15)
    sigmas = {"camera.height_error_sigma_m": 0.002, "odometry.turn_scale_sigma": 0.01}
    stated = open_recording(tmp_path, sigmas).settings
    assert stated.camera.height_guess_sigma_m == stated.odometry.sideways_scale_sigma == 0
