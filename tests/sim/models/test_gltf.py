import base64
import json

import numpy as np
import pytest

from gazeslam.base.errors import InputError
from gazeslam.sim.models.model import read_model

CODES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
CORNERS = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
UPRIGHT_UV = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]
CENTRES = [(0.25, 0.75), (0.75, 0.75), (0.25, 0.25), (0.75, 0.25)]
UPRIGHT = ["red", "green", "blue", "yellow"]


class Square:
    """A glTF file of a unit square that shows a picture upright, to be edited."""

    def __init__(self, folder):
        self.path = folder / "square.gltf"
        self.data = b""
        self.tree = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}
        self.attributes = {"POSITION": self.add(CORNERS), "TEXCOORD_0": self.add(UPRIGHT_UV)}
        self.primitive = {"attributes": self.attributes, "material": 0}
        self.primitive["indices"] = self.add([0, 1, 2, 0, 2, 3], "uint8")
        self.use, self.sampler, self.node = {"index": 0}, {}, {"mesh": 0}
        self.material = {"pbrMetallicRoughness": {"baseColorTexture": self.use}}
        self.tree |= {
            "scenes": [{"nodes": [0]}],
            "nodes": [self.node],
            "meshes": [{"primitives": [self.primitive]}],
            "materials": [self.material],
            "textures": [{"source": 0, "sampler": 0}],
            "samplers": [self.sampler],
            "images": [{"uri": "quarters.png"}],
        }

    def view(self, values, **keys):
        place = {"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes}
        self.tree["bufferViews"].append(place | keys)
        self.data += values.tobytes() + bytes(-values.nbytes % 4)
        return len(self.tree["bufferViews"]) - 1

    def add(self, values, kind="float32", **keys):
        values = np.array(values, kind).reshape(len(values), -1)
        layout = {"componentType": CODES[kind], "count": len(values), "type": TYPES[values.shape[1]]}
        self.tree["accessors"].append({"bufferView": self.view(values)} | layout | keys)
        return len(self.tree["accessors"]) - 1

    def read(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        self.path.write_text(
            json.dumps(self.tree | {"buffers": [{"uri": uri, "byteLength": len(self.data)}]})
        )
        return read_model(self.path, 1000)

    def bounds(self):
        corners_m = self.read().mesh.corners_m
        return pytest.approx([*corners_m.min(axis=(0, 1))[:2], *corners_m.max(axis=(0, 1))[:2]], abs=1e-4)


@pytest.fixture
def square(quarters_png):
    return Square(quarters_png.parent)


def test_a_plain_file_is_read_with_no_warning_and_all_its_files_are_listed(square, colours_at, caplog):
    square.path.with_name("my data.bin").write_bytes(square.data)
    model = square.read("my%20data.bin")
    assert colours_at(model.mesh, *CENTRES) == UPRIGHT and not caplog.text
    assert {file.name for file in model.files} == {"square.gltf", "my data.bin", "quarters.png"}


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        ({"offset": [0.5, 0]}, ["green", "red", "yellow", "blue"]),
        ({"scale": [1, 0.5]}, ["red", "green", "red", "green"]),
        ({"rotation": np.pi / 2, "offset": [0, 1]}, ["blue", "red", "yellow", "green"]),  # turned clockwise
        ({"texCoord": 1}, ["yellow", "blue", "green", "red"]),
    ],
)
def test_a_texture_transform_moves_the_picture(square, colours_at, transform, expected):
    square.attributes["TEXCOORD_1"] = square.add(1 - UPRIGHT_UV)
    square.use["extensions"] = {"KHR_texture_transform": transform}
    assert colours_at(square.read().mesh, *CENTRES) == expected


@pytest.mark.parametrize("kind", ["uint8", "uint16", "int16"])
def test_a_texture_takes_the_coordinates_that_it_names_in_any_type(square, colours_at, kind):
    square.attributes["TEXCOORD_0"] = square.add(1 - UPRIGHT_UV)
    square.attributes["TEXCOORD_1"] = square.add(UPRIGHT_UV * np.iinfo(kind).max, kind, normalized=True)
    square.use["texCoord"] = 1
    assert colours_at(square.read().mesh, *CENTRES) == UPRIGHT


@pytest.mark.parametrize(
    ("mode", "across", "down"),
    [(10497, "rgrgrg", "rbrbrb"), (33071, "rrrggg", "rrrbbb"), (33648, "grrggr", "brrbbr")],
)
def test_a_sampler_repeats_clamps_or_mirrors_each_axis(square, colours_at, area_up_m2, mode, across, down):
    square.attributes["TEXCOORD_0"] = square.add(3 * UPRIGHT_UV - 1)
    steps = (np.arange(6) + 0.5) / 6
    square.sampler["wrapS"] = mode
    mesh = square.read().mesh
    assert "".join(name[0] for name in colours_at(mesh, *((x, 0.9) for x in steps))) == across
    square.sampler["wrapT"] = mode
    mesh = square.read().mesh
    assert "".join(name[0] for name in colours_at(mesh, *((0.4, 1 - y) for y in steps))) == down
    assert area_up_m2(mesh) == (1, 0)


