import gc
import json
import shutil
import weakref

import numpy as np
import pytest

import gazeslam
from gazeslam.base.ledger import LEDGER_FILE
from gazeslam.results.folder import read_metrics, read_paths

TIMINGS = ("loop_ms", "estimator_ms", "slowest_estimator_ms", "stage_ms")
FILES = {
    *("scenario.toml", "groundtruth.tum", "odometry.tum", "estimate.tum", "covariance.csv", "metrics.json"),
    *(
        "map.npz",
        "map.ply",
        "trajectory.png",
        "loops.csv",
        "report.html",
        "calibrated.toml",
        "calibration.png",
    ),
    *("timeline.csv", "candidates.csv"),
}


def untimed(metrics):
    return {name: value for name, value in metrics.items() if name not in TIMINGS}


def test_the_folder_holds_what_the_api_returned(room_run):
    assert {path.name for path in room_run.folder.iterdir()} == FILES | {"sightings.csv", LEDGER_FILE}
    metrics = read_metrics(room_run.folder)
    assert metrics == room_run.metrics
    paths = read_paths(room_run.folder, metrics)
    for name in ("times_s", "truth", "odometry", "estimate", "covariance"):
        np.testing.assert_allclose(getattr(paths, name), getattr(room_run.paths, name), atol=1e-12)
    assert (room_run.folder / "covariance.csv").read_text().startswith("timestamp,xx,xy,xt,yy,yt,tt\n")


def test_the_scores_agree_with_the_score_command(room_run):
    scored = gazeslam.score(room_run.folder / "groundtruth.tum", room_run.folder / "estimate.tum")
    assert scored["ate_rmse_m"] == pytest.approx(room_run.metrics["ate_rmse_m"], rel=1e-9)


def test_every_match_is_labelled_and_the_stages_add_up(room_run):
    metrics = room_run.metrics
    assert room_run.sightings.is_labelled_match.sum() == metrics["matches"] > 1000
    assert metrics["wrong_matches"] < 0.05 * metrics["matches"]
    assert metrics["loop_closures"] == len(room_run.closures.times_s) > 0
    assert {"physics", "render", "attention"} <= metrics["stage_ms"].keys()
    assert sum(metrics["stage_ms"].values()) == pytest.approx(metrics["loop_ms"])


def test_the_saved_scenario_repeats_the_run_file_for_file(tmp_path):
    first = gazeslam.run("room", 3, frames=30, settings={"gaze.policy": "sweep"}, out=tmp_path / "a")
    second = gazeslam.run(first.folder, frames=30, out=tmp_path / "b")
    assert untimed(first.metrics) == untimed(second.metrics)
    for name in FILES - {"metrics.json", "report.html"}:
        assert (first.folder / name).read_bytes() == (second.folder / name).read_bytes(), name


def test_by_default_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert gazeslam.run("room", frames=3).folder is None
    assert not any(tmp_path.iterdir())


def test_a_replay_without_the_truth_gives_the_same_estimate(tmp_path):
    run = gazeslam.run("room", 2, frames=40, record=True, out=tmp_path)
    (tmp_path / "recording" / "groundtruth.tum").unlink()
    replayed = gazeslam.replay(tmp_path / "recording")
    assert replayed.metrics["matches"] == run.metrics["matches"] > 0
    np.testing.assert_allclose(replayed.paths.estimate, run.paths.estimate, atol=1e-9)
    assert replayed.metrics["ate_rmse_m"] is None


def test_a_run_starts_lost_in_a_saved_map_and_saves_it_again(room_run, tmp_path):
    dark = {"events": [{"kind": "blind", "at_s": 0, "duration_s": 0.1}]}
    second = gazeslam.run(
        "room", 1, frames=60, settings=dark, saved_map=room_run.folder / "map.npz", out=tmp_path
    )
    assert second.paths.lost[0] and not second.paths.lost[-1]
    assert second.metrics["final_error_m"] < 0.15
    to_the_map = np.isin(second.sightings.landmark_ids, room_run.landmarks.ids)
    assert second.metrics["unjudged_matches"] == to_the_map.sum() > 0
    assert second.metrics["unjudged_loop_closures"] == second.sightings.closes_loop[to_the_map].sum() > 0
    report = (tmp_path / "report.html").read_text("utf-8")
    assert ", unjudged</figcaption>" in report and 'alt="first view"' in report
    assert gazeslam.run("room", 1, frames=2, saved_map=tmp_path).metrics["landmarks"] > 20


def test_a_truncated_map_is_refused_by_name(room_run, tmp_path):
    (tmp_path / "cut.npz").write_bytes((room_run.folder / "map.npz").read_bytes()[:5000])
    with pytest.raises(gazeslam.InputError, match=r"cut\.npz"):
        gazeslam.run("room", saved_map=tmp_path / "cut.npz")


class Failing:
    def __init__(self, frame, error):
        self.frames_left, self.error = frame, error

    def step(self, frame):
        if not self.frames_left:
            raise self.error
        self.frames_left -= 1
        return gazeslam.Estimate(frame.odometry_pose, np.eye(3))


def test_a_failure_names_the_frame_and_spares_earlier_results(room_run, tmp_path):
    folder = shutil.copytree(room_run.folder, tmp_path / "run")
    with pytest.raises(gazeslam.GazeslamError, match=r"frame 7: ValueError: oh.*unfinished-run"):
        gazeslam.run(
            "room", settings={"slam.estimator": Failing(7, ValueError("oh"))}, out=folder, overwrite=True
        )
    assert read_metrics(folder) == room_run.metrics
    partial = json.loads((folder / "unfinished-run" / "metrics.json").read_text())
    assert (partial["status"], partial["frames"]) == ("failed", 7)


def test_paths_reach_the_disk_while_the_run_goes_on(tmp_path, example):
    lines = []

    def look(done, total):
        if done == 205:
            lines.extend((tmp_path / "estimate.tum").read_text().splitlines())
            raise KeyboardInterrupt

    settings = {
        "slam.estimator": example("my_estimator.py:DeadReckoning"),
        "camera.width": 64,
        "camera.height": 48,
    }
    with pytest.raises(KeyboardInterrupt):
        gazeslam.run("room", settings=settings, out=tmp_path, progress=look)
    assert len(lines) == 201
    assert read_metrics(tmp_path)["frames"] == 205


def test_memory_stays_flat_over_many_runs():
    psutil = pytest.importorskip("psutil")
    resident_mb = []
    for seed in range(16):
        gazeslam.run("room", seed, frames=5)
        resident_mb.append(psutil.Process().memory_info().rss / 2**20)
    assert min(resident_mb[-3:]) - max(resident_mb[3:6]) < 15


def test_ideal_sightings_give_a_scored_map_that_no_camera_can_start_in(tmp_path):
    result = gazeslam.run("room", frames=100, settings={"slam.sightings": "ideal"}, out=tmp_path)
    assert result.metrics["map_error_m"] < 0.3
    with pytest.raises(gazeslam.InputError, match="only positions"):
        gazeslam.run("room", saved_map=tmp_path)


@pytest.mark.usefixtures("room_run")  # the first run's imports leave cycles of their own
def test_a_written_run_frees_its_world_without_the_cycle_collector(tmp_path):
    estimators = weakref.WeakSet()

    def build():
        estimators.add(estimator := Failing(99, None))
        return estimator

    gc.disable()
    try:
        gazeslam.run("room", frames=2, settings={"slam.estimator": build}, out=tmp_path, record=True)
        assert not estimators
    finally:
        gc.enable()
