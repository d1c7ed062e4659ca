"""What each version of SDF can say of a pose, a shape or a material."""

import numpy as np
import pytest

from gazeslam.base.errors import InputError
from gazeslam.sim.models.model import read_model

PICTURE = "<material><pbr><metal><albedo_map>quarters.png</albedo_map></metal></pbr></material>"
UPRIGHT = ["red", "green", "blue", "yellow"]


def pose(x_m, attributes=""):
    return f"<pose {attributes}>{x_m} 0 0 0 0 0</pose>"


def link(name="seen", inside="", geometry="<box/>", visual=""):
    visual = f"<visual name='v'><geometry>{geometry}</geometry>{visual}</visual>"
    return f"<link name='{name}'>{inside}{visual}</link>"


def model(inside, name="m"):
    return f"<model name='{name}'>{inside}</model>"


def polyline(*points_m):
    return f"<polyline>{''.join(f'<point>{x} {y}</point>' for x, y in points_m)}<height>2</height></polyline>"


def scripted(name):
    return f"<material><script><uri>own.material</uri><name>{name}</name></script></material>"


@pytest.fixture
def read(tmp_path, quarters_png, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("GAZEBO_RESOURCE_PATH", raising=False)
    part = model(f"{pose(100)}<link name='top'>{pose(20)}</link><frame name='bare'/>", "part")
    (tmp_path / "part.sdf").write_text(f"<sdf version='1.9'>{part}</sdf>")

    def write_and_read(text, version="1.9"):
        (tmp_path / "a.sdf").write_text(f"<sdf version='{version}'><world name='w'>\n{text}</world></sdf>")
        return read_model(tmp_path / "a.sdf", 5000).mesh

    return write_and_read


POST = f"<link name='post'>{pose(3)}</link>"
NAMESAKE = f"<joint name='post'>{pose(40)}<child>post</child></joint>"
MERGE = "<include merge='true'><uri>part.sdf</uri>{}</include>"
ON_TOP = pose(1, "relative_to='top'")
PLACES = {
    "a joint named as the link": ("1.4", model(link("post", pose(3)) + NAMESAKE), 3),
    "a name means the link": (
        "1.6",
        model(NAMESAKE + POST + NAMESAKE + link(inside=pose(1, "frame='post'"))),
        4,
    ),
    "an old visual's frame": ("1.5", model(POST + link(inside=pose(9), visual=pose(1, "frame='post'"))), 4),
    "a merged model's pose": ("1.9", model(MERGE.format("") + link(inside=ON_TOP)), 121),
    "a merged model's frame": (
        "1.9",
        model(MERGE.format("") + link(inside=pose(1, "relative_to='bare'"))),
        101,
    ),
    "a merge placed by its link": (
        "1.9",
        model(MERGE.format(f"{pose(5)}<placement_frame>top</placement_frame>") + link(inside=ON_TOP)),
        6,
    ),
    "a merge into the world": (
        "1.10",
        MERGE.format(pose(5)) + model(pose(1, "relative_to='bare'") + link()),
        6,
    ),
    "a flattened name": (
        "1.7",
        model(POST.replace("post", "a::b") + link(inside=pose(1, "relative_to='a::b'"))),
        4,
    ),
    "a state's changes": (
        "1.6",
        f"{model(link(), 'gone')}<state><deletions><name>gone</name></deletions>"
        f"<insertions>{model(pose(7) + link())}</insertions></state>",
        7,
    ),
}


@pytest.mark.parametrize("case", PLACES)
def test_a_box_stands_where_its_version_of_sdf_puts_it(read, caplog, case):
    version, text, x_m = PLACES[case]
    corners_m = read(text, version).corners_m
    assert (corners_m[..., 0].min(), corners_m[..., 0].max()) == (x_m - 0.5, x_m + 0.5) and not caplog.text


@pytest.mark.parametrize(
    ("version", "frame", "message"),
    [("1.6", "nowhere", "no other frame named"), ("1.7", "post", "relative_to")],
)
def test_a_frame_that_gazebo_would_not_follow_is_named(read, caplog, version, frame, message):
    mesh = read(model(POST + link(inside=pose(1, f"frame='{frame}'"))), version)
    assert mesh.corners_m[..., 0].max() == 1.5 and message in caplog.text


@pytest.mark.parametrize(
    ("normal", "size_m"),
    [((0, 1, 0), (6, 0, 2)), ((0, -3, 0), (6, 0, 2)), ((1, 0, 0), (0, 2, 6)), ((0, 0, -1), (6, 2, 0))],
)
def test_a_plane_turns_the_shortest_way_to_its_normal(read, normal, size_m):
    plane = f"<plane><normal>{' '.join(map(str, normal))}</normal><size>6 2</size></plane>"
    corners_m = read(model(link(geometry=plane))).corners_m
    a, b, c = corners_m[0, :3]
    np.testing.assert_allclose(np.ptp(corners_m, axis=(0, 1)), size_m, atol=1e-5)
    assert np.cross(b - a, c - a) @ normal > 0


def test_polylines_make_one_solid_with_holes_and_islands_whichever_way_they_run(read, area_up_m2):
    outline, room = polyline((0, 0), (0, 9), (9, 9), (9, 0), (0, 0)), polyline((1, 1), (1, 8), (8, 8), (8, 1))
    pillar, shed = polyline((4, 4), (5, 4), (5, 5), (4, 5)), polyline((12, 0), (14, 0), (12, 2))
    mesh = read(model(link(geometry=pillar + room + outline + shed)))
    area_m2 = 81 - 49 + 1 + 2
    assert area_up_m2(mesh) == (area_m2, area_m2)
    assert np.linalg.det(mesh.corners_m[:, :3]).sum() / 6 == pytest.approx(2 * area_m2)  # all face outward


@pytest.mark.parametrize(
    ("geometry", "points_m"),
    [
        ("<box/>", [(x, y, 0.5) for x in (0.2, -0.2) for y in (0.2, -0.2)]),
        ("<box/>", [(x, -0.5, z) for z in (0.2, -0.2) for x in (-0.2, 0.2)]),
        ("<cylinder/>", [(x, 0, z) for z in (-0.2, 0.2) for x in (1, -1)]),
        ("<sphere/>", [(x, y, 0) for y in (0.7, -0.7) for x in (0.7, -0.7)]),
        ("<capsule/>", [(x, 0, z) for z in (0.2, -0.2) for x in (-0.5, 0.5)]),
    ],
)
def test_a_picture_lies_on_a_solid_as_in_gazebo(read, colours_at, geometry, points_m):
    assert colours_at(read(model(link(geometry=geometry, visual=PICTURE))), *points_m) == UPRIGHT


def test_gazebos_colours_are_its_own_and_not_the_webs(read):
    names = ["Black", "FlatBlack", "DarkGrey", "DarkGray", "Grey", "White", "Green", "Purple", "Turquoise"]
    mesh = read(model("".join(link(name, visual=scripted(f"Gazebo/{name}")) for name in names)))
    tints = [material.tint for material in mesh.materials[::12]]
    assert [red for red, _, _ in tints[:6]] == [0, 0.1, 0.175, 0.175, 0.7, 1]
    assert tints[6:] == [(0, 1, 0), (1, 0, 1), (0, 1, 1)]


SCRIPT = """/* material Shifted { } */
material Base { technique { pass { texture_unit
{
  texture "quarters.png" // texture other.png
} } } }
material Shifted : Base { technique { pass { texture_unit { scroll -0.5 0 } } } }
material Turned: Base { technique { pass { texture_unit { rotate 90 } } } }
material Small : Base { technique { pass { texture_unit { scale 0.2 0.2
  tex_address_mode clamp } } } }
"""


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Shifted", ["green", "red", "yellow", "blue"]),
        ("Turned", ["green", "yellow", "red", "blue"]),
        ("Small", UPRIGHT),
    ],
)
def test_a_script_inherits_and_moves_its_picture(read, tmp_path, colours_at, caplog, name, expected):
    (tmp_path / "own.material").write_text(SCRIPT)
    mesh = read(model(link(geometry="<plane/>", visual=scripted(name))))
    assert colours_at(mesh, *((x, y) for y in (0.15, -0.15) for x in (-0.15, 0.15))) == expected
    assert not caplog.text


