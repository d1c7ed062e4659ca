import os

import numpy as np
import pytest
import trimesh

from gazeslam.attention.images import write_image
from gazeslam.base.errors import InputError
from gazeslam.sim.models.model import read_model
from gazeslam.sim.planning.plan import plan_building
from gazeslam.slam.base.sensors import Command, Wheels

AHEAD = {"world.furnishing": 0, "route.waypoints": [[1, 2.5], [1.5, 2.5]]}
SHEET = "v 0 1 0{0}\nv 0 -1 0{0}\nv 0 -1 2{0}\nv 0 1 2{0}\n"
QUARTERS = "<material name='m'><texture filename='quarters.png'/></material>"
TEXTURED_SHEET = SHEET.format(" 0 0.1 0") + "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"


def urdf(geometry, rest=""):
    visual = f"<visual><geometry>{geometry}</geometry>{rest}</visual>"
    return f"<robot name='r'><link name='a'>{visual}</link></robot>"


def quarters(folder):
    """Red at the top left, and blue elsewhere."""
    image = np.full((32, 32, 3), (0, 0, 255), np.uint8)
    image[:16, :16] = 255, 0, 0
    write_image(folder / "quarters.png", image)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("bad.dae", b"<COLLADA/>"),
        ("bad.dae", b"<COLLADA><scene><instance_visual_scene url='#x'/></scene></COLLADA>"),
        ("bad.obj", b"v 0 0 0\nf 1 2 9\n"),
        ("bad.glb", b"glTF\x02\x00\x00\x00"),
        (
            "bad.ply",
            b"ply\nformat binary_little_endian 1.0\nelement vertex 9\nproperty float x\nend_header\n",
        ),
    ],
)
def test_a_malformed_mesh_in_a_urdf_is_refused_by_name(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    (tmp_path / "thing.urdf").write_text(urdf(f"<mesh filename='{name}'/>"))
    with pytest.raises(InputError, match=name):
        read_model(tmp_path / "thing.urdf", 100)


@pytest.mark.parametrize("kind", ["glb", "ply", "stl", "obj", "dae"])
def test_a_mesh_cut_short_or_with_flipped_bytes_is_read_or_refused_by_name(tmp_path, kind):
    data, random = trimesh.creation.box().export(file_type=kind), np.random.default_rng(0)
    data = np.frombuffer(data.encode() if isinstance(data, str) else data, np.uint8)
    refusals = 0
    for trial in range(12):
        damaged = (
            data[: random.integers(1, len(data))] if trial % 2 else data ^ (random.random(len(data)) < 0.01)
        )
        (path := tmp_path / f"{trial}.{kind}").write_bytes(damaged.tobytes())
        try:
            assert np.isfinite(read_model(path, 10**6).mesh.corners_m).all()
        except InputError as error:
            refusals += 1
            assert path.name in str(error)
    assert refusals


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("box.urdf", urdf("<box size='0.01 2 2'/>", f"<origin xyz='0 0 1'/>{QUARTERS}")),
        ("sheet.obj", f"\ufeffmtllib sheet.mtl\r\nusemtl m\r\n{TEXTURED_SHEET}"),
    ],
)
def test_textures_are_drawn_the_right_way_round(simulate, renderer_name, tmp_path, name, text):
    quarters(tmp_path / "textures")
    (tmp_path / "sheet.mtl").write_text("newmtl m\nmap_Kd C:\\Users\\me\\Quarters.PNG\n")
    (tmp_path / name).write_text(text)
    objects = [{"file": tmp_path / name, "at": [4, 2.5, 0]}]
    image = simulate(AHEAD | {"world.objects": objects, "camera.renderer": renderer_name}).first_frame().image
    assert image[[35, 35, 75, 75], [60, 100, 60, 100]].argmax(axis=1).tolist() == [0, 2, 2, 2]


def test_vertex_colours_are_drawn(simulate, renderer_name, tmp_path):
    (path := tmp_path / "green.obj").write_text(SHEET.format(" 0 1 0") + "f 1 2 3 4\n")
    objects = [{"file": path, "at": [4, 2.5, 0]}]
    image = simulate(AHEAD | {"world.objects": objects, "camera.renderer": renderer_name}).first_frame().image
    red, green, blue = image[60, 70].tolist()
    assert green > 80 and max(red, blue) < 10


