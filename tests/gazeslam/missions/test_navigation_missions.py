"""The four navigation missions and `--map`, through the whole camera pipeline, in small buildings."""

import csv
import logging
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import gazeslam
from gazeslam.attention.images import read_image
from gazeslam.missions.relocalisation import RelocalisationJudge
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.sensors import Frame

TWO_ROOMS = """
[world]
walls = [[[0, 0], [7, 0], [7, 4.4], [0, 4.4], [0, 0]], [[3.5, 0], [3.5, 4.4]]]
doorways = [[3.5, 1.2], [3.5, 3.2]]

[route]
start = [1.6, 1.2, 0]
"""
CRATES = "\n[[events]]\nkind = 'obstacle'\nat_s = 1\nat = [3.5, {y}]\nsize_m = [0.4, 1.1, 1]\n"


@pytest.fixture
def scenario(tmp_path):
    def write(text):
        (tmp_path / "rooms.toml").write_text(TWO_ROOMS + text)
        return tmp_path / "rooms.toml"

    return write


def test_a_delivery_goes_round_a_blocked_doorway(scenario, tmp_path):
    mission = "[mission]\nkind = 'delivery'\ngoals = [[5.2, 1.2]]\n" + CRATES.format(y=1.2)
    result = gazeslam.run(scenario(mission), out=tmp_path / "run")
    assert (result.metrics["goals_reached"], result.metrics["collisions"]) == (1, 0)
    assert result.paths.truth[:, 1].max() > 2.7
    (leg,) = csv.DictReader((result.folder / "goals.csv").read_text().splitlines())
    assert 4.5 < float(leg["shortest_m"]) < float(leg["driven_m"])
    assert result.metrics["spl"] == pytest.approx(float(leg["shortest_m"]) / float(leg["driven_m"]))
    assert set(np.unique(read_image(result.folder / "grid.pgm"))) == {0, 205, 254}


def test_an_unreachable_goal_is_given_up_in_words(scenario, caplog):
    mission = "[mission]\nkind = 'delivery'\ngoals = [[5.2, 1.2]]\nsteer_by = 'odometry'\n"
    sealed = scenario(mission + CRATES.format(y=1.2) + CRATES.format(y=3.2))
    with caplog.at_level(logging.WARNING):
        metrics = gazeslam.run(sealed, settings={"slam.sightings": "ideal"}).metrics
    assert (metrics["goals_reached"], metrics["goals_given_up"], metrics["spl"]) == (0, 1, 0)
    assert "gave up on goal 1 at [5.2, 1.2]" in caplog.text and "no way there" in caplog.text


def test_the_truth_judges_a_robot_that_only_believes_it_has_arrived(scenario):
    mission = "[mission]\nkind = 'delivery'\ngoals = [[5.2, 1.2]]\nsteer_by = 'odometry'\n"
    bump = "[[events]]\nkind = 'bump'\nat_s = 1\nshift = [-0.4, 0, 0]\n"
    metrics = gazeslam.run(scenario(mission + bump), settings={"slam.sightings": "ideal"}).metrics
    assert (metrics["goals_reached"], metrics["goals_given_up"]) == (0, 0)
    assert metrics["goal_error_max_m"] == pytest.approx(0.4, abs=0.1)


def test_a_goal_in_a_wall_is_refused(scenario):
    with pytest.raises(gazeslam.InputError, match=r"mission.goals\[1\].*wall"):
        gazeslam.run(scenario("[mission]\nkind = 'delivery'\ngoals = [[1, 1], [3.5, 2.2]]\n"))


def test_exploration_covers_both_rooms_and_returns(scenario):
    path = scenario("[mission]\nkind = 'explore'\n")
    metrics = gazeslam.run(path).metrics
    assert metrics["coverage"] > 0.95
    assert (metrics["goals_reached"], metrics["collisions"]) == (1, 0)
    cut_short = gazeslam.run(path, settings={"mission.time_limit_s": 0.5}).metrics
    assert cut_short["coverage"] < 0.7 and cut_short["goals_reached"] == 0


def test_the_repeat_keeps_to_the_taught_path():
    metrics = gazeslam.run("room", settings={"mission.kind": "teach-repeat", "route.laps": 1}).metrics
    assert 0.005 < metrics["path_rmse_m"] < 0.10
    assert (metrics["goals_reached"], metrics["collisions"]) == (1, 0)


def test_a_kidnapped_robot_finds_itself_again():
    result = gazeslam.run("room", settings={"mission.kind": "kidnap", "mission.follow_up_s": 6})
    assert result.paths.carried.sum() == 1
    assert (result.metrics["relocalised_in_time"], result.metrics["confidently_wrong_frames"]) == (1, 0)


def test_a_run_in_a_saved_map_is_judged_on_relocalising():
    saved_map = gazeslam.run("room", settings={"route.laps": 1}).saved_map
    settings = {"world.seed": 0, "route.start_m": 5}
    metrics = gazeslam.run("room", 1, settings=settings, saved_map=saved_map, frames=60).metrics
    assert (metrics["relocalised_in_time"], metrics["confidently_wrong_frames"]) == (1, 0)


def test_a_robot_has_relocalised_once_it_is_near_and_says_so():
    judge = RelocalisationJudge(None, SimpleNamespace(truth=SimpleNamespace(pose=np.zeros(3))))
    sure, unsure = 1e-4 * np.eye(3), np.eye(3)
    far, turned, near = np.array([2.0, 0, 0]), np.array([0, 0, 3.0]), np.array([0.1, 0, 0])
    beliefs = [
        (far, sure, True),
        (far, unsure),
        (far, sure),
        (turned, sure),
        (near, sure, True),
        (near, sure),
    ]
    for step, belief in enumerate(beliefs):
        judge.watch(Frame(10 + 1.1 * step, np.zeros(3)), Estimate(*belief), None)
    assert judge.metrics() == {"relocalise_s": 5.5, "relocalised_in_time": 0}


def test_the_manuals_scenario_runs(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "navigation.md").read_text("utf-8")
    (tmp_path / "manual.toml").write_text(page.split("```toml\n")[1].split("```")[0])
    settings = {
        "slam.sightings": "ideal",
        "mission.steer_by": "odometry",
        "odometry.drift_sigma_rad_per_m": 0,
    }
    metrics = gazeslam.run(tmp_path / "manual.toml", settings=settings).metrics
    assert (metrics["goals"], metrics["goals_given_up"], metrics["collisions"]) == (2, 0, 0)
