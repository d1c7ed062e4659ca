import numpy as np
import pytest

from gazeslam.attention.motion.detector import MotionDetector
from gazeslam.attention.motion.settings import MotionSettings
from gazeslam.attention.motion.target.contour import WALKING_PERSON, fill, place, start_state
from gazeslam.attention.motion.target.target import write_target
from gazeslam.base.errors import InputError

BLOCK = np.ones((48, 84), bool)
WALKER = fill(place(WALKING_PERSON, start_state((24, 60), 110)), (120, 48))
RED, BLUE = (220, 40, 40), (50, 60, 230)


def detect(frames, **settings):
    """Each frame's result, and the last frame's true masks."""
    detector, frames = MotionDetector(MotionSettings(**settings)), list(frames)
    return [detector.step(image) for image, _ in frames], frames[-1][1]


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize(("method", "least_iou"), [("residual", 0.8), ("paper", 0.5)])
@pytest.mark.parametrize("start_uv", [(5, 5), (120, 70), (195, 125)])
def test_a_mover_is_found_wherever_it_is(clip, method, least_iou, start_uv):
    results, (truth,) = detect(clip((BLOCK, RED, start_uv, (3, 0))), method=method)
    assert iou(results[-1].mask, truth) > least_iou


@pytest.mark.parametrize(("method", "most_false_frames"), [("residual", 0), ("paper", 1)])
def test_a_panning_camera_alone_is_not_a_mover(clip, method, most_false_frames):
    results, _ = detect(clip(), method=method)
    assert sum(result.mask.any() for result in results) <= most_false_frames


def test_two_movers_keep_their_tracks_and_get_their_velocities(clip):
    results, _ = detect(clip((BLOCK, RED, (10, 10), (4, 0)), (BLOCK, BLUE, (220, 120), (-6, 0))))
    assert {tuple(mover.track_id for mover in result.objects) for result in results[3:]} == {(1, 2)}
    velocities = [mover.velocity_px_per_frame for mover in results[-1].objects]
    np.testing.assert_allclose(velocities, [(4, 0), (-6, 0)], atol=1)


@pytest.mark.parametrize("method", ["residual", "paper"])
@pytest.mark.parametrize(
    ("bias", "wanted"), [({"target": "person"}, 0), ({"colour": "blue"}, 0), ({"colour": "red"}, 1)]
)
def test_bias_picks_one_of_two_movers(clip, method, bias, wanted):
    frames = clip((WALKER, BLUE, (30, 30), (3, 0)), (BLOCK, RED, (180, 70), (3, 0)))
    results, truths = detect(frames, method=method, **bias)
    assert results[-1].mask[truths[wanted]].mean() > 0.4
    assert results[-1].mask[truths[1 - wanted]].mean() < 0.02


@pytest.mark.parametrize(
    ("switches", "found"),
    [
        ({}, [True, False, False]),
        ({"colour_bias": False}, [True, True, False]),
        ({"contour_bias": False}, [True, False, True]),
    ],
)
def test_each_bias_of_a_learned_target_can_be_turned_off(clip, tmp_path, switches, found):
    image, (mask,) = next(clip((WALKER, RED, (100, 20), (0, 0))))
    write_target(tmp_path / "walker.json", image, mask)
    sprites = (
        (WALKER, RED, (5, 30), (3, 0)),
        (WALKER, BLUE, (95, 30), (3, 0)),
        (BLOCK, RED, (195, 70), (3, 0)),
    )
    results, truths = detect(clip(*sprites), target=str(tmp_path / "walker.json"), **switches)
    assert [results[-1].mask[truth].mean() > 0.5 for truth in truths] == found


@pytest.mark.parametrize("method", ["residual", "paper"])
@pytest.mark.parametrize("shape", [(1, 1), (7, 2000, 3), (2000, 7), (241, 323, 3)])
def test_any_size_and_any_content_gives_a_repeatable_mask_of_that_size(method, shape):
    noise = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    frames = [(image, ()) for image in (*noise, 0 * noise[0], 0 * noise[0], noise[0])]
    first, second = (detect(frames, method=method, target="person")[0] for _ in range(2))
    assert {result.mask.shape for result in first} == {shape[:2]}
    assert all(np.array_equal(one.mask, other.mask) for one, other in zip(first, second, strict=True))


def test_a_float_frame_is_refused():
    with pytest.raises(InputError, match="uint8"):
        MotionDetector().step(np.zeros((40, 40)))
