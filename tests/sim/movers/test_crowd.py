import numpy as np
import pytest

from gazeslam.base.errors import InputError
from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.movers.bodies import body_from_limbs
from gazeslam.sim.movers.crowd import Crowd
from gazeslam.sim.planning.plan import plan_building


def gather(scenario="office", seed=0, **movers):
    settings = load_scenario(scenario, {"seed": seed} | {f"movers.{key}": n for key, n in movers.items()})
    plan = plan_building(settings)
    return Crowd(settings.movers, plan.route, plan.solids, 0.2, np.random.default_rng(seed)), plan


@pytest.mark.parametrize("seed", range(2))
def test_movers_walk_and_pause_clear_of_the_robot_and_the_furniture(seed):
    crowd, plan = gather(seed=seed, people=7, carts=1)
    poses, discs = plan.route.poses[:650], []
    for pose, speed in zip(poses, 10 * np.diff(plan.route.travel_m, prepend=0), strict=False):
        crowd.step(0.1, pose, speed)
        discs.append(crowd.discs())
    positions_m, radii_m = np.array(discs)[..., :2], discs[0][:, 2]
    gaps_m = np.linalg.norm(positions_m - poses[:, None, :2], axis=2) - radii_m - 0.2
    assert 0 < gaps_m.min() < 0.5
    assert min(solid.distances_m(positions_m.reshape(-1, 2)).min() for solid in plan.solids) > 0.1
    steps_m = np.linalg.norm(np.diff(positions_m, axis=0), axis=2)
    assert steps_m.sum(axis=0).min() > 10 and steps_m.max() < 0.15
    assert 0.02 < (steps_m < 0.005).mean() < 0.4


def test_the_leader_walks_the_route_to_its_end():
    crowd, plan = gather("room", leader="red")
    for _ in range(1000):
        crowd.step(0.1, np.array([-9.0, -9.0, 0.0]), 0.0)
    assert crowd.leader_has_arrived
    assert np.linalg.norm(crowd.positions_m[0] - plan.route.poses[-1, :2]) < 0.8


def test_a_walker_always_has_a_foot_on_the_floor_and_swings_each_arm_against_its_leg():
    phases_rad, ones = np.linspace(0, 2 * np.pi, 24), np.ones(24)
    poses = body_from_limbs(phases_rad, 0.4 * ones, ones, ones)
    feet_m = poses[:, 3:5] @ (0, 0, -0.49, 1)
    np.testing.assert_allclose(feet_m[..., 2].min(axis=1), 0, atol=1e-9)
    assert np.corrcoef(feet_m[:, 0, 0], poses[:, 7, 0, 3])[0, 1] < -0.7


def test_too_many_people_for_the_room_are_refused():
    with pytest.raises(InputError, match="room for only"):
        gather("room", people=40, carts=10)
