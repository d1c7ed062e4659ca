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
    with gazeslam.GazeEnv("room", frames=25, reward="error") as environment:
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


def test_a_policys_actions_repeat_its_run_and_info_holds_the_truth():
    settings = {"gaze.policy": "sweep", "gaze.tilt_rad": 0.1, "world.furnishing": 0.2}
    with gazeslam.GazeEnv("room", settings, reward=lambda info: info["error_m"]) as environment:
        environment.reset(seed=2)
        steps = [environment.step(environment.policy_action()) for _ in range(9)]
    paths = gazeslam.run("room", 2, frames=10, settings=settings).paths
    np.testing.assert_allclose([step[4]["true_pose"] for step in steps], paths.truth[1:])
    np.testing.assert_allclose([step[1] for step in steps], np.hypot(*paths.errors[1:, :2].T), atol=1e-9)


@pytest.mark.parametrize("reward", ["certainty", "information", "matches"])
def test_seeing_is_rewarded(reward):
    def total(events):
        with gazeslam.GazeEnv("room", {"events": events, "slam.sightings": "ideal"}, reward=reward) as env:
            env.reset(seed=0)
            return sum(env.step(np.zeros(2))[1] for _ in range(40))

    assert total([]) > total([{"kind": "blind", "duration_s": 9}]) + 0.5


def test_a_reset_can_keep_the_building():
    def first_view(seed, **options):
        observation, info = environment.reset(seed=seed, options=options)
        return info["building"], observation["image"].astype(float)

    with gazeslam.GazeEnv("room", {"world.furnishing": 0.2}) as environment:
        views = [first_view(4), first_view(5, keep_building=True), first_view(5)]
    assert [building for building, _ in views] == [4, 4, 5]
    assert 0 < np.abs(views[1][1] - views[0][1]).mean() < 4 < np.abs(views[2][1] - views[0][1]).mean()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_vector_environments_start_in_a_process_that_has_rendered():
    with gazeslam.GazeEnv("room") as environment:  # left open, so its driver is in use
        image = environment.reset(seed=0)[0]["image"]
        vector = gymnasium.make_vec("gazeslam.environment:Gaze-v0", 2, "async", scenario="room")
        try:
            vector.reset_async(seed=0)
            np.testing.assert_array_equal(vector.reset_wait(timeout=120)[0]["image"][0], image)
            vector.step_async(np.zeros((2, 2)))
            assert vector.step_wait(timeout=120)[4]["time_s"].tolist() == [0.1, 0.1]
        finally:
            vector.close(terminate=True)


def test_the_learning_example_plays_an_episode(example):
    learning = runpy.run_path(example("learn_gaze.py"))
    vector = gymnasium.make_vec("gazeslam.environment:Gaze-v0", 1, "sync", scenario="room", frames=8)
    rewards, errors_m = learning["play"](vector, np.array([0, 0, 0.2, 0.1, 0.1, 0]), [0])
    vector.close()
    assert rewards[0] > 0 and errors_m[0] < 0.05


def test_observations_and_a_policys_actions_lie_in_their_spaces():
    with gazeslam.GazeEnv("room", {"world.furnishing": 0.2, "camera.distortion": [-0.1, 0, 0, 0]}) as env:
        observation = env.reset(seed=0)[0]
        for _ in range(5):
            action = env.policy_action()
            assert observation in env.observation_space
            assert action in env.action_space
            observation = env.step(action)[0]