def test_a_capsule_has_its_caps_and_links_hang_from_their_joints(tmp_path):
    (path := tmp_path / "arm.urdf").write_text(
        urdf("<capsule radius='0.3' length='2'/>").replace(
            "</robot>",
            "<link name='base'/><joint name='j' type='revolute'><parent link='base'/><child link='a'/>"
            "<origin xyz='5 0 0' rpy='0 1.5707963 0'/></joint></robot>",
        )
    )
    points_m = read_model(path, 10_000).mesh.corners_m.reshape(-1, 3)
    np.testing.assert_allclose(
        [points_m.min(0), points_m.max(0)], [[3.7, -0.3, -0.3], [6.3, 0.3, 0.3]], atol=1e-4
    )


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ("<xacro:leg side='left'/>", "xacro, which has to be expanded first, is not read"),
        ("<material name='oak'/>", "cannot find the material oak"),
        ("<material name='m'><color rgba='1 1 1 0.5'/></material>", "transparency is not read"),
    ],
)
def test_what_a_urdf_says_and_is_not_read_is_named(tmp_path, caplog, part, message):
    (path := tmp_path / "box.urdf").write_text(urdf("<box size='1 1 1'/>", part))
    assert len(read_model(path, 100).mesh.corners_m) == 12 and message in caplog.text


def test_a_ply_face_may_be_concave_and_have_its_own_picture(tmp_path, quarters_png, colours_at, area_up_m2):
    corners = [(1, 0), (1, 0.5), (0.5, 0.5), (0.5, 1), (0, 1), (0, 0)]
    (path := tmp_path / "corner.ply").write_text(
        "ply\nformat ascii 1.0\ncomment TextureFile quarters.png\nelement vertex 6\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + "element face 2\nproperty list uchar int vertex_indices\n"
        + "property list uchar float texcoord\nend_header\n"
        + "".join(f"{x} {y} 0\n" for x, y in corners)
        + f"6 0 1 2 3 4 5 12 {' '.join(map(str, np.ravel(corners)))}\n" * 2
    )
    model = read_model(path, 100)
    assert area_up_m2(model.mesh) == (2 * 0.75, 0) and quarters_png in model.files
    assert colours_at(model.mesh, (0.2, 0.8), (0.2, 0.2), (0.8, 0.2)) == ["red", "blue", "yellow"]


def test_a_missing_material_file_or_image_is_named(tmp_path, caplog):
    (path := tmp_path / "sheet.obj").write_text(f"mtllib lost.mtl\nusemtl m\n{TEXTURED_SHEET}")
    assert len(read_model(path, 100).mesh.corners_m) == 2 and "cannot find lost.mtl" in caplog.text
    (tmp_path / "lost.mtl").write_text("newmtl m\nKd 1 0 0\nmap_Kd gone.png\n")
    assert read_model(path, 100).mesh.materials[0].tint == (1, 0, 0) and "cannot find gone.png" in caplog.text


def test_the_robot_drives_through_an_arch_and_sees_a_change_to_its_file(simulate, tmp_path):
    def drive_under(beam_m):
        bounds = [[[0, y, 0], [0.2, y + 0.2, 2]] for y in (-0.8, 0.6)] + [[[0, -0.8, beam_m], [0.2, 0.8, 2]]]
        trimesh.util.concatenate([trimesh.creation.box(bounds=b) for b in bounds]).export(
            tmp_path / "arch.stl"
        )
        os.utime(tmp_path / "arch.stl", (beam_m, beam_m))
        objects = [{"file": tmp_path / "arch.stl", "at": [2.5, 2.5, 0]}]
        simulator = simulate(AHEAD | {"world.objects": objects}, images=False)
        for _ in range(50):
            simulator.step(Command(wheels=Wheels(0.5)))
        return simulator.truth.pose[0] > 3, simulator.truth.collisions

    assert (drive_under(1.1), drive_under(0.7)) == ((True, 0), (False, 1))


@pytest.mark.parametrize("seed", range(6))
def test_seeded_furniture_never_covers_what_the_user_placed(small_room, tmp_path, seed):
    trimesh.creation.box((0.04, 0.8, 0.5)).export(tmp_path / "screen.stl")
    plan = plan_building(
        small_room(
            {
                "seed": seed,
                "world.furnishing": 3,
                "world.furniture": [{"kind": "picture", "at": [2, 4.94], "yaw_rad": -np.pi / 2}],
                "world.objects": [{"file": tmp_path / "screen.stl", "at": [0.09, 3, 1.7]}],
                "world.twins": [{"box": [3.5, 4, 5.5, 5], "offset": [-2.5, 0]}],
            }
        )
    )
    own = [piece for piece in plan.pieces if piece[:3] == ("picture", 2, 4.94)]
    others = [p.solid or p.floor(0, 0.05) for p in plan.pieces if p not in own and p.kind != "lamp"]
    before_m = np.vstack([np.linspace((1.75, 4.9), (2.25, 4.9), 9), np.linspace((0.1, 2.65), (0.1, 3.35), 9)])
    assert len(own) == 1 and len(others) > 8
    assert min(solid.distances_m(before_m).min() for solid in others) > 0
