import shlex
from pathlib import Path

import pytest

import gazeslam
from gazeslam.running.setup import prepare
from gazeslam.scenarios.mission import mission_kinds
from gazeslam.scores.measurable import metrics_of

DETECTOR_OFF = {"slam.detect_movers": False}


@pytest.mark.parametrize("name", ["crowd", *mission_kinds()[1:]])
def test_a_run_gives_the_metrics_that_were_foretold(name):
    result = gazeslam.run(name, frames=1)
    figures = {key for key, value in result.metrics.items() if isinstance(value, int | float | None)}
    assert figures - {"format_version", "seed", "calibration"} == metrics_of(result.settings)


def test_turning_the_detector_off_lifts_its_limits_alone(cli):
    done = cli("run", "crowd", "--frames", 2, "--set", "slam.detect_movers=false", "--out", "off")
    assert done.status == 0 and "detection_recall" in done.err
    assert set(gazeslam.load_scenario("off").budget) == {"ate_rmse_m", "collisions"}


@pytest.mark.parametrize(
    "limit", [{"budget.detection_recall.min": 0.5}, {"budget": {"detection_recall": {"min": 0.5}}}]
)
def test_the_callers_own_limit_is_never_lifted(limit):
    with pytest.raises(gazeslam.InputError, match=r"budget\.detection_recall cannot be measured"):
        prepare("crowd", DETECTOR_OFF | limit)


def test_a_limit_that_cannot_be_measured_is_refused_with_a_way_on(cli):
    command = ["run", "crowd", "--frames", 2, "--set", "slam.sightings=ideal"]
    done = cli(*command)
    assert done.status == 2 and "slam.sightings = 'camera'" in done.err
    assert not Path("runs").exists()
    assert cli(*command, *shlex.split(done.err.partition(" add ")[2])).status == 0


def test_the_command_that_repeats_a_run_keeps_its_lifted_limits():
    assert "budget={}" in prepare("crowd", {"slam.sightings": "ideal", "budget": {}}).command


@pytest.mark.parametrize("option", [["--set", "budget.coverag=1"], ["--metric", "coverag"]])
def test_a_mission_does_not_run_to_its_end_before_a_typo_is_found(cli, option):
    done = cli("sweep", "explore", "--seeds", 0, "--frames", 1, "--jobs", 0, *option)
    assert done.status == 2 and "did you mean 'coverage'" in done.err
    assert not Path("sweeps").exists()


def test_a_figure_that_stays_unknown_is_missed_with_a_way_on(cli):
    settings = ["slam.sightings=ideal", "route.laps=1", "budget={wrong_matches=0}"]
    done = cli("run", "room", *(f"--set={setting}" for setting in settings))
    assert done.status == 1 and done.err.endswith("add --set budget.wrong_matches={}\n")
