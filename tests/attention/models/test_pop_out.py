import cv2
import numpy as np
import pytest

from gazeslam.attention.attend import Attention
from gazeslam.attention.settings import AttentionSettings

RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 160, 30), (30, 30, 220), (220, 220, 30)
WHITE, LIGHT, DARK, BLACK = ((level,) * 3 for level in (240, 165, 95, 10))
ALL = ("four-cue", "vocus", "statistical", "spectral", "blend")
ORIENTED = ("vocus", "spectral")
# The odd bar's colour and angle, the others', and the models that have the cue.
DISPLAYS = {
    "red among green": ((RED, 90), (GREEN, 90), ALL),
    "green among red": ((GREEN, 90), (RED, 90), ALL),
    "blue among yellow": ((BLUE, 90), (YELLOW, 90), ALL),
    "yellow among blue": ((YELLOW, 90), (BLUE, 90), ALL),
    "bright among dim": ((WHITE, 90), (LIGHT, 90), ALL),
    "black among dark": ((BLACK, 90), (DARK, 90), ALL),
    "upright among level": ((WHITE, 90), (WHITE, 0), ORIENTED),
    "slanted among level": ((WHITE, 45), (WHITE, 0), ORIENTED),
    "one slant among the other": ((WHITE, 45), (WHITE, 135), ORIENTED),
}


@pytest.mark.parametrize(
    ("display", "model"), [(name, model) for name in DISPLAYS for model in DISPLAYS[name][2]]
)
def test_the_odd_bar_is_attended_first(display, model):
    odd, other, _ = DISPLAYS[display]
    attention, random = Attention(AttentionSettings(model=model)), np.random.default_rng(0)
    for odd_index in (0, 8, 16, 27):
        places_uv = (np.indices((6, 5)).reshape(2, -1).T + 0.5) * (106, 96) + random.uniform(-5, 5, (30, 2))
        image = np.full((480, 640, 3), 128, np.uint8)
        for index, place_uv in enumerate(places_uv):
            colour, angle_deg = odd if index == odd_index else other
            cv2.fillPoly(image, [cv2.boxPoints((place_uv, (56, 14), angle_deg)).astype(np.int32)], colour)
        assert np.linalg.norm(attention.regions(image, 1)[0].centre_uv - places_uv[odd_index]) < 40
