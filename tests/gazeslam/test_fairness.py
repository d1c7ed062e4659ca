"""The robot's side is told nothing of the truth, and every policy is held to the same conditions."""

from dataclasses import asdict

import numpy as np
import pytest

import gazeslam
from gazeslam.sim.simulator import Simulator

# The truth differs by a knock, by wheels that spin, and by how far the route follower has come.
MISHAPS = [
    {"kind": "bump", "at_s": 0.5, "shift": [-0.4, 0.2, 0.3]},
    {"kind": "slip", "at_s": 1.2, "duration_s": 1, "left": 0.8, "right": 0.8},
]


@pytest.fixture
def same_senses(monkeypatch):
    """Every later run gets the frames of the first, whatever its own truth."""
    frames, step = {}, Simulator.step

    def replayed(simulator, command):
        frame = step(simulator, command)
        return frames.setdefault(frame.time_s, frame)

    monkeypatch.setattr(Simulator, "step", replayed)


def test_gaze_is_told_the_same_when_only_the_truth_differs(same_senses):
    def told_in(events):
        told = []

        class Spy:
            def choose(self, view):
                known = view.landmarks
                told.append((asdict(view.frame), asdict(view.estimate), view.route_ahead_body_m, known))
                told.append((view.joint_covariance(known.ids), view.expected_information([-1, 0, 1])))
                return gazeslam.HeadAngles()

        return told, gazeslam.run("room", frames=25, settings={"gaze.policy": Spy, "events": events}).paths

    (calm, calm_paths), (knocked, knocked_paths) = told_in([]), told_in(MISHAPS)
    assert np.abs(calm_paths.truth - knocked_paths.truth)[:, :2].max() > 0.3
    assert calm[-1][1][1] > 0
    np.testing.assert_equal(knocked, calm)


def test_an_agent_observes_the_same_when_only_the_truth_differs(same_senses):
    pytest.importorskip("gymnasium")

    def observed_in(events):
        with gazeslam.GazeEnv("room", {"events": events}) as environment:
            environment.reset(seed=0)
            return [environment.step(np.zeros(2))[0] for _ in range(20)]

    np.testing.assert_equal(observed_in([]), observed_in(MISHAPS))


@pytest.mark.parametrize("policy", gazeslam.choices()["gaze.policy"])
def test_every_policy_rests_at_the_stated_tilt(policy):
    from gazeslam.running.setup import prepare
    from gazeslam.running.simulation import open_session

    settings = {"gaze.policy": policy, "gaze.tilt_rad": -0.2, "slam.sightings": "ideal"}
    with open_session(prepare("room", settings)) as session:
        session.loop.run(5)
        assert session.loop.log.head_angles_rad()[-1, 1] == pytest.approx(-0.2, abs=0.005)
