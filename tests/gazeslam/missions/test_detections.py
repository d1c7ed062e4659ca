import numpy as np
import pytest

import gazeslam
from gazeslam.missions.judging.detections import count_detections
from gazeslam.missions.judging.movers import TrueMover, visible_movers
from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.simulator import Simulator
from gazeslam.slam.base.sensors import Box, Command, Wheels

WALKER = TrueMover(1, True, Box(0, 0, 20, 60), visible_share=1, distance_m=3, speed_m_per_s=1)


@pytest.mark.parametrize(
    ("boxes", "mover", "due_found_false"),
    [
        ([Box(2, 0, 22, 60)], WALKER, (1, 1, 0)),
        ([Box(2, 0, 22, 60), Box(0, 0, 20, 60)], WALKER, (1, 1, 1)),
        ([Box(8, 0, 28, 60)], WALKER, (1, 0, 1)),
        ([], WALKER, (1, 0, 0)),
        ([Box(2, 0, 22, 60)], WALKER._replace(distance_m=6), (0, 0, 0)),
        ([Box(8, 0, 28, 60)], WALKER._replace(speed_m_per_s=0), (0, 0, 1)),
    ],
)
def test_counting(boxes, mover, due_found_false):
    counts = count_detections(boxes, [mover])
    assert (counts["due"], counts["found"], counts["false"]) == due_found_false


@pytest.mark.parametrize("renderer", ["fast", "pybullet"])
def test_a_person_on_the_edge_of_the_image_is_half_visible(renderer):
    settings = {"movers.people": 0, "camera.renderer": renderer, "world.furnishing": 0, "camera.height": 320}
    with Simulator(load_scenario("follow", settings)) as simulator:
        (whole,) = visible_movers(simulator)
        assert whole.visible_share > 0.9 and whole.distance_m == pytest.approx(2, abs=0.1)
        assert whole.box.left < 160 < whole.box.right
        edge_rad = simulator.settings.camera.half_fov_rad
        simulator.crowd.positions_m[0] = simulator.truth.pose[:2] + 2.5 * np.array(
            [np.cos(edge_rad), np.sin(edge_rad)]
        )
        simulator.step(Command(wheels=Wheels()))
        assert visible_movers(simulator)[0].visible_share == pytest.approx(0.5, abs=0.15)


def test_people_in_a_crowd_are_found_and_kept_out_of_the_map():
    metrics = gazeslam.run("crowd", 1, frames=500).metrics
    assert metrics["people_due"] > 50
    assert metrics["detection_precision"] > 0.8 and metrics["detection_recall"] > 0.8
    assert metrics["landmarks_on_movers"] <= 0.01 * metrics["landmarks_created"]
    assert metrics["collisions"] == 0


def test_an_empty_office_shows_no_movers():
    metrics = gazeslam.run("office", 1, settings={"slam.detect_movers": True}, frames=300).metrics
    assert metrics["detection_frame_share"] < 0.01


def test_the_robot_follows_the_colour_that_it_is_told():
    right = gazeslam.run("follow", 1, frames=300).metrics
    assert right["leader_in_view"] > 0.9 and right["other_picked"] < 0.02 and right["travel_m"] > 10
    wrong = gazeslam.run("follow", 1, settings={"mission.colour": "blue"}, frames=100).metrics
    assert wrong["leader_picked"] == 0


def test_people_who_fill_the_picture_are_not_taken_for_a_turn():
    """Three walk close past the lens after 23 s."""
    metrics = gazeslam.run("follow", 1013, frames=270).metrics
    assert metrics["heading_rmse_rad"] < 0.02 and not metrics["findings"]


def test_following_nobody_is_refused():
    with pytest.raises(gazeslam.InputError, match=r"set movers\.leader"):
        gazeslam.run("room", settings={"mission.kind": "follow"})


def test_people_who_pass_a_parked_robot_do_not_move_its_estimate():
    settings = {
        "route.waypoints": [[4, 2], [5.5, 2], [6, 2]],
        "route.laps": 1,
        "route.manoeuvres": [{"at": [5.5, 2], "stop_s": 25}],
        "gaze.policy": "fixed",
    }
    result = gazeslam.run("crowd", 1, settings=settings)
    assert result.metrics["people_due"] > 30
    assert np.ptp(result.paths.estimate[60:280], axis=0).max() < 0.02
