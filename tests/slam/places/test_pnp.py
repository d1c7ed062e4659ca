import numpy as np
import pytest

from gazeslam.slam.base.geometry import lift, wrap_rad
from gazeslam.slam.places.pnp import Rays, solve_pnp


def scene(pose, rng, count=10):
    rays = np.c_[np.ones(count), rng.uniform(-0.6, 0.6, count), rng.uniform(-0.4, 0.4, count)]
    points_m = (rays * rng.uniform(2, 4, (count, 1))) @ lift(pose)[:3, :3].T + [*pose[:2], 0]
    return points_m, rays + rng.normal(0, 0.001, rays.shape)


@pytest.mark.parametrize("yaw_rad", [0.0, 2.0, np.pi])
def test_the_pose_is_found_although_half_the_matches_are_wrong(yaw_rad):
    rng, pose = np.random.default_rng(0), np.array([7.0, -3.0, yaw_rad])
    points_m, rays = scene(pose, rng, 16)
    points_m[8:] = np.roll(points_m[8:], 1, axis=0)
    (found,) = solve_pnp(Rays(points_m, 0 * points_m, rays))
    assert found.inliers.tolist() == [True] * 8 + [False] * 8
    assert np.abs(wrap_rad(found.pose - pose)).max() < 0.03


def test_a_place_and_its_twin_are_both_proposed():
    points_m, rays = scene(np.zeros(3), np.random.default_rng(1))
    both_m = np.vstack([points_m, points_m + np.array([0, 20, 0])])
    found = solve_pnp(Rays(both_m, 0 * both_m, np.vstack([rays, rays])), most=3)
    assert sorted(round(each.pose[1]) for each in found) == [0, 20]


def test_no_matches_give_no_pose():
    assert solve_pnp(Rays(*np.zeros((3, 0, 3)))) == []
