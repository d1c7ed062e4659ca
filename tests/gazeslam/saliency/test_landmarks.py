import numpy as np
import pytest

import gazeslam
from gazeslam.attention.attend import Attention
from gazeslam.attention.images import to_grey
from gazeslam.attention.settings import AttentionSettings
from gazeslam.saliency.landmarks.fitness import PICKS, worth_of_picks
from gazeslam.saliency.landmarks.labels import LabelledPicture, label_drive

HALL = """
[world]
style = "clutter"
walls = [[[0, 0], [9, 0], [9, 4], [0, 4], [0, 0]]]
[route]
waypoints = [[1, 2], [4.5, 2]]
"""


@pytest.fixture
def hall(tmp_path):
    (tmp_path / "hall.toml").write_text(HALL)
    return tmp_path / "hall.toml"


def test_the_trained_model_picks_better_corners_than_the_controls_even_in_grey(hall):
    pictures = [each for seed in (0, 1) for each in label_drive(gazeslam.load_scenario(hall, {"seed": seed}))]

    def worth(model):
        attention = Attention(AttentionSettings(model=model))
        return np.mean([worth_of_picks(attention.native_map(to_grey(x.image)), x, 0.075) for x in pictures])

    assert worth("landmark") > 1.2 * max(worth("corners"), worth("random")) > 0.1


def test_a_region_is_worth_its_strongest_corner_and_a_blind_map_nothing():
    image = np.random.default_rng(0).integers(0, 256, (240, 320), np.uint8)
    peaks_uv = np.array([[100, 100], [104, 100], [200, 100]])
    picture = LabelledPicture(image, peaks_uv, np.array([1.0, 2.0, 9.0]), np.array([1.0, 0.6, 1.0]))
    values = np.zeros((240, 320))
    assert worth_of_picks(values, picture, 0.075) == 0
    values[100, 100] = 1
    assert worth_of_picks(values, picture, 0.075) == pytest.approx(0.6 / PICKS)


def test_tuning_in_a_scenario_mends_a_spoiled_model(cli, hall):
    quick = ("--seeds", "0-1", "--population", 12, "--generations", 6, "--jobs", 1, "--json")
    result = cli("tune", "--scenario", hall, "--set", "attention.landmark.looks=0", *quick).json
    assert (result["model"], result["objective"]) == ("landmark", "worth")
    assert result["validation"]["after"] > result["validation"]["before"]
    tuned = gazeslam.load_scenario("room", gazeslam.read_settings(result["out"])).attention.landmark
    assert tuned.looks > 0
    assert tuned.centre_weight == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "either a data set"),
        (("--scenario", "ofice"), "did you mean 'office'"),
        (("--scenario", "room", "--seeds", "3"), "two images or drives"),
        (("--scenario", "room", "--objective", "nss"), "worth"),
        (
            ("--scenario", "room", "--set", "route.waypoints=[[2,2],[2.2,2]]", "--set", "route.laps=1"),
            "no corner",
        ),
    ],
)
def test_bad_options_are_explained(cli, arguments, message):
    done = cli("tune", *arguments)
    assert (done.status, message in done.err) == (2, True)
