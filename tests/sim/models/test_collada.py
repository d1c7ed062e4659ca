import numpy as np
import pytest

from gazeslam.base.errors import InputError
from gazeslam.sim.models.model import read_model

CENTRES = [(0.25, 0.75), (0.75, 0.75), (0.25, 0.25), (0.75, 0.25)]
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
INPUTS = (
    "<input semantic='VERTEX' source='#v' offset='0'/>"
    "<input semantic='TEXCOORD' source='#uv0' offset='0' set='0'/>"
    "<input semantic='TEXCOORD' source='#uv1' offset='0' set='1'/>"
)


def source(name, rows, columns):
    parameters = "".join(f"<param name='{c}'/>" if c != "_" else "<param/>" for c in columns)
    return (
        f"<source id='{name}'><float_array id='{name}-a'>{' '.join(map(str, np.ravel(rows)))}</float_array>"
        f"<technique_common><accessor source='#{name}-a' count='{len(rows)}' stride='{len(columns)}'>"
        f"{parameters}</accessor></technique_common></source>"
    )


def document(kind="polylist", indices="<vcount>4</vcount><p>0 1 2 3</p>", **parts):
    """A unit square that shows a picture upright. Corners 4 to 7 are those of a square of half its width."""
    parts = dict.fromkeys(("sampler", "texture", "shader", "binding", "node", "libraries"), "") | parts
    points = np.vstack([SQUARE, 0.25 + SQUARE / 2])
    return f"""<COLLADA xmlns='http://www.collada.org/2005/11/COLLADASchema' version='1.4.1'>
    <library_images><image id='i'><init_from>quarters.png</init_from></image></library_images>
    <library_effects><effect id='e'><profile_COMMON>
      <newparam sid='f'><surface type='2D'><init_from>i</init_from></surface></newparam>
      <newparam sid='s'><sampler2D><source>f</source>{parts["sampler"]}</sampler2D></newparam>
      <technique><phong><diffuse><texture texture='s' texcoord='UV'>
        <extra><technique profile='MAYA'>{parts["texture"]}</technique></extra>
      </texture></diffuse>{parts["shader"]}</phong></technique>
    </profile_COMMON></effect></library_effects>
    <library_materials><material id='m'><instance_effect url='#e'/></material></library_materials>
    <library_geometries><geometry id='g'><mesh>
      {source("xyz", np.column_stack([points, np.full(8, 9), np.zeros(8)]), "XY_Z")}
      {source("uv0", points, "ST")}{source("uv1", 1 + points, "ST")}
      <vertices id='v'><input semantic='POSITION' source='#xyz'/></vertices>
      <{kind} count='1' material='paint'>{INPUTS}{indices}</{kind}>
    </mesh></geometry></library_geometries>{parts["libraries"]}
    <library_visual_scenes><visual_scene id='scene'><node id='n'>{parts["node"]}
      <instance_geometry url='#g'><bind_material><technique_common>
        <instance_material symbol='paint' target='#m'>{parts["binding"]}</instance_material>
      </technique_common></bind_material></instance_geometry>
    </node></visual_scene></library_visual_scenes>
    <scene><instance_visual_scene url='#scene'/></scene></COLLADA>"""


@pytest.fixture
def read(tmp_path, quarters_png):
    def write_and_read(text):
        (tmp_path / "a.dae").write_text(text)
        return read_model(tmp_path / "a.dae", 100).mesh

    return write_and_read


@pytest.mark.parametrize(
    ("kind", "indices", "area_m2"),
    [
        ("triangles", "<p>0 1 2 0 2 3</p>", 1),
        ("tristrips", "<p>0 1 3 2</p><p>4 5 7</p>", 1.125),
        ("trifans", "<p>0 1 2 3</p>", 1),
        ("polylist", "<vcount>3 4</vcount><p>1 2 3 1 4 3 0</p>", 0.75),
        ("polygons", "<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph><p>4 5 6</p>", 0.875),
    ],
)
def test_every_kind_of_polygon_covers_its_own_area(read, area_up_m2, caplog, kind, indices, area_m2):
    assert area_up_m2(read(document(kind, indices))) == (area_m2, 0) and not caplog.text


