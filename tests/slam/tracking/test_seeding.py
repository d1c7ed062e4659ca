from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gazeslam.attention.attend import Region
from gazeslam.slam.tracking.patch.corners import has_a_twin
from gazeslam.slam.tracking.seeding import Seeder

PLACES_UV = [(30, 120), (160, 120), (290, 120)]


def shares_in_view(pan_rad=0.0, ahead_m=0.0, shown_from_u=0):
    """For a camera that makes this move in every frame, among points 2 m away."""
    ekf = SimpleNamespace(
        world_from_camera=np.eye(4),
        lens=SimpleNamespace(intrinsics=np.array([230.0, 230, 160, 120, 320, 240])),
        landmarks=SimpleNamespace(polar=np.array([[0, 0, 0.5]])),
    )
    known = {"last_pixel_uv": np.ones((1, 2)), "pixel_rate_uv": np.zeros((1, 2))}
    database = SimpleNamespace(id=np.zeros(1), is_tracked=np.ones(1, bool), misses=np.zeros(1), **known)
    observer = SimpleNamespace(is_shown=lambda pixels_uv: pixels_uv[:, 0] >= shown_from_u)
    seeder, move = Seeder(ekf, None, database, observer, None, None, 10), np.eye(4)
    move[:3, :3], move[2, 3] = Rotation.from_rotvec([0, -pan_rad, 0]).as_matrix(), ahead_m
    for _ in range(3):
        ekf.world_from_camera = ekf.world_from_camera @ move
        seeder.wanted(10)
    return seeder._shares_in_view([Region(np.array(place), (0, 0, 1, 1), 1, None) for place in PLACES_UV])


def test_a_turning_camera_keeps_what_it_turns_toward():
    left, middle, right = shares_in_view(pan_rad=0.04)
    assert left > middle > right == 0
    assert shares_in_view(pan_rad=-0.04) == pytest.approx([right, middle, left])


def test_driving_loses_the_sides_and_nothing_hidden_is_in_view():
    left, middle, right = shares_in_view(ahead_m=0.05)
    assert left == right < 0.5 < middle
    assert shares_in_view().tolist() == [1, 1, 1]
    assert shares_in_view(shown_from_u=50).tolist() == [0, 1, 1]


def test_a_corner_of_a_pattern_has_a_twin_and_a_lone_one_has_none():
    rows, columns = np.indices((33, 33))
    assert has_a_twin(np.uint8(40 + 150 * ((rows // 4 + columns // 4) % 2)))
    assert not has_a_twin(np.uint8(40 + 150 * ((rows > 16) & (columns > 16))))
