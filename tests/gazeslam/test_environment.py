import runpy
import sys

import numpy as np
import pytest

import gazeslam

gymnasium = pytest.importorskip("gymnasium")


@pytest.mark.filterwarnings("error::UserWarning")
def test_gymnasiums_checker_passes():
    from gymnasium.utils.env_checker import check_env

    with gymnasium.make("gazeslam.environment:Gaze-v0", scenario="room").unwrapped as environment:
        check_env(environment)


def test_an_episode_is_the_run_of_the_same_seed():
    with gazeslam.GazeEnv("room", frames=25) as environment:
        environment.reset(seed=5)
        steps = [environment.step(np.zeros(2)) for _ in range(24)]
        with pytest.raises(gymnasium.error.ResetNeeded):
            environment.step(np.zeros(2))
    run = gazeslam.run("room", 5, frames=25, settings={"gaze.policy": "fixed"})
    assert [step[3] for step in steps] == [False] * 23 + [True]
    np.testing.assert_allclose([-step[1] for step in steps], np.hypot(*run.paths.errors[1:, :2].T), atol=1e-9)
    assert steps[-1][0]["landmarks"][0].sum() > 0


def test_the_example_agent_finishes(example, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", "10"])
    assert runpy.run_path(example("my_agent.py"))["info"]["metrics"]["frames"] == 10
