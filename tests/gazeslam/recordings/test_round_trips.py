"""Simulated runs, written out and replayed."""

import shutil

import numpy as np
import pytest

import gazeslam
from gazeslam.attention.images import read_image, write_image
from gazeslam.formats.series import Series
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import read_trajectory, write_tum

FRAMES = 90
MOUNT = {"camera.mount_xyz_m": [0.12, -0.05, 0.8], "camera.mount_rpy_rad": [0.02, 0.15, -0.1]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    pytest.importorskip("rosbags")
    out = tmp_path_factory.mktemp("recorded") / "run"
    result = gazeslam.run(
        "room", 3, settings=MOUNT, frames=FRAMES, out=out, record=True, bag=True, sightings=True
    )
    assert result.metrics["matches"] > 3 * FRAMES
    return result.paths, out


@pytest.fixture
def recording(run, tmp_path):
    return shutil.copytree(run[1] / "recording", tmp_path / "copy")


def test_a_recording_without_its_truth_repeats_the_estimate(run, recording):
    (recording / "groundtruth.tum").unlink()
    paths = gazeslam.replay(recording).paths
    assert (paths.estimate == run[0].estimate).all() and (paths.covariance == run[0].covariance).all()


def test_a_bag_repeats_the_estimate_and_carries_the_truth(run):
    paths = gazeslam.replay(run[1] / "bag").paths
    assert (paths.estimate == run[0].estimate).all()
    np.testing.assert_allclose(paths.truth, run[0].truth, atol=1e-12)


@pytest.mark.parametrize(
    "lens", [{}, {"camera.distortion_model": "fisheye", "camera.distortion": [0.02, 0, 0, 0]}]
)
def test_a_run_with_flaws_is_recorded_raw_and_replays_to_the_same_estimate(play, tmp_path, lens):
    pytest.importorskip("rosbags")
    settings, out = gazeslam.read_settings("realistic") | lens, tmp_path / "run"
    result = gazeslam.run("room", 3, settings=settings, frames=35, out=out, record=True, bag=True)
    assert result.metrics["matches"] > 0 and read_image(out / "recording/rgb/000000.png").shape == (
        240,
        320,
        3,
    )
    assert "latency" not in (out / "recording/recording.toml").read_text()
    for kind in ("recording", "bag"):
        assert (gazeslam.replay(out / kind).paths.estimate == result.paths.estimate).all()
    (out / "bag/recording.toml").unlink()
    bare, frames, _ = play(out / "bag")
    assert bare.camera.pinhole.intrinsics == pytest.approx(result.settings.camera.pinhole.intrinsics)
    assert frames[0].hidden.shape == frames[0].image.shape[:2] != (240, 320)


def test_a_bag_says_all_that_another_system_needs(play, tmp_path):
    pytest.importorskip("rosbags")
    gazeslam.run("room", 3, settings={"gaze.policy": "sweep"}, frames=6, out=tmp_path / "run", bag=True)
    own, own_frames, _ = play(tmp_path / "run")
    (tmp_path / "run" / "bag" / "recording.toml").unlink()
    bare, bare_frames, _ = play(tmp_path / "run")
    assert bare.camera.intrinsics == own.camera.intrinsics and abs(own_frames[-1].head.pan_rad) > 0.05
    np.testing.assert_allclose(
        bare.camera.body_from_camera(bare_frames[-1].head),
        own.camera.body_from_camera(own_frames[-1].head),
        atol=1e-9,
    )


def test_blacked_out_images_leave_dead_reckoning_and_say_so(run, recording):
    for path in (recording / "rgb").iterdir():
        write_image(path, np.zeros((240, 320, 3), np.uint8))
    paths = gazeslam.replay(recording).paths
    np.testing.assert_allclose(paths.estimate, paths.odometry, atol=1e-9)
    assert paths.covariance[-1, 2, 2] > 10 * run[0].covariance[-1, 2, 2]


def test_dropped_frames_and_odometry_at_other_times_cost_little(recording):
    lines = (recording / "rgb.txt").read_text().splitlines()
    kept = [line for index, line in enumerate(lines) if index % 7 != 3 and not 40 < index < 44]
    (recording / "rgb.txt").write_text("\n".join(kept))
    odometry = read_trajectory(recording / "odometry.tum")
    series, other_s = Series(odometry.times_s, odometry.planar, 2), np.arange(0, odometry.times_s[-1], 0.037)
    write_tum(recording / "odometry.tum", Trajectory.from_planar(other_s, list(map(series.at, other_s))))
    metrics = gazeslam.replay(recording).metrics
    assert metrics["heading_rmse_rad"] < 0.4 * metrics["odometry_heading_rmse_rad"]


def test_exported_sightings_replay_as_a_bearing_log(run):
    settings = MOUNT | {"bearings.sigma_rad": 0.002}
    metrics = gazeslam.replay(run[1] / "sightings.csv", settings=settings).metrics
    assert metrics["heading_rmse_rad"] < 0.5 * metrics["odometry_heading_rmse_rad"]


def test_ideal_sightings_are_recorded_too(tmp_path):
    result = gazeslam.run(
        "room", 3, settings={"slam.sightings": "ideal"}, frames=40, out=tmp_path / "a", record=True
    )
    assert result.metrics["matches"] > 40
    assert (gazeslam.replay(tmp_path / "a").paths.estimate == result.paths.estimate).all()


def test_a_robot_with_no_datasheet_may_have_its_camera_askew(recording):
    assert gazeslam.replay(recording, frames=1).settings.camera.mount_error_sigma_rad == 0
    (recording / "recording.toml").write_text("[camera]\nhorizontal_fov_deg = 70")
    assert gazeslam.replay(recording, frames=1).settings.camera.mount_error_sigma_rad == 0.04