SECOND_SET = "<bind_vertex_input semantic='UV' input_semantic='TEXCOORD' input_set='1'/>"


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({}, ["red", "green", "blue", "yellow"]),
        ({"texture": "<repeatU>0.5</repeatU><offsetV>0.5</offsetV>"}, ["blue", "blue", "red", "red"]),
        ({"binding": SECOND_SET, "sampler": "<wrap_s>MIRROR</wrap_s>"}, ["green", "red", "yellow", "blue"]),
        ({"binding": SECOND_SET, "sampler": "<wrap_t>CLAMP</wrap_t>"}, ["red", "green", "red", "green"]),
        (
            {"binding": SECOND_SET, "sampler": "<wrap_s>BORDER</wrap_s><border_color>0 0 1 1</border_color>"},
            ["blue"] * 4,
        ),
    ],
)
def test_a_picture_lies_as_its_binding_and_its_sampler_say(read, colours_at, parts, expected):
    assert colours_at(read(document(**parts)), *CENTRES) == expected


def test_a_picture_may_be_embedded_and_bound_as_in_version_1_5(read, quarters_png, colours_at):
    text = document().replace("quarters.png", f"<hex format='PNG'>{quarters_png.read_bytes().hex()}</hex>")
    mesh = read(text.replace("<source>f</source>", "<instance_image url='#i'/>"))
    assert colours_at(mesh, *CENTRES) == ["red", "green", "blue", "yellow"]


SKIN = (
    "<library_controllers><controller id='c'><skin source='#g'>"
    "<bind_shape_matrix>1 0 0 4 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>"
    "</skin></controller></library_controllers>"
)
LIBRARY_NODE = (
    "<library_nodes><node id='far'><translate>0 3 0</translate><instance_geometry url='#g'/></node>"
    "</library_nodes>"
)


@pytest.mark.parametrize(
    ("parts", "bounds_m"),
    [
        (
            {"node": "<rotate>0 0 2 90</rotate><translate>5 0 0</translate><scale>2 1 1</scale>"},
            [-1, 5, 0, 0, 7, 0],
        ),
        ({"node": "<lookat>3 0 0 0 0 0 0 0 1</lookat>"}, [3, 0, 0, 3, 1, 1]),
        ({"node": "<instance_node url='#far'/>", "libraries": LIBRARY_NODE}, [0, 0, 0, 1, 4, 0]),
        ({"node": "<instance_controller url='#c'/>", "libraries": SKIN}, [0, 0, 0, 5, 1, 0]),
    ],
)
def test_nodes_place_their_geometry(read, parts, bounds_m):
    corners_m = read(document(**parts)).corners_m
    np.testing.assert_allclose(
        [*corners_m.min(axis=(0, 1)), *corners_m.max(axis=(0, 1))], bounds_m, atol=1e-5
    )


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"node": "<skew>45 0 1 0 1 0 0</skew>"}, "<skew> in a node is not read"),
        (
            {"node": "<instance_node url='other.dae#chair'/>"},
            "line 17: this file has no <node> other.dae#chair",
        ),
        ({"node": "<asset><unit meter='0.01'/></asset>"}, "own unit or up axis"),
        ({"node": "<instance_controller url='#c'/>", "libraries": SKIN}, "deformation by a <skin>"),
        ({"texture": "<rotateUV>30</rotateUV>"}, "<rotateUV> is not read"),
        ({"shader": "<transparent><color>1 1 1 0.5</color></transparent>"}, "transparency is not read"),
        ({"shader": "<specular><texture texture='other'/></specular>"}, "a map of relief"),
    ],
)
def test_what_is_not_read_is_named(read, caplog, parts, message):
    read(document(**parts))
    assert message in caplog.text


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"indices": "<vcount>4</vcount><p>0 1 2 8</p>"}, "line 14: its source is too small"),
        ({"indices": "<vcount>5</vcount><p>0 1 2 3</p>"}, "adds up to 5"),
        ({"node": "<node id='x'><instance_node url='#x'/></node>"}, "holds itself"),
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(read, parts, message):
    with pytest.raises(InputError, match=f"a.dae.*{message}"):
        read(document(**parts))
