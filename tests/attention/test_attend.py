import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import to_grey
from gazeslam.attention.models.registry import SALIENCY_MODELS
from gazeslam.attention.settings import MODEL_NAMES, AttentionSettings
from gazeslam.attention.sift import describe_points
from gazeslam.base.errors import InputError


def attention_of(model, **more):
    return Attention(AttentionSettings(model=model, **more))


def patches(width=320, height=240, seed=0):
    random, image = np.random.default_rng(seed), np.full((height, width, 3), 120, np.uint8)
    for corner in random.integers(0, (width, height), (60, 2)):
        cv2.rectangle(
            image, corner, corner + random.integers(5, 30, 2), random.integers(0, 256, 3).tolist(), -1
        )
    return image


def centres(regions):
    return np.array([region.centre_uv for region in regions])


def test_every_listed_model_can_be_built():
    assert tuple(SALIENCY_MODELS) == MODEL_NAMES
    with pytest.raises(InputError, match="did you mean 'vocus'"):
        attention_of("vokus")


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_regions_are_ranked_spread_and_inhibited(model):
    attention, image = attention_of(model), patches()
    regions = attention.regions(image, 8)
    saliences = [region.salience for region in regions]
    assert len(regions) == 8
    assert saliences == sorted(saliences, reverse=True)
    assert pdist(centres(regions)).min() > 17
    np.testing.assert_array_equal(centres(attention_of(model).regions(image, 8)), centres(regions))
    later = attention.regions(image, 8, centres(regions), 15)
    assert cdist(centres(later), centres(regions)).min() > 12


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_a_noisy_shaded_wall_has_no_regions(model):
    wall = np.linspace(110, 150, 320)[None, :, None] + np.random.default_rng(0).normal(0, 2, (240, 320, 3))
    assert attention_of(model).regions(wall.astype(np.uint8), 5) == []


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(MODEL_NAMES), st.integers(1, 1300), st.integers(1, 400), st.booleans())
def test_any_size_gives_a_map_of_that_size_and_boxes_inside_it(model, width, height, is_grey):
    image = to_grey(patches(width, height)) if is_grey else patches(width, height)
    assert attention_of(model).saliency_map(image).shape == (height, width)
    for region in attention_of(model).regions(image, 5):
        left, top, right, bottom = region.box
        assert 0 <= left < right <= width
        assert 0 <= top < bottom <= height
        assert np.isfinite(region.descriptor).all()


@pytest.mark.parametrize("model", ["four-cue", "vocus", "statistical", "spectral", "blend"])
def test_the_centre_bias_does_not_move_regions(model):
    table = model.replace("-", "_")
    plain, biased = (
        attention_of(model, **{table: {"centre_weight": weight, "centre_sigma": 0.1}}) for weight in (0, 1)
    )
    np.testing.assert_array_equal(centres(plain.regions(patches(), 8)), centres(biased.regions(patches(), 8)))


def test_descriptors_name_the_cue_that_stands_out():
    image = np.full((240, 320, 3), 120, np.uint8)
    cv2.circle(image, (100, 80), 9, (180, 60, 120), -1)  # as bright as the wall, and neither yellow nor blue
    [shares] = (region.descriptor for region in attention_of("four-cue").regions(image, 1))
    [ratios] = (region.descriptor for region in attention_of("vocus").regions(image, 1))
    assert (shares.argmax(), shares.sum()) == (1, pytest.approx(1))
    assert (ratios[:10].argmax(), len(ratios)) == (2, 13)


def test_attention_prefers_a_sign_to_the_stronger_corners_of_a_pattern():
    rows, columns = np.indices((240, 320)) // 10
    image = np.dstack([np.where((rows + columns) % 2, 230, 30).astype(np.uint8)] * 3)
    image[50:80, 200:240] = (40, 70, 190)
    image[60:70, 212:228] = (140, 160, 230)
    gap_px = {
        model: np.linalg.norm(attention_of(model).regions(image, 1)[0].centre_uv - (220, 65))
        for model in ("landmark", "four-cue", "corners")
    }
    assert max(gap_px["landmark"], gap_px["four-cue"]) < 30 < gap_px["corners"]


def test_the_seed_changes_the_random_control():
    first, second = (centres(attention_of("random", seed=seed).regions(patches(), 5)) for seed in (0, 1))
    assert not np.allclose(first, second)


def test_a_wrong_image_or_a_broken_plug_in_is_explained():
    class Broken:
        def saliency(self, image):
            return np.full((4, 4), np.nan)

    with pytest.raises(InputError, match="uint8"):
        Attention().regions(np.zeros((24, 32, 3)), 1)
    with pytest.raises(InputError, match="finite"):
        Attention(model=Broken()).regions(patches(), 1)


def test_point_descriptors_survive_zoom_and_light():
    grey = to_grey(patches())
    points_uv = centres(attention_of("corners").regions(grey, 15))
    zoomed = cv2.convertScaleAbs(cv2.resize(grey, None, fx=1.5, fy=1.5), alpha=0.5, beta=30)
    likeness = describe_points(grey, points_uv, 30) @ describe_points(zoomed, 1.5 * points_uv + 0.25, 45).T
    assert (likeness.argmax(axis=1) == np.arange(15)).all()
    assert likeness.diagonal().min() > 0.95
