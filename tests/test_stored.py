"""What a release wrote opens in every later one. `stored/` holds a folder for each; never regenerate them."""

import csv
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import gazeslam
from gazeslam.results.folder import read_metrics, read_paths
from gazeslam.scores.poses import pose_metrics

STORED = Path(__file__).with_name("stored")


@pytest.fixture(params=sorted(STORED.iterdir()), ids=lambda path: path.name)
def stored(request):
    return request.param


def stored_as(pattern):
    return pytest.mark.parametrize("path", sorted(STORED.glob(pattern)), ids=lambda path: path.parent.name)


def test_a_run_folder_is_drawn_and_its_scenario_drives_the_same_way(stored, tmp_path):
    assert gazeslam.plot([stored / "run"], tmp_path / "plot.png").stat().st_size > 10_000
    truth = np.loadtxt(stored / "run" / "groundtruth.tum")
    again = gazeslam.run(stored / "run" / "scenario.toml", frames=len(truth))
    np.testing.assert_allclose(again.paths.truth[:, :2], truth[:, 1:3], atol=1e-4)


def test_a_run_folder_gives_the_scores_that_it_states(stored):
    metrics = read_metrics(stored / "run")
    again = pose_metrics(read_paths(stored / "run", metrics))
    for name in ("frames", "ate_rmse_m", "nees_per_dof", "odometry_ate_rmse_m"):
        assert again[name] == pytest.approx(metrics[name])


def test_a_map_keeps_every_landmark(stored):
    ids = np.load(stored / "run" / "map.npz")["id"]
    result = gazeslam.run(stored / "run" / "scenario.toml", frames=2, saved_map=stored / "run" / "map.npz")
    assert len(ids) > 10
    assert sorted(result.saved_map.id) == sorted(ids)


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_robot_finds_itself_in_a_map(release):
    run = STORED / release / "run"
    result = gazeslam.run(run, frames=30, saved_map=run)
    assert "started in an unknown place" in " ".join(result.metrics["findings"]) and not result.paths.lost[-1]
    assert result.metrics["final_error_m"] < 0.15


def test_a_recording_replays_and_is_located_on_its_route(stored):
    assert gazeslam.replay(stored / "recording").metrics["frames"] == 7
    rows = gazeslam.locate_on_route(stored / "route.npz", stored / "recording" / "rgb").rows
    assert len(rows) == 7
    assert rows[-1].confidence > 0.5


@stored_as("*/run-with-everything")
def test_a_bag_replays_like_the_recording_beside_it(path):
    from_bag, from_folder = gazeslam.replay(path / "bag"), gazeslam.replay(path / "recording")
    assert len(from_bag.paths) == 2
    np.testing.assert_allclose(from_bag.paths.estimate, from_folder.paths.estimate, atol=1e-6)


@stored_as("*/scenarios/*.toml")
def test_a_mission_keeps_its_budget(path):
    result = gazeslam.run(path, frames=2)
    assert result.settings.budget.keys() >= tomllib.loads(path.read_text())["budget"].keys()
    assert not result.misses


@stored_as("*/sweep")
def test_a_sweep_is_read_drawn_and_kept_when_another_joins_it(path, tmp_path):
    with (path / "results.csv").open() as file:
        rows = list(csv.DictReader(file))
    runs = [path / "runs" / row["run"] for row in rows]
    assert [read_metrics(run)["ate_rmse_m"] for run in runs] == [float(row["ate_rmse_m"]) for row in rows]
    assert gazeslam.plot(runs, tmp_path / "plot.png").stat().st_size > 10_000
    folder = shutil.copytree(path, tmp_path / "sweep")
    gazeslam.sweep(runs[0], [0], frames=2, jobs=0, out=folder, overwrite=True)
    for file in filter(Path.is_file, path.rglob("*")):
        place = folder / "earlier" / file.name if file.parent == path else folder / file.relative_to(path)
        assert place.read_bytes() == file.read_bytes()
