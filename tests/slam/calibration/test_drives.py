"""Recordings of robots whose wheels, height and coordinates are not the simulator's."""

import numpy as np
import pytest

import gazeslam
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import between, compose
from gazeslam.slam.calibration.height import HeightPrior


def poses_of(rows):
    return np.column_stack([rows[:, 1:3], np.unwrap(2 * np.arctan2(rows[:, 6], rows[:, 7]))])


def put(rows, poses):
    rows[:, 1:3], rows[:, 6], rows[:, 7] = poses[:, :2], np.sin(poses[:, 2] / 2), np.cos(poses[:, 2] / 2)


def reckoned(poses, gains):
    """The path that wheels report which overstate the way along and across each arc, and its turn."""
    path = [poses[0]]
    for step in map(between, poses, poses[1:]):
        arc = between(np.array([0, 0, step[2] / 2]), step) * gains
        path.append(compose(compose(path[-1], np.array([0, 0, arc[2]])), arc))
    return np.array(path)


def test_a_skid_steered_base_learns_its_turn_scale_and_reports_no_slip(recording):
    put(recording.odometry, reckoned(poses_of(recording.odometry), (1, 1, 1.6)))
    metrics = recording.replay(frames=100)
    assert metrics["calibration"]["odometry_turn_scale"]["value"] == pytest.approx(1.6, abs=0.08)
    assert (metrics["trust"], len(metrics["findings"])) == ("good", 1) and "skid" in metrics["findings"][0]
    assert metrics["ate_max_m"] < 0.1 and metrics["nees_per_dof"] < 3


def test_a_base_that_strafes_learns_its_sideways_scale(tmp_path):
    folder = gazeslam.run(
        "room", 1001, settings={"gaze.policy": "sweep"}, frames=80, record=True, out=tmp_path
    )
    folder = folder.folder / "recording"
    pans_rad = np.loadtxt(folder / "head.csv", delimiter=",", skiprows=1)[:, 1]
    (folder / "head.csv").unlink()
    for name, gain in ("groundtruth.tum", 1.0), ("odometry.tum", 1.2):
        rows = np.loadtxt(folder / name)
        put(rows, reckoned(poses_of(rows) + np.outer(pans_rad, (0, 0, 1)), (1, gain, 1)))
        np.savetxt(folder / name, rows)
    (folder / "recording.toml").write_text("[camera]\nhorizontal_fov_deg = 70\nmount_xyz_m = [0, 0, 0.9]\n")
    result = gazeslam.replay(folder, smooth=True)
    assert result.metrics["calibration"]["odometry_sideways_scale"]["value"] == pytest.approx(1.2, abs=0.04)
    assert result.metrics["nees_per_dof"] < 3
    assert np.abs(result.paths.smoothed - result.paths.truth)[:, :2].max() < 0.05


def test_the_covariance_spans_a_guessed_height_and_the_wheels(recording):
    metrics = recording.replay(frames=120, mount_xyz_m=[0, 0, 0.86])
    scale = metrics["calibration"]["odometry_scale"]
    assert max(abs(scale["value"] - 1), abs(scale["value"] - 0.9 / 0.86)) < 2 * scale["sigma"]
    assert metrics["nees_per_dof"] < 2 and "spans both" in metrics["findings"][0]


@pytest.mark.parametrize("floor_m", [0.0, 0.02, -0.05])
def test_the_blame_for_the_floors_offset_is_the_posterior_of_the_mixture(floor_m):
    prior = HeightPrior(Camera(height_error_sigma_m=0.005, height_guess_sigma_m=0.04), 0.02)
    scales, heights_m = np.meshgrid(np.linspace(-0.1, 0.1, 401), np.linspace(-0.2, 0.2, 401))
    density = sum(
        share * np.exp(-((heights_m / sigma) ** 2) / 2) / sigma for share, sigma in ((2, 0.005), (1, 0.04))
    )
    density *= np.exp(-((scales / 0.02) ** 2 + ((0.9 * scales + heights_m - floor_m) / 0.006) ** 2) / 2)
    variance_m2 = 1 / (0.006**-2 + 1 / (0.018**2 + 0.04**2))
    blame = prior.blame(floor_m * variance_m2 / 0.006**2, variance_m2)
    mean = np.average(scales, weights=density)
    assert blame.scale_error == pytest.approx(mean, abs=1e-5)
    assert blame.scale_variance == pytest.approx(np.average((scales - mean) ** 2, weights=density), rel=0.01)


def test_map_coordinates_do_as_well_as_a_start_at_zero(recording):
    shift_m, results = np.array([512_345.0, 5_412_345.0, 0.0]), []
    (recording.folder / "groundtruth.tum").unlink()
    for gain in 0, 1:
        np.savetxt(
            recording.folder / "odometry.tum", recording.odometry + gain * np.r_[0, shift_m, 0, 0, 0, 0]
        )
        results.append(gazeslam.replay(recording.folder, frames=30, smooth=True))
    near, far = results
    np.testing.assert_allclose(far.paths.estimate - shift_m, near.paths.estimate, atol=0.005)
    np.testing.assert_allclose(far.paths.smoothed - shift_m, near.paths.smoothed, atol=0.005)
    np.testing.assert_allclose(far.saved_map.positions_world_m, far.landmarks.positions_world_m, 0, 1e-6)
    assert np.abs(far.landmarks.positions_world_m - shift_m).max() < 200
