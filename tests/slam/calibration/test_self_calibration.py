import numpy as np
import pytest

import gazeslam
from gazeslam.slam.calibration import floor
from gazeslam.slam.calibration.floor_alignment import find_shifts

FOCAL_PX = 160 / np.tan(np.radians(35))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_careful_users_errors_are_found_within_their_sigmas(recording, sign):
    start_m = recording.odometry[0, 1:3]
    recording.odometry[:, 1:3] = start_m + (recording.odometry[:, 1:3] - start_m) * (1 + sign * 0.03)
    metrics = recording.replay(
        time_offset_s=sign * 0.06,
        fx=FOCAL_PX * (1 - sign * 0.025),
        mount_rpy_rad=[0.026, sign * 0.05, -sign * 0.05],
    )
    found = metrics["calibration"]
    for name, truth, most in ("time_offset_s", 0, 0.005), ("fx", FOCAL_PX, 1.2), ("mount_rpy_rad", 0, 0.006):
        assert np.all(np.abs(np.subtract(found[name]["value"], truth)) < 3.5 * np.array(found[name]["sigma"]))
        assert np.max(found[name]["sigma"]) < most
    assert abs(found["odometry_scale"]["value"] - (1 + sign * 0.03)) < 0.015
    assert metrics["ate_rmse_m"] < 0.1 and metrics["nees_per_dof"] < 3 and metrics["trust"] == "good"


def test_a_height_beyond_belief_is_named_and_the_wheels_are_trusted(recording):
    metrics = recording.replay(mount_xyz_m=[0, 0, 1.3])
    assert metrics["trust"] == "doubtful" and "not the stated 1.30 m" in metrics["findings"][0]
    assert metrics["calibration"]["odometry_scale"]["value"] == 1 and metrics["nees_per_dof"] < 3


def test_the_floor_gives_the_scale_of_worn_wheels():
    def run(enabled):
        settings = {"odometry.scale_sigma": 0.03, "gaze.policy": "fixed", "slam.floor.enabled": enabled}
        return gazeslam.run("office", 1, settings=settings, frames=200).metrics

    without, with_floor = run(False), run(True)
    scale = with_floor["calibration"]["odometry_scale"]
    assert abs(scale["true"] - 1) > 0.03 and abs(scale["value"] - scale["true"]) < 3 * scale["sigma"] < 0.025
    assert with_floor["final_error_m"] < without["final_error_m"] / 4


def test_a_floor_without_texture_gives_no_measurement():
    plain = np.random.default_rng(0).normal(90, 1, (2, 100, 80)).astype(np.float32)
    fits = find_shifts(
        plain[0], plain[1, 10:-10, 10:-10].copy(), np.array([[0, 0], [26, 26]]), 26, np.array([10, 10]), 5.0
    )
    assert np.isnan(fits).all()


def test_a_height_that_nobody_stated_is_not_used(recording, monkeypatch):
    monkeypatch.setattr(floor.FloorOdometer, "step", lambda *_: pytest.fail("the floor was measured"))
    (recording.folder / "recording.toml").write_text("[camera]\nhorizontal_fov_deg = 70\n")
    assert recording.replay(frames=30)["calibration"]["odometry_scale"]["sigma"] == pytest.approx(0.02)


def test_a_straight_drive_and_a_parked_robot_learn_nothing_that_they_cannot_know():
    settings = {
        "camera.focal_error_sigma": 0.02,
        "camera.mount_error_sigma_rad": 0.03,
        "gaze.policy": "fixed",
    }
    straight = gazeslam.run("office", 1000, settings=settings, frames=120).metrics
    fx = straight["calibration"]["fx"]
    assert abs(fx["value"] - fx["true"]) < 3 * fx["sigma"] and straight["nees_per_dof"] < 3
    stop = {"route.waypoints": [[4, 2], [4.02, 2], [8, 2]], "route.laps": 1}
    stop["route.manoeuvres"] = [{"at": [4.02, 2], "stop_s": 10}]
    parked = gazeslam.run("office", 1000, settings=settings | stop, frames=60).metrics
    assert parked["travel_m"] < 0.05
    mount = parked["calibration"]["mount_rpy_rad"]
    assert min(mount["sigma"][1:]) > 0.9 * 0.03
