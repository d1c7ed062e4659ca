"""On the RTAB-Map sample corridors: the first lap is learned, and the later frames are located."""

import cv2
import numpy as np
import pytest

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import iter_frames, list_images, read_image, to_grey
from gazeslam.attention.settings import AttentionSettings
from gazeslam.slam.routes.learner import RouteLearner
from gazeslam.slam.routes.localiser import RouteLocaliser
from gazeslam.slam.routes.views import ATTENTION

LAP, LATER = range(40), range(40, 84)


@pytest.fixture(scope="module")
def attention():
    return Attention(AttentionSettings.model_validate(ATTENTION))


@pytest.fixture(scope="module")
def images(shared_data):
    return [image for _, image in iter_frames(shared_data("rtabmap-samples") / "samples")]


@pytest.fixture(scope="module")
def revisits(shared_data):
    return to_grey(read_image(shared_data("rtabmap-samples") / "samples_GT.bmp")) > 127


@pytest.fixture(scope="module")
def route(images, attention):
    return learn(attention, images, LAP)


def learn(attention, images, numbers):
    learner = RouteLearner(attention)
    for number in numbers:
        learner.add(str(number), images[number])
    return learner.finish()


def locate(route, attention, images):
    localiser = RouteLocaliser(route, attention)
    fixes = [localiser.locate(image) for image in images]
    return [int(fix.learned_frame) for fix in fixes], np.array([fix.confidence for fix in fixes])


@pytest.mark.parametrize(
    "numbers",
    [LATER, LATER[::2], LATER[1::3], np.repeat(LATER, 2), LATER[11:], LATER[22:], [*LATER[:9], *LATER[25:]]],
    ids=["all", "halved", "a third", "repeated", "from 52", "from 63", "a gap"],
)
def test_at_most_one_frame_is_misplaced_and_none_confidently(route, attention, images, revisits, numbers):
    found, confidence = locate(route, attention, [images[number] for number in numbers])
    right = revisits[numbers, found]
    assert len(set(np.array(numbers)[~right])) <= 1
    assert not (confidence[~right] > 0.9).any()
    assert np.median(confidence) > 0.9


@pytest.mark.parametrize("learned_small", [True, False])
def test_frames_of_160_by_120_do_as_well(route, attention, images, revisits, learned_small):
    small = [cv2.resize(image, (160, 120), interpolation=cv2.INTER_AREA) for image in images]
    found, _ = locate(learn(attention, small, LAP) if learned_small else route, attention, small[40:])
    assert revisits[LATER, found].sum() >= 43


def test_photographs_of_other_places_get_no_confidence(route, attention, shared_data):
    photographs = map(read_image, list_images(shared_data("osie") / "images")[:12])
    assert locate(route, attention, photographs)[1].max() < 0.05


def test_it_notices_leaving_the_route_for_a_corridor_that_looks_alike(attention, images):
    _, confidence = locate(learn(attention, images, range(19)), attention, images[40:80])
    assert np.median(confidence[:18]) > 0.9
    assert confidence[21:].max() < 0.2  # from the third frame past its end


def test_seeing_one_frame_again_is_no_new_evidence(route, attention, images):
    _, confidence = locate(route, attention, [images[58]] * 5)
    assert np.ptp(confidence) < 1e-9


def test_a_walk_by_night_is_followed_at_any_pace(attention, shared_data):
    day, night = (list_images(shared_data("gardens-point") / name) for name in ("day_right", "night_right"))
    route = learn(attention, {number: read_image(day[number]) for number in range(100)}, range(100))
    places = [*range(20, 50, 3), *[50] * 4, *range(50, 40, -1), *range(40, 100, 2)]
    found, confidence = locate(route, attention, [read_image(night[i]) for i in [*places, *range(130, 145)]])
    assert np.mean(np.abs(np.subtract(found[: len(places)], places)) <= 2) >= 0.95
    assert np.median(confidence[: len(places)]) > 0.9
    assert confidence[len(places) :].max() < 0.5
