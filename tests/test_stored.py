"""What a release wrote opens in every later one. `stored/` holds a folder for each; never regenerate them."""

from pathlib import Path

import numpy as np
import pytest

import gazeslam

pytestmark = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name
)


def test_a_run_folder_is_drawn_and_its_scenario_drives_the_same_way(stored, tmp_path):
    assert gazeslam.plot([stored / "run"], tmp_path / "plot.png").stat().st_size > 10_000
    truth = np.loadtxt(stored / "run" / "groundtruth.tum")
    again = gazeslam.run(stored / "run" / "scenario.toml", frames=len(truth))
    np.testing.assert_allclose(again.paths.truth[:, :2], truth[:, 1:3], atol=1e-4)


def test_a_map_keeps_every_landmark(stored):
    ids = np.load(stored / "run" / "map.npz")["id"]
    result = gazeslam.run(stored / "run" / "scenario.toml", frames=2, saved_map=stored / "run" / "map.npz")
    assert len(ids) > 10
    assert sorted(result.saved_map.id) == sorted(ids)


def test_a_recording_replays_and_is_located_on_its_route(stored):
    assert gazeslam.replay(stored / "recording").metrics["frames"] == 7
    rows = gazeslam.locate_on_route(stored / "route.npz", stored / "recording" / "rgb").rows
    assert len(rows) == 7
