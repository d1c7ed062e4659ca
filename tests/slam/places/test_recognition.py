import numpy as np
import pytest

import gazeslam


def test_a_loop_closes_by_appearance_after_drift_far_beyond_the_search_gate():
    blind_for_most_of_a_lap = {
        "events": [{"kind": "blind", "at_s": 12, "duration_s": 33}],
        "odometry.heading_noise_rad_per_sqrt_m": 0.04,
        "odometry.turn_noise_rad_per_sqrt_rad": 0.05,
    }
    metrics = gazeslam.run("lights-out", 1001, settings=blind_for_most_of_a_lap, frames=620).metrics
    assert metrics["ate_max_m"] > 1.0
    assert metrics["final_error_m"] < 0.1
    assert metrics["loop_closures"] > 5
    assert metrics["false_loop_closures"] == 0


def errors_m(result):
    return np.hypot(*result.paths.errors[:, :2].T)


@pytest.mark.parametrize(
    ("event", "word"),
    [
        ({"kind": "bump", "shift": [0.1, -0.15, -0.3]}, "moved without its wheels at 3.0 s"),
        ({"kind": "slip", "duration_s": 2, "left": 0.85, "right": 0.85}, "slipped at 3."),
        ({"kind": "slip", "duration_s": 1, "left": 0.8}, "slipped at 3."),
    ],
)
def test_a_mishap_is_noticed_named_and_ridden_out(event, word):
    result = gazeslam.run("office", 1002, settings={"events": [{"at_s": 3, **event}]}, frames=90)
    assert np.abs(result.paths.errors_of(result.paths.odometry)[-1]).max() > 0.3
    assert errors_m(result)[-1] < 0.1 and abs(result.paths.errors[-1, 2]) < 0.04
    assert result.metrics["trust"] == "good" and word in " ".join(result.metrics["findings"])


def test_a_robot_covered_while_parked_finds_that_it_has_not_moved():
    settings = {
        "route.manoeuvres": [{"at": [5.2, 1.8], "stop_s": 4}],
        "events": [{"kind": "blind", "at_s": 6, "duration_s": 0.8}],
    }
    result = gazeslam.run("room", 1003, settings=settings, frames=100)
    assert result.paths.lost[62] and not result.paths.lost[72:].any()
    assert errors_m(result)[-1] < 0.05


def test_a_knock_in_the_dark_is_found_out_when_the_light_returns():
    events = [
        {"kind": "blind", "at_s": 5, "duration_s": 1},
        {"kind": "bump", "at_s": 5.5, "shift": [0, 0.1, 0.25]},
    ]
    result = gazeslam.run("office", 1002, settings={"events": events}, frames=110)
    errors = result.paths.errors_of(result.paths.estimate)
    assert abs(errors[58, 2]) > 0.2 and abs(errors[-1, 2]) < 0.04 and not result.paths.lost[-1]


def test_two_laps_of_a_room_close_a_loop_unless_the_loop_closer_says_no():
    class Refuse:
        def verify(self, proposals):
            return ~proposals.closes_loop

    def closures(**settings):
        return gazeslam.run("room", 1000, settings={"gaze.policy": "fixed", **settings}, frames=300).metrics[
            "loop_closures"
        ]

    assert closures() > 5
    assert closures(**{"slam.loop_closer": Refuse()}) == 0


def test_a_slip_that_is_noticed_late_leaves_the_covariance_honest():
    metrics = gazeslam.run("slip", 0, frames=140).metrics
    assert metrics["nees_per_dof"] < 4 and metrics["confidently_wrong_s"] < 2


def test_the_next_tile_of_a_floor_is_not_taken_for_the_place():
    assert gazeslam.run("clutter", 206, frames=700).metrics["ate_max_m"] < 0.1


def test_a_place_that_only_the_floor_vouches_for_is_refused():
    assert gazeslam.run("gauntlet", 215, frames=350).metrics["confidently_wrong_s"] == 0
