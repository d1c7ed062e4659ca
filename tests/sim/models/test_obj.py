import pytest

from gazeslam.base.errors import InputError
from gazeslam.sim.models.model import read_model

VERTICES = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
SQUARE = f"mtllib a.mtl\n{VERTICES}usemtl m\nf 1/1 2/2 3/3 4/4\n"
PICTURE = "newmtl m\nmap_Kd quarters.png\n"
CENTRES = [(0.25, 0.75), (0.75, 0.75), (0.25, 0.25), (0.75, 0.25)]
UPRIGHT = ["red", "green", "blue", "yellow"]
BLACK, GREY = (0, 0, 0), (102, 102, 102)


@pytest.fixture
def read(tmp_path, quarters_png):
    def write_and_read(obj=SQUARE, mtl=PICTURE):
        (tmp_path / "a.obj").write_bytes(obj.encode())
        (tmp_path / "a.mtl").write_bytes(mtl.encode())
        return read_model(tmp_path / "a.obj", 100)

    return write_and_read


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("map_Kd -o 0 0.5 quarters.png", ["blue", "yellow", "red", "green"]),
        ("map_Kd -s 0.5 quarters.png", ["red", "red", "blue", "blue"]),
        ("map_Kd -blendu off -s .5 .5 1 -o .5 0 0 -bm 1 quarters.png", ["yellow"] * 4),
        ("Kd 0.4\nmap_Kd -clamp on -s 1.6 1.6 1 quarters.png", [GREY, GREY, "blue", GREY]),
        ("map_Kd -mm 0.4 0 quarters.png", [GREY] * 4),
        ("Kd 0.5 0 0\nmap_Kd quarters.png", ["red", BLACK, BLACK, "red"]),
        ("Kd 0 0 0\nMAP_KD quarters.png # a note", UPRIGHT),
    ],
)
def test_a_maps_options_place_and_tint_its_picture(read, colours_at, caplog, statements, expected):
    assert colours_at(read(mtl=f"newmtl m\n{statements}").mesh, *CENTRES) == expected and not caplog.text


def test_names_may_hold_spaces_and_a_line_may_name_several_libraries(read, quarters_png, colours_at):
    quarters_png.rename(quarters_png.with_name("2 by 2.png"))
    quarters_png.with_name("my b.mtl").write_text("newmtl old oak\nmap_Kd -s 1 1 1 2 by 2.png\n")
    model = read(SQUARE.replace("a.mtl", "a.mtl my b.mtl").replace("usemtl m", "usemtl old oak"), "")
    assert colours_at(model.mesh, *CENTRES) == UPRIGHT
    assert {file.name for file in model.files} == {"a.obj", "a.mtl", "my b.mtl", "2 by 2.png"}


@pytest.mark.parametrize(
    "faces",
    [
        "f -4/-4 -3/-3 -2/-2 -1/-1\nv 9 9 9\nvt 9 9",
        "vn 0 0 1\n  f\t1/1/1 2/2/1 \\\n 3/3/1 4/4/1 # a note",
        "f 1/1 2/2 3/3\ng other\ns off\nf 1/1/ 3/3/ 4/4/",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_every_way_to_write_a_face_gives_the_same_square(read, colours_at, area_up_m2, faces, ending):
    mesh = read(f"mtllib a.mtl\n{VERTICES}usemtl m\n{faces}".replace("\n", ending)).mesh
    assert colours_at(mesh, *CENTRES) == UPRIGHT and area_up_m2(mesh) == (1, 0)


@pytest.mark.parametrize(("order", "areas_m2"), [("1 2 3 4 5 6", (5, 0)), ("2 1 6 5 4 3", (0, 5))])
def test_a_concave_face_covers_only_itself(read, area_up_m2, order, areas_m2):
    corners = "".join(f"v {x} {y} 0\n" for x, y in [(3, 0), (3, 1), (1, 1), (1, 3), (0, 3), (0, 0)])
    assert area_up_m2(read(f"{corners}f {order}").mesh) == areas_m2


@pytest.mark.parametrize(
    ("obj", "mtl", "message"),
    [
        ("l 1 2", "", "a line or a point is not read"),
        ("cstype bezier", "", "a.obj, line 12"),
        ("usemtl oak\nf 1 2 3", "", "cannot find the material oak"),
        ("", "d 0.5", "transparency is not read"),
        ("", "disp quarters.png", "a.mtl, line 3"),
        ("", "Kd spectral sun.rfl", "the colour 'spectral sun.rfl'"),
        ("", "map_Kd -t 1 1 quarters.png", "the map option -t"),
    ],
)
def test_what_is_not_read_is_named(read, caplog, obj, mtl, message):
    read(SQUARE + obj, PICTURE + mtl)
    assert message in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [("v 1,5 0 0", "'1,5', which is not a number"), ("v 1 2", "fewer than three"), ("f 0 1 2", "vertex 0")],
)
def test_a_malformed_file_is_refused_with_its_cause(read, line, message):
    with pytest.raises(InputError, match=f"a.obj: .*{message}"):
        read(SQUARE + line)
