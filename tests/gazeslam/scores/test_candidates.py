import numpy as np
import pytest

from gazeslam.results.paths import Paths
from gazeslam.results.sightings import LabelledSightings
from gazeslam.scores.candidates import candidate_metrics, candidate_table, label_fixed_points
from gazeslam.scores.poses import pose_metrics

FOCAL_PX = 230.0


def two_laps(scale=1.0):
    """Of 20 m each, with a frame every 0.1 m and 0.1 s."""
    angles_rad = np.arange(400) * 2 * np.pi / 200
    poses = np.column_stack([10 / np.pi * np.cos(angles_rad), 10 / np.pi * np.sin(angles_rad), angles_rad])
    estimate = poses[0] + (poses - poses[0]) * (scale, scale, 1)
    return Paths(
        np.arange(400) / 10, poses, poses, estimate, np.tile(np.eye(3), (400, 1, 1)), np.zeros(400, bool)
    )


def test_each_candidate_has_its_fate():
    views = {7: [10, *range(14, 31), 60, 212], 3: [20, 24, 25, 225], 9: [300, 304]}
    rows = sorted((frame, id_, 0, 0, frame == seen[0], 0) for id_, seen in views.items() for frame in seen)
    sightings = LabelledSightings.unlabelled(np.array(rows)[:, 0], np.array(rows)[:, 1:])
    sightings.is_wrong[sightings.frames == 225] = True
    attended = {
        "id": np.array([7, 5, 3, 9]),
        "frame": np.array([10, 10, 20, 300]),
        "last_frame": np.array([13, 12, 23, 303]),
        "pixel_uv": np.zeros((4, 2)),
    }
    table = candidate_table(attended, two_laps(), sightings, np.array([1, 0, 1, 1.0]))
    assert table["promoted"].tolist() == [True, False, True, True]
    assert table["matches"].tolist() == [19, 0, 2, 1]
    np.testing.assert_allclose(table["lifetime_s"], [2.0, 0.2, 0.5, 0.4])
    np.testing.assert_equal(table["found_again"], [1, 0, 0, np.nan])
    assert list(candidate_metrics(table).values()) == pytest.approx([4, 0.75, 3.1 / 4, 2.9 / 3, 1 / 3, 0.75])


@pytest.mark.parametrize(
    ("pixel_uv", "is_fixed"),
    [
        ((-30, -30), 1),  # on the wall
        ((20, 20), 1),  # on the box
        ((0.5, 0.5), 1),  # at its corner
        ((0.5, 20), 0),  # on its outline
        ((20, -1), 0),
        ((-30, 120), 1),  # on the floor, seen at a slant
        ((110, 0), 0),  # on a person
    ],
)
def test_the_truth_tells_fixed_points_from_crossings_and_movers(pixel_uv, is_fixed):
    def surface_points(frame, pixels_uv):
        u, v = pixels_uv.T
        depths_m = np.where((u > 0) & (v > 0), 2.0, 0.9 * FOCAL_PX / np.maximum(v, 0.9 * FOCAL_PX / 5))
        return np.column_stack([u / FOCAL_PX, v / FOCAL_PX, np.ones(len(u))]) * depths_m[:, None], u > 100

    found = label_fixed_points(
        np.zeros(1, int), np.array([pixel_uv]), np.zeros((1, 3)), FOCAL_PX, surface_points
    )
    assert found.tolist() == [is_fixed]


def test_an_error_of_scale_alone_leaves_none_when_rescaled():
    metrics = pose_metrics(two_laps(scale=1.02))
    assert metrics["ate_rmse_m"] > 0.08 and metrics["rescaled_ate_rmse_m"] < 1e-9
