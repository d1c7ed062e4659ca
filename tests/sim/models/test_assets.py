import pytest

from gazeslam.sim.models.memory import until_files_change
from gazeslam.sim.models.model import read_model

MESH = "mtllib sign.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 1\nusemtl m\nf 1/1 2/2 3/1\n"
VISUAL = "<visual><geometry><mesh><uri>meshes/sign.obj</uri></mesh></geometry></visual>"
FUEL = "https://fuel.example/1.0/me/models/Sign"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def write_file(name, data):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return write_file


def add_sign(write, folder, material="Kd 1 0 0", about=""):
    write(f"{folder}/model.config", f"<model><about>{about}</about><sdf>sign.sdf</sdf></model>")
    write(f"{folder}/sign.sdf", f"<sdf><model name='sign'><link name='l'>{VISUAL}</link></model></sdf>")
    write(f"{folder}/meshes/sign.obj", MESH)
    write(f"{folder}/meshes/sign.mtl", f"newmtl m\n{material}")


def world(write, uri="model://sign"):
    return write("lab/worlds/a.world", f"<sdf><world><include><uri>{uri}</uri></include></world></sdf>")


@pytest.mark.parametrize("about", ["pots & pans", "a&nbsp;b &amp; &#38;", "\x1b <![CDATA[ <!-- & ]]>"])
def test_loose_xml_opens_as_it_does_in_gazebo(write, about):
    add_sign(write, "lab/models/sign", about=about)
    assert read_model(world(write), 10).mesh.materials[0].tint == (1, 0, 0)


def test_a_broken_model_config_is_named_and_the_usual_file_is_read(write, caplog):
    add_sign(write, "lab/models/sign", about="Ann <ann@example.org>")
    path = world(write)
    path.parent.parent.joinpath("models/sign/sign.sdf").rename(path.parent.parent / "models/sign/model.sdf")
    assert len(read_model(path, 10).mesh.corners_m) == 1 and "not a readable model.config" in caplog.text


@pytest.mark.parametrize(
    ("written", "place", "is_outside"),
    [
        ("wood/a.png", "lab/models/sign/materials/textures/wood/a.png", False),
        ("..\\MATERIALS\\Textures\\wood\\A.png", "lab/models/sign/materials/textures/wood/a.png", False),
        ("model://common/a.png", "lab/models/common/a.png", False),
        ("../../../../photos/a.png", "lab/photos/a.png", True),  # from materials/textures
        ("{}/private/a.png", "private/a.png", True),
    ],
)
def test_a_picture_is_found_and_listed_and_a_far_one_is_named(
    write, quarters_png, caplog, written, place, is_outside
):
    add_sign(write, "lab/models/sign", f"map_Kd {written.format(quarters_png.parent)}")
    write("lab/models/sign/materials/textures/other.png", b"")
    picture = write(place, quarters_png.read_bytes())
    model = read_model(world(write), 10)
    assert model.mesh.materials[0].image.shape == (32, 32, 3)
    assert (f"{picture}, which is outside the scene's folders" in caplog.text) == is_outside
    names = {"a.world", "model.config", "sign.sdf", "sign.obj", "sign.mtl", "a.png"}
    assert {file.name for file in model.files} == names


@pytest.mark.parametrize(("version", "red"), [("", 0.1), ("/tip", 0.1), ("/9", 0.9), ("/3", 0.1)])
def test_a_fuel_model_comes_from_the_stated_cache_in_its_version(
    write, tmp_path, monkeypatch, caplog, version, red
):
    add_sign(write, "cache/fuel.example/me/models/sign/9", "Kd 0.9 0 0")
    add_sign(write, "cache/fuel.example/me/models/sign/10", "Kd 0.1 0 0")
    monkeypatch.setenv("GZ_FUEL_CACHE_PATH", str(tmp_path / "cache"))
    assert read_model(world(write, FUEL + version), 10).mesh.materials[0].tint == (red, 0, 0)
    assert ("version 3 of Sign is not in Fuel's cache" in caplog.text) == (version == "/3")


def test_a_model_is_read_again_once_a_missing_file_or_a_search_path_appears(
    write, quarters_png, tmp_path, monkeypatch
):
    add_sign(write, "lab/models/sign", "map_Kd model://common/a.png")
    path, read = world(write), until_files_change(1)(read_model)
    first = read(path, 10)
    assert read(path, 10) is first and first.mesh.materials[0].image is None
    far = write("far/common/a.png", quarters_png.read_bytes())
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(tmp_path / "far"))
    assert far in read(path, 10).files
    far.unlink()
    assert far not in read(path, 10).files
    assert write("lab/models/common/a.png", quarters_png.read_bytes()) in read(path, 10).files
