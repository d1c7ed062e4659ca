import re

import numpy as np
import pytest

import gazeslam
from gazeslam.scenarios.loader import dump_toml, load_scenario, with_overrides

REALISTIC = gazeslam.read_settings("realistic")
POLYNOMIAL = {"camera.distortion": [-0.2, 0, 0, 0]}


def view(fov_deg):
    return {"camera.horizontal_fov_deg": fov_deg}


@pytest.mark.parametrize("width", [320, 1280])
def test_at_the_default_view_the_barrel_lens_is_the_polynomial(width):
    size = {"camera.width": width, "camera.height": width * 3 // 4}
    named, stated = (load_scenario("room", REALISTIC | size | lens).camera for lens in ({}, POLYNOMIAL))
    assert dict(named) == dict(stated)


@pytest.mark.parametrize("fov_deg", [80, 100, 120, 150])
def test_a_wide_barrel_lens_does_not_fold_for_any_likely_error(fov_deg):
    camera = load_scenario("room", REALISTIC | view(fov_deg)).camera
    assert camera.reach_before_fold(-4 * camera.distortion_error_sigma) == 1
    edge = camera.raw_rays(np.array([-0.5, 119.5]))
    assert 2 * np.degrees(np.arccos(edge[2])) == pytest.approx(fov_deg, abs=1e-3)


def test_both_forms_of_the_barrel_lens_bend_the_middle_alike():
    narrow, wide = (load_scenario("room", REALISTIC | view(fov_deg)).camera for fov_deg in (70, 120))
    radii = [np.interp(0.3, *camera.profile) for camera in (narrow, wide)]
    assert radii[0] == pytest.approx(radii[1], rel=1e-3)
    assert radii[0] < 0.985 * np.tan(0.3)


def test_a_saved_barrel_lens_repeats_and_follows_another_view(tmp_path):
    wide = load_scenario("room", REALISTIC | view(120))
    (tmp_path / "room.toml").write_text(dump_toml(wide))
    assert load_scenario(tmp_path / "room.toml") == wide
    assert with_overrides(wide, view(70)) == load_scenario("room", REALISTIC)


@pytest.mark.parametrize(
    "lens",
    [
        POLYNOMIAL | view(100),
        POLYNOMIAL | {"camera.fx": 170},
        POLYNOMIAL | {"camera.height": 480},
        POLYNOMIAL | {"camera.distortion_model": "fisheye"} | view(120),
        {"camera.distortion_error_sigma": 0.05} | view(120),
    ],
)
def test_a_lens_that_folds_within_the_picture_is_named(lens):
    warning = load_scenario("room", lens).camera.fold_warning
    assert re.search(r"folds back on itself \d+% of the way to the picture's corner", warning)


def test_a_measured_lens_may_fold_in_its_very_corners():
    camera = load_scenario("room", {"camera.fx": 253, "camera.distortion": [-0.26, 0, 0, 0]}).camera
    assert camera.reach_before_fold() < 1 and not camera.fold_warning


def test_a_run_with_a_folding_lens_is_doubtful_and_one_with_the_barrel_lens_is_not():
    settings = REALISTIC | view(100) | {"world.furnishing": 0}
    folding, barrel = (gazeslam.run("room", frames=1, settings=[settings, lens]) for lens in (POLYNOMIAL, {}))
    assert (folding.metrics["trust"], barrel.metrics["trust"]) == ("doubtful", "good")
    assert "camera.distortion=barrel" in folding.metrics["findings"][0]
