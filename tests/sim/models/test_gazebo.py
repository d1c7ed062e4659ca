import numpy as np
import pytest
import trimesh

from gazeslam.attention.images import write_image
from gazeslam.base.errors import InputError
from gazeslam.sim.models.model import read_model

BOX = "<geometry><box><size>2 1 1</size></box></geometry>"
LINK = f"<link name='body'><visual name='v'>{BOX}</visual></link>"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def add_model(folder, inside=LINK):
    write(
        folder / "model.config",
        "<model><sdf version='1.4'>old.sdf</sdf><sdf version='1.10'>new.sdf</sdf></model>",
    )
    write(folder / "old.sdf", "<sdf><model name='old'/></sdf>")
    write(folder / "new.sdf", f"<sdf version='1.10'><model name='crate'>{inside}</model></sdf>")


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    add_model(tmp_path / "lab/models/crate", f"<pose>0 0 7 0 0 0</pose>{LINK}")
    head = "\n<?xml version='1.0'?><!-- a -- b --><sdf><world name='w'><gz:odd/>"
    return lambda text: read_model(
        write(tmp_path / "lab/worlds/a.world", f"{head}\n{text}</world></sdf>"), 5000
    )


def bounds(model):
    points_m = model.mesh.corners_m.reshape(-1, 3)
    return (points_m.min(axis=0) + points_m.max(axis=0)) / 2, np.ptp(points_m, axis=0)


CRATE, QUARTER_TURN = "<uri>model://crate</uri>", "0 0 1.5707963"
PLACEMENTS = {
    "the model's own pose": (f"<include>{CRATE}</include>", (0, 0, 7), (2, 1, 1)),
    "an include's pose replaces it": (
        f"<include>{CRATE}<pose>1 2 3 {QUARTER_TURN}</pose></include>",
        (1, 2, 3),
        (1, 2, 1),
    ),
    "nested": (
        f"<model name='m'><include>{CRATE}</include><pose frame=''>1 0 0 0 0 0</pose></model>",
        (1, 0, 7),
        (2, 1, 1),
    ),
    "degrees": (
        f"<model name='m'><pose degrees='true'>0 0 0 0 90 0</pose>{LINK}</model>",
        (0, 0, 0),
        (1, 1, 2),
    ),
    "a quaternion": (
        f"<model name='m'><pose rotation_format='quat_xyzw'>0 0 0 0 0 1 1</pose>{LINK}</model>",
        (0, 0, 0),
        (1, 2, 1),
    ),
    "relative to a frame": (
        f"<frame name='f'><pose>5 0 0 {QUARTER_TURN}</pose></frame>"
        f"<model name='m'><pose relative_to='f'>1 0 0 0 0 0</pose>{LINK}</model>",
        (5, 1, 0),
        (1, 2, 1),
    ),
    "a saved state": (
        f"<model name='m'><pose>9 9 9 0 0 0</pose>{LINK}</model><state><model name='m'>"
        "<pose>1 1 0 0 0 0</pose><scale>1 3 1</scale>"
        "<link name='body'><pose>1 2 0 0 0 0</pose></link></model></state>",
        (1, 2, 0),
        (2, 3, 1),
    ),
}


@pytest.mark.parametrize("case", PLACEMENTS)
def test_a_model_stands_where_gazebo_puts_it(read, case):
    text, centre_m, size_m = PLACEMENTS[case]
    np.testing.assert_allclose(bounds(read(text)), [centre_m, size_m], atol=1e-5)


def test_a_mesh_keeps_its_unit_and_scale_but_not_its_up_axis(read, tmp_path):
    text = trimesh.creation.box((100, 200, 300)).export(file_type="dae").decode()
    write(
        tmp_path / "lab/models/crate/meshes/Box.DAE",
        text.replace("<up_axis>", "<unit meter='0.01' name='cm'/><up_axis>"),
    )
    mesh = "<mesh><uri>model://crate/meshes/box.dae</uri><scale>-2 1 1</scale></mesh>"
    model = read(
        f"<model name='m'><link name='l'><visual name='v'><geometry>{mesh}</geometry></visual></link></model>"
    )
    assert "Y_UP" in text
    np.testing.assert_allclose(bounds(model)[1], (2, 2, 3), atol=1e-5)
    a, b, c = model.mesh.corners_m[:, :3].transpose(1, 0, 2)
    assert ((np.cross(b - a, c - a) * a).sum(axis=1) > 0).all()  # mirrored, it still faces outward


def test_models_come_from_gazebos_paths_and_a_missing_one_is_named(read, tmp_path, monkeypatch, caplog):
    for folder in ("stated/one", "home/.gazebo/models/two", "home/.gz/fuel/fuel.example/me/models/big box/2"):
        add_model(tmp_path / folder)
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(tmp_path / "stated"))
    uris = ["one", "two", "sun", "ground_plane", "lost"]
    uris = [*(f"model://{name}" for name in uris), "https://fuel.example/1.0/Me/models/Big%20Box"]
    model = read("".join(f"<include><uri>{uri}</uri></include>" for uri in uris))
    assert len(model.mesh.corners_m) == 3 * 12 and model.ground is not None
    assert caplog.text.count("cannot find") == 1 and "model://lost" in caplog.text


def test_a_material_is_a_colour_an_image_or_a_script(read, tmp_path):
    folder = tmp_path / "lab/models/crate/materials"
    write_image(folder / "textures/a.png", np.full((4, 4, 3), 77, np.uint8))
    write(
        folder / "scripts/a.material",
        "material My/A\n{\n texture_unit\n {\n texture a.png\n scale 0.25 0.5\n }\n}",
    )
    uris = "<uri>model://crate/materials/scripts</uri><uri>model://crate/materials/textures</uri>"

    def painted(material):
        return read(
            f"<model name='m'>{LINK.replace(BOX, f'{BOX}<material>{material}</material>')}</model>"
        ).mesh

    assert painted("<diffuse>0 1 0 1</diffuse>").materials[0].tint == (0, 1, 0)
    assert painted("<script><name>Gazebo/Red</name></script>").materials[0].tint == (1, 0, 0)
    mapped = painted(
        "<pbr><metal><albedo_map>model://crate/materials/textures/a.png</albedo_map></metal></pbr>"
    )
    scripted = painted(f"<script>{uris}<name>My/A</name></script>")
    assert (mapped.materials[0].image == 77).all() and (scripted.materials[0].image == 77).all()
    assert np.ptp(scripted.uv, axis=(0, 1)).tolist() == [4, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<model name='m'><pose>1 2,5 0 0 0 0</pose></model>", r"a.world, line 3: pose is '1 2,5"),
        ("<model name='m'><pose relative_to='m'/></model>", "in a circle"),
        ("<model name='m'><pose relative_to='f'/></model>", "no frame named 'f'"),
        ("<model>", "not a readable SDF file: mismatched tag: line 3"),
        (f"<include>{CRATE}</include>" * 500, "the limit is 5,000"),
        ("<include><uri>model://endless</uri></include>", "includes itself"),
    ],
    ids=range(6),
)
def test_a_bad_world_is_refused_with_its_cause(read, tmp_path, text, message):
    add_model(tmp_path / "lab/models/endless", "<include><uri>model://endless</uri></include>")
    with pytest.raises(InputError, match=message):
        read(text)
