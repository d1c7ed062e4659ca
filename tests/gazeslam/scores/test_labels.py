"""The scene: a wall at z = 6 m, and left of x = 0 a board at z = 3 m. The camera slides along x."""

import numpy as np
import pytest

from gazeslam.results.paths import Paths
from gazeslam.results.sightings import LabelledSightings
from gazeslam.scores.labels import label_sightings, mark_closures
from gazeslam.scores.landmarks import landmark_metrics, loop_recall
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.estimates import Landmarks

CAMERA = Camera()
POSES = np.tile(np.eye(4), (5, 1, 1))
POSES[:, 0, 3] = 0.2 * np.arange(5)


def surface_points(frame, pixels_uv):
    origin_m, rays = POSES[frame, :3, 3], CAMERA.rays(pixels_uv)
    on_board = (origin_m + 3 * rays)[:, 0] < 0
    return origin_m + np.where(on_board, 3, 6)[:, None] * rays, on_board


def true_rays(frames, pixels_uv):
    rays = CAMERA.rays(pixels_uv)
    return POSES[frames, :3, 3], rays / np.linalg.norm(rays, axis=1, keepdims=True)


def label(point_m, last_offset_px=0.0, first_offset_px=0.0):
    pixels_uv = CAMERA.project(np.array(point_m) - POSES[:, :3, 3])
    pixels_uv[0, 0] += first_offset_px
    pixels_uv[-1, 1] += last_offset_px
    frames = np.arange(5)
    rows = np.column_stack([np.full(5, 7), pixels_uv, frames == 0, frames == 4])
    return label_sightings(
        LabelledSightings.unlabelled(frames, rows), CAMERA.intrinsics[0], true_rays, surface_points
    )


@pytest.mark.parametrize(("offset_px", "is_wrong"), [(0, False), (2.7, False), (3.3, True), (40, True)])
def test_the_threshold_is_three_pixels(offset_px, is_wrong):
    sightings = label((1, 0, 6), offset_px)
    assert sightings.is_wrong.tolist() == [False] * 4 + [is_wrong]
    assert sightings.errors_px[-1] == pytest.approx(offset_px, rel=0.03, abs=1e-4)
    np.testing.assert_allclose(sightings.true_points_m[0], (1, 0, 6), atol=0.01)


def test_a_closure_to_a_hidden_point_is_false_however_well_it_is_aimed():
    sightings = label((-0.8, 0, 3))
    assert not sightings.is_wrong.any()

    def with_a_screen_at_the_end(frame, pixels_uv):
        points_m, moves = surface_points(frame, pixels_uv)
        return (points_m + POSES[frame, :3, 3]) / 2 if frame == 4 else points_m, moves

    hidden = label_sightings(sightings, CAMERA.intrinsics[0], true_rays, with_a_screen_at_the_end)
    assert hidden.is_wrong.tolist() == [False] * 4 + [True]
    assert hidden.errors_px[-1] < 0.1


def test_a_corner_on_an_outline_belongs_to_the_surface_that_its_matches_follow():
    sightings = label((0, 0, 3), first_offset_px=0.5)  # the first ray just misses the board
    assert not sightings.is_wrong.any()
    assert sightings.true_points_m[0, 2] == pytest.approx(3, abs=0.01)
    assert sightings.on_mover.all()


def test_a_point_on_no_surface_is_wrong():
    assert label((0, 0, 4.2)).is_wrong[2:].all()


def circuit(laps):
    angles_rad = np.linspace(0, 2 * np.pi * laps, 200 * laps)
    truth = np.column_stack([5 * np.cos(angles_rad), 5 * np.sin(angles_rad), angles_rad])
    return Paths(angles_rad, truth, truth, truth, np.zeros((len(truth), 3, 3)), np.zeros(len(truth), bool))


def closures_at(frames):
    rows = np.zeros((len(frames), 5))
    rows[:, 0], rows[:, 4] = frames, 1
    return LabelledSightings.unlabelled(np.array(frames, int), rows)


def test_a_match_after_five_metres_unseen_is_a_closure_even_if_unannounced():
    rows = np.zeros((5, 5))
    rows[:, 0] = 1, 2, 1, 2, 1
    marked = mark_closures(
        LabelledSightings.unlabelled(np.array([0, 0, 30, 35, 60]), rows), circuit(1).odometry
    )
    assert marked.closes_loop.tolist() == [False, False, False, True, False]


def test_loop_recall_is_the_share_of_the_second_lap_that_was_recognised():
    assert loop_recall(circuit(2), closures_at(range(190, 400))) == 1
    assert loop_recall(circuit(2), closures_at(range(190, 300))) == pytest.approx(0.5, abs=0.07)
    assert loop_recall(circuit(2), closures_at([])) == 0


def test_metrics_count_false_closures_and_the_map_error():
    landmarks = Landmarks(np.array([7, 8]), np.array([[1, 0, 6.5], [0, 0, 0]]), np.zeros(2))
    metrics = landmark_metrics(circuit(1), label((1, 0, 6), 10), landmarks, {})
    assert (metrics["matches"], metrics["loop_closures"], metrics["false_loop_closures"]) == (4, 1, 1)
    assert metrics["map_error_m"] == pytest.approx(0.5, abs=0.01)


def test_closures_that_the_truth_cannot_judge_are_not_called_right():
    landmarks = Landmarks(np.zeros(0, int), np.zeros((0, 3)), np.zeros(0))
    assert landmark_metrics(circuit(1), closures_at([5]), landmarks, {})["false_loop_closures"] is None
