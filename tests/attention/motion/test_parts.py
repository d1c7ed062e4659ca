import cv2
import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.attention.motion.paper.flow import motion_conspicuity, probabilistic_flow
from gazeslam.attention.motion.target.contour import (
    WALKING_PERSON,
    fill,
    fit_contour,
    learn_contour,
    place,
    start_state,
)
from gazeslam.attention.motion.tracks import MoverTracker, TrackNoise


def test_flow_finds_a_pan_which_is_not_conspicuous(clip):
    before, now = (to_grey(image) for image, _ in clip(frames=2))
    flow = probabilistic_flow(now, before)
    np.testing.assert_allclose(np.median(flow.mean_px, axis=(0, 1)), (2, 0), atol=0.05)
    assert np.percentile(motion_conspicuity(flow), 95) < 0.15


def test_flow_is_uncertain_along_an_edge():
    image = np.zeros((64, 64), np.uint8)
    image[:, 32:] = 200
    across, _, along = probabilistic_flow(image, image).covariance_px2[32, 32]
    assert along > 4 * across


def test_a_learned_contour_redraws_its_mask():
    mask = cv2.ellipse(np.zeros((100, 140), np.uint8), (70, 50), (50, 25), 30, 0, 360, 1, -1) > 0
    redrawn = fill(place(learn_contour(mask), start_state((70, 50), mask.any(axis=1).sum())), mask.shape)
    assert (redrawn ^ mask).sum() < 0.05 * mask.sum()


def test_a_contour_settles_on_a_leaning_outline():
    state = start_state((80, 45), 70) + np.array([0, 0, 0, 0.2, 0.15, 0])
    curve_uv = place(WALKING_PERSON, state)
    edges = cv2.polylines(np.zeros((90, 160), np.uint8), [curve_uv.round().astype(np.int32)], True, 1)
    rng, guess = np.random.default_rng(0), start_state((74, 48), 60)
    for _ in range(4):
        guess = fit_contour(WALKING_PERSON, edges, guess[None], rng).state
    assert np.linalg.norm(place(WALKING_PERSON, guess) - curve_uv, axis=1).mean() < 2


def test_tracks_survive_a_crossing_and_a_gap_but_not_a_long_absence():
    tracker = MoverTracker(TrackNoise(acceleration=0.1, first_speed=2, patience=4))

    def see(*points):
        tracker.predict(1.0)
        covariances = np.tile(0.1 * np.eye(2), (len(points), 1, 1))
        return [track.id for track in tracker.update(np.reshape(points, (-1, 2)), covariances)]

    ids = [see() if 9 <= time <= 11 else see((time, 0), (20 - time, 0.1)) for time in range(20)]
    assert ids[0] == ids[-1] == [1, 2]
    for _ in range(6):
        see()
    assert see((26, 0)) == [3]
