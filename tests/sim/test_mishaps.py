from collections import Counter

import numpy as np
import pytest

import gazeslam
from gazeslam.base.errors import InputError
from gazeslam.scenarios.loader import dump_toml
from gazeslam.sim.planning.layout import lay_out
from gazeslam.sim.robot.route import plan_route
from gazeslam.sim.simulator import Simulator
from gazeslam.slam.base.sensors import Command

LOOP = {"route.waypoints": [[1.5, 1.5], [4.5, 1.5], [4.5, 3.5], [1.5, 3.5], [1.5, 1.5]]}


def drive(simulator):
    poses = [simulator.truth.pose]
    while simulator.step(Command()):
        poses.append(simulator.truth.pose)
    return np.array(poses)


def test_the_gauntlet_has_the_flaws_of_realistic():
    assert gazeslam.load_scenario("gauntlet") == gazeslam.load_scenario(
        "gauntlet", gazeslam.read_settings("realistic")
    )


def test_drawn_buildings_vary_and_their_routes_last_a_minute_and_come_back():
    gauntlet, drawn = gazeslam.load_scenario("gauntlet"), Counter()
    for seed in range(40):
        layout = lay_out(gauntlet.model_copy(update={"seed": seed}))
        drawn.update([layout.kind, layout.world.style])
        poses = plan_route(layout.route, layout.walls, gauntlet.drive, 2).poses
        assert 45 < len(poses) / 2 < 75
        assert np.hypot(*(poses[:-50, :2] - poses[-1, :2]).T).min() < 0.3
    assert len(drawn) == 9 and min(drawn.values()) >= 3


def test_a_resolved_scenario_repeats_its_mishaps_and_so_do_the_events_that_it_lists(tmp_path):
    mishaps = {"count": 5, "kinds": ["bump", "slip", "carry"]}
    scenario = gazeslam.load_scenario("room", {"mishaps": mishaps, "seed": 4, "route.laps": 1})
    (tmp_path / "again.toml").write_text(dump_toml(scenario))
    with Simulator(scenario, images=False) as first:
        poses, events = drive(first), first.drawn()["mishaps"]
    assert len(events) == 5 and {event["kind"] for event in events} == set(mishaps["kinds"])
    clear = {"world.furnishing": 0}  # furniture keeps clear of a listed carry
    for changes in ({}, {"mishaps.count": 0, "events": events} | clear):
        with Simulator(gazeslam.load_scenario(tmp_path / "again.toml", changes), images=False) as again:
            np.testing.assert_allclose(drive(again), poses, atol=1e-3)


def test_drawn_knocks_never_go_into_a_wall_and_carries_land_on_driven_ground(simulate):
    narrow = {"route.waypoints": [[1, 0.35], [5.5, 0.35], [5.5, 4.5]], "world.furnishing": 0}
    simulator = simulate(
        narrow | {"mishaps": {"count": 16, "kinds": ["bump", "bump", "carry"]}}, images=False
    )
    poses, events = drive(simulator), simulator.drawn()["mishaps"]
    assert min(solid.distances_m(poses[:, :2]).min() for solid in simulator.solids) > 0.195
    assert max(np.hypot(*event["shift"][:2]) for event in events if "shift" in event) > 0.25
    carries = [event for event in events if event["kind"] == "carry"]
    for carry in carries:
        gaps_m = np.hypot(*(poses[: round(10 * carry["at_s"]), :2] - carry["to"][:2]).T)
        assert gaps_m.min() < 0.3 and gaps_m[-1] > 1.6
    assert carries and len(events) == 16


def test_a_listed_knock_ends_at_the_wall(simulate):
    simulator = simulate(
        {"world.furnishing": 0, "events": [{"kind": "bump", "shift": [0, -3, 0]}]}, images=False
    )
    assert simulator.truth.pose[:2] == pytest.approx((1.5, 0.26), abs=0.012)


def test_people_come_in_unseen_and_are_then_met(simulate):
    simulator, seen_s = simulate(LOOP | {"mishaps": {"count": 1, "kinds": ["people"]}}), []
    while len(seen_s) < 3 and (frame := simulator.step(Command())):
        seen_s += [frame.time_s] * bool(simulator.mover_ids().any())
    (arrival,) = simulator.drawn()["mishaps"]
    assert 1 <= arrival["at_s"] < seen_s[0] and arrival["people"] == len(simulator.crowd.positions_m)


def test_mishaps_need_a_route():
    with pytest.raises(InputError, match="mishaps are drawn along a route"):
        gazeslam.load_scenario("explore", {"mishaps.count": 1})