def test_quantised_positions_are_read_through_their_stride(square):
    padded = np.column_stack([CORNERS * (127, -128, 0), [99] * 4]).astype(np.int8)
    view = square.view(padded, byteStride=4)
    square.attributes["POSITION"] = square.add(CORNERS, "int8", normalized=True, bufferView=view)
    square.tree["extensionsRequired"] = ["KHR_mesh_quantization"]
    square.node["scale"] = [4, 2, 1]
    assert square.bounds() == [0, -2, 4, 0]


def test_a_sparse_morph_target_counts_by_the_nodes_weight_before_the_meshs(square):
    rows = {"bufferView": square.view(np.array([2], np.uint16)), "componentType": 5123}
    moves = {"bufferView": square.view(np.array([4, 0, 0], np.float32))}
    target = square.add(CORNERS, sparse={"count": 1, "indices": rows, "values": moves})
    del square.tree["accessors"][target]["bufferView"]
    square.primitive["targets"] = [{"POSITION": target}]
    square.tree["meshes"][0]["weights"] = [0.5]
    assert square.bounds() == [0, 0, 3, 1]
    square.node["weights"] = [1]
    assert square.bounds() == [0, 0, 5, 1]


def test_a_skin_follows_its_joints_and_not_its_node(square):
    square.tree["nodes"] += [{"translation": [10, 0, 0], "children": [2]}, {"translation": [0, 5, 0]}]
    square.tree["scenes"][0]["nodes"].append(1)
    inverses = np.tile(np.eye(4), (2, 1, 1))
    inverses[1, 3, 1] = -1  # by columns
    square.tree["skins"] = [{"joints": [1, 2], "inverseBindMatrices": square.add(inverses)}]
    square.attributes["JOINTS_0"] = square.add([(0, 1, 0, 0)] * 4, "uint8")
    square.attributes["WEIGHTS_0"] = square.add([(1, 0, 0, 0)] * 2 + [(0.5, 0.5, 0, 0)] * 2)
    square.node |= {"skin": 0, "translation": [99, 0, 0]}
    assert square.bounds() == [10, 0, 11, 3]


def test_instances_are_placed_within_their_node_and_count_towards_the_limit(square):
    copies = {"TRANSLATION": square.add([(0, 0, 0), (0, 7, 0)]), "SCALE": square.add([(1, 1, 1), (3, 1, 1)])}
    square.node |= {
        "rotation": QUARTER_TURN,
        "extensions": {"EXT_mesh_gpu_instancing": {"attributes": copies}},
    }
    assert square.bounds() == [-8, 0, 0, 3]
    copies |= {key: square.add(np.ones((501, 3))) for key in copies}
    with pytest.raises(InputError, match="1,002 triangles"):
        square.read()


def test_only_the_visible_nodes_of_the_default_scene_are_drawn(square):
    shifted = np.eye(4)
    shifted[3, 0] = 5
    hidden = {"children": [0], "extensions": {"KHR_node_visibility": {"visible": False}}}
    square.tree["nodes"] += [{"mesh": 0, "matrix": shifted.ravel().tolist()}, hidden]
    square.tree |= {"scene": 1, "scenes": [{"nodes": [0]}, {"nodes": [1, 2]}]}
    assert square.bounds() == [5, 0, 6, 1]


@pytest.mark.parametrize(("mode", "indices"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_are_drawn_facing_one_way(square, area_up_m2, mode, indices):
    square.primitive |= {"mode": mode, "indices": square.add(indices, "uint16")}
    assert area_up_m2(square.read().mesh) == (1, 0)


@pytest.mark.parametrize(
    "material",
    [
        {"extensions": {"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": {"index": 0}}}},
        {
            "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]},
            "emissiveFactor": [1, 1, 1],
            "emissiveTexture": {"index": 0},
        },
    ],
)
def test_a_picture_may_be_a_diffuse_or_a_glowing_one(square, colours_at, material):
    square.tree["materials"] = [material]
    assert colours_at(square.read().mesh, *CENTRES) == UPRIGHT


@pytest.mark.parametrize(
    ("part", "keys", "message"),
    [
        ("tree", {"extensionsUsed": ["ACME_dents"]}, "the extension ACME_dents is not read"),
        ("tree", {"extensionsRequired": ["KHR_lights_punctual"]}, "KHR_lights_punctual is not read"),
        ("tree", {"animations": [{}]}, "animation is not read"),
        ("tree", {"images": [{"uri": "data:image/png;base64,AAAA"}]}, "images[0] is not a readable image"),
        ("material", {"alphaMode": "MASK"}, "square.gltf, materials[0]"),
        ("material", {"normalTexture": {"index": 0}}, "a map of relief"),
        ("use", {"texCoord": 3}, "no texture coordinates"),
    ],
)
def test_what_is_not_read_is_named(square, caplog, part, keys, message):
    getattr(square, part).update(keys)
    assert square.bounds() == [0, 0, 1, 1] and message in caplog.text


@pytest.mark.parametrize(
    ("part", "keys", "message"),
    [
        ("tree", {"extensionsRequired": ["ACME_dents"]}, "requires ACME_dents"),
        ("tree", {"asset": {"version": "1.0"}}, "it is glTF 1.0"),
        ("node", {"children": [0]}, "holds itself"),
        ("primitive", {"material": -1}, r"no materials\[-1\]"),
    ],
)
def test_a_file_that_cannot_be_drawn_is_refused_with_its_cause(square, part, keys, message):
    getattr(square, part).update(keys)
    with pytest.raises(InputError, match=f"square.gltf: .*{message}"):
        square.read()
