import numpy as np
import pytest

import gazeslam
from gazeslam.formats.trajectory_files import read_trajectory
from gazeslam.overrides import read_settings
from gazeslam.slam import estimator
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.smoothing.adjustment import Adjustment
from gazeslam.slam.smoothing.history import History
from gazeslam.slam.smoothing.settings import SmoothingSettings


def test_slopes_match_central_differences_with_every_calibration_free(monkeypatch):
    histories = []
    monkeypatch.setattr(estimator, "smooth", lambda history, *_: histories.append(history))
    settings = read_settings("realistic") | {"gaze.policy": "fixed", "gaze.tilt_rad": -0.25}
    gazeslam.run("room", 1, settings=settings, frames=50, smooth=True)
    adjustment = Adjustment(histories[0], SmoothingSettings())
    adjustment.solve()
    assert len(histories[0].floor) and np.median(adjustment.chi2) < 2

    monkeypatch.setattr("gazeslam.slam.smoothing.adjustment._INVERSE_DISTANCES_PER_M", (-np.inf, np.inf))
    change = np.append(np.random.default_rng(0).normal(0, 1e-6, adjustment._size), 0)
    linearised = (adjustment._linearise(adjustment._moved(sign * change)) for sign in (0, -1, 1))
    for here, before, after in zip(*([at.sightings, *at.others] for at in linearised), strict=True):
        predicted = np.einsum("mdk,mk->md", here.slopes, change[here.columns])
        measured = (before.residuals - after.residuals) / 2
        predicted *= measured != 0  # the other rows only damp the step
        assert np.linalg.norm(measured - predicted) < 0.05 * np.linalg.norm(predicted)


def test_a_smoothed_run_keeps_its_running_estimate_and_writes_the_path_and_a_coloured_map(tmp_path):
    plain = gazeslam.run("room", 0, frames=80)
    result = gazeslam.run("room", 0, frames=80, smooth=True, out=tmp_path / "run")
    np.testing.assert_array_equal(result.paths.estimate, plain.paths.estimate)
    assert plain.paths.smoothed is None and result.metrics["smoothed_ate_rmse_m"] < 0.03
    written = read_trajectory(result.folder / "smoothed.tum")
    np.testing.assert_allclose(written.planar, result.paths.smoothed, atol=1e-5)
    np.testing.assert_allclose(written.planar[0], plain.paths.truth[0], atol=1e-5)

    header, _, body = (result.folder / "map.ply").read_text().partition("end_header\n")
    cloud = np.loadtxt(body.splitlines())
    assert f"element vertex {len(cloud)}\n" in header and len(np.unique(cloud[:, 3:], axis=0)) > 5
    np.testing.assert_allclose(cloud[:, :3], result.smoothed_landmarks_m, atol=1e-4)


def test_a_smoother_that_fails_takes_neither_the_map_nor_the_path_with_it(monkeypatch, tmp_path):
    monkeypatch.setattr(estimator, "smooth", lambda *_: 1 / 0)
    with pytest.raises(gazeslam.GazeslamError, match="smoothing"):
        gazeslam.run("room", 0, frames=25, smooth=True, out=tmp_path / "run")
    with np.load(tmp_path / "run" / "map.npz") as archive:
        assert len(archive["patch_rgb"])


def test_sightings_at_one_azimuth_keep_their_own_values():
    history = History(Ekf(Camera(), OdometryDatasheet(), 0.0))
    key_frame, noises_rad2 = history.ekf.add_key_frame(), np.array([np.eye(2), 2 * np.eye(2)])
    rows = np.array([history.ekf.add_landmark(key_frame, np.ones(3), np.eye(3)) for _ in range(2)])
    bearings_rad = np.array([[0.1, 0.2], [0.1, -0.3]])
    history.begin(rows, rows, bearings_rad, noises_rad2)
    history.offer(rows, bearings_rad, noises_rad2)
    history.offer(rows, bearings_rad + 0.05, noises_rad2)  # a second search, which is not believed
    history.take(rows, rows, bearings_rad)
    np.testing.assert_array_equal(history.sightings["value"][2:], bearings_rad)
    np.testing.assert_array_equal(history.sightings["noise_rad2"][2:], noises_rad2)