def test_a_visual_may_be_hidden_or_two_sided(read):
    hidden = link("hidden", visual="<visibility_flags>0</visibility_flags>")
    mesh = read(model(hidden + link(visual="<material><double_sided>true</double_sided></material>")))
    assert [material.is_two_sided for material in mesh.materials] == [True] * 12


@pytest.mark.filterwarnings("error")
def test_a_solid_may_be_flat_or_have_no_size(read, area_up_m2):
    disc, dot = "<cylinder><length>0</length></cylinder>", "<sphere><radius>0</radius></sphere>"
    parts = [link(str(k), geometry=each) for k, each in enumerate([disc, dot, "<plane/>"])]
    disc_m2 = 12 * np.sin(np.pi / 12)  # it has 24 sides
    assert area_up_m2(read(model("".join(parts)))) == (disc_m2 + 1, disc_m2)


def test_a_submesh_is_known_by_its_group(read, tmp_path):
    (tmp_path / "two.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 8 0\no small\nf 1 2 3\no long\nf 1 2 4\n"
    )
    submesh = "<mesh><uri>two.obj</uri><submesh><name>long</name><center>true</center></submesh></mesh>"
    assert read(model(link(geometry=submesh))).corners_m[:, :3, 1].tolist() == [[-4, -4, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<road name='r'/>", "<road> in <world> is not read"),
        ("<population/><population/>", "a.sdf, line 2"),
        ("</world><world name='other'>", "a second <world>"),
        (
            "<include><uri>part.sdf</uri><experimental:params/></include>",
            "<experimental:params> in <include>",
        ),
        (model(link(geometry="<heightmap/>")), "<heightmap> in <geometry>"),
        (model(link(geometry="<box/><sphere/>")), "a second shape"),
        (model(link(geometry="<box size='2 2 2'/>")), "the attribute size of <box>"),
        (model(link(visual="<origin xyz='1 0 0'/>")), "<origin> in <visual>"),
        (model(link(visual="<transparency>0.5</transparency>")), "transparency is not read"),
        (model(link(visual="<pose>0 0 0 0 0 0 1</pose>")), "a surplus number"),
        (model(link(visual=scripted("Gazebo/Pink"))), "cannot find the material Gazebo/Pink"),
        (model(link(visual=PICTURE.replace("albedo", "normal"))), "a map of relief"),
        (model("<joint><axis><initial_position>1</initial_position></axis></joint>"), "<initial_position>"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_is_not_read_is_named(read, caplog, text, message):
    read(model(link(), "other") + text)
    assert message in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (link(inside=pose(1, "rotation_format='quat_wxyz'")), "choose one of: euler_rpy, quat_xyzw"),
        (link(geometry="<plane><normal>0 0 0</normal></plane>"), "its normal is zero"),
    ],
)
def test_a_meaningless_pose_or_plane_is_refused(read, text, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read(model(text))
