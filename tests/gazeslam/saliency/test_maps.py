import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gazeslam
from gazeslam.attention.images import read_image, write_image

MODELS = ("four-cue", "vocus", "statistical", "spectral", "blend")


@pytest.mark.parametrize("model", MODELS)
def test_an_awkward_folder_gives_right_maps_and_names_the_damaged_file(cli, model):
    scene = np.full((120, 200, 3), 90, np.uint8)
    scene[30:44, 140:154] = 250
    exif = Image.Exif()
    exif[0x0112] = 6
    Path("in").mkdir()
    Image.fromarray(scene[..., 0]).save("in/grey.png")
    Image.fromarray(scene[..., 0].astype(np.uint16) * 257).save("in/deep.png")
    Image.fromarray(scene).convert("RGBA").save("in/alpha.png")
    Image.fromarray(np.rot90(scene)).save("in/żółć 猫.JPG", exif=exif)
    Image.new("RGB", (1, 1)).save("in/tiny.png")
    Image.new("RGB", (50, 40), (200, 31, 7)).save("in/uniform.png")
    Path("in/broken.jpg").write_bytes(b"\xff\xd8\xff")

    done = cli("saliency", "in", "--model", model, "--out", "maps", "--json")

    assert done.status == 2
    assert "broken.jpg" in done.err
    assert len(done.json["maps"]) == 6
    for stem in ("grey", "deep", "alpha", "żółć 猫"):
        levels = np.array(Image.open(f"maps/{stem}.png"))
        assert levels.shape == (120, 200)
        assert np.abs(np.subtract(np.unravel_index(levels.argmax(), levels.shape), (37, 147))).max() < 10
    assert read_image("maps/tiny.png").shape[:2] == (1, 1)
    assert not read_image("maps/uniform.png").any()


def test_nothing_is_overwritten(cli, viewings):
    for name in ("a.png", "a.jpg"):
        write_image(Path("in") / name, viewings[0][0])
    assert len(set(cli("saliency", "in", "--overlay", "--json").json["maps"])) == 2
    assert read_image("saliency/overlays/a.png").shape == (120, 160, 3)
    assert cli("saliency", "in", "--json").json["out"] == "saliency-2"
    assert cli("saliency", "in", "--out", "saliency").status == 2
    for source in ("in", "in/a.png"):
        assert "input" in cli("saliency", source, "--out", "in", "--overwrite").err
    np.testing.assert_array_equal(read_image("in/a.png"), viewings[0][0])


def test_only_the_fixation_map_favours_the_centre():
    image = np.full((240, 320, 3), 100, np.uint8)
    image[112:128, 152:168] = image[32:48, 40:56] = 240
    raw, biased = (gazeslam.saliency_map(image, "vocus", raw=raw) for raw in (True, False))
    assert raw[40, 48] == pytest.approx(raw[120, 160], rel=0.15)
    assert biased[40, 48] < 0.6 * biased[120, 160]


def test_a_mistyped_setting_is_refused_with_the_fix(cli, dataset):
    done = cli("saliency", dataset / "images", "--set", "attention.blend.edgs=1")
    assert (done.status, "did you mean 'edges'" in done.err) == (2, True)


def test_the_examples_of_the_manual_run(dataset, monkeypatch):
    page = (Path(__file__).parents[3] / "docs" / "attention.md").read_text("utf-8")
    monkeypatch.chdir(dataset.parent)
    dataset.rename("osie")
    for name in ("photo.jpg", "mug.jpg", "shelves/1.jpg"):
        write_image(Path(name), read_image("osie/images/1.png"))
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    assert names["values"].shape == (120, 160)
