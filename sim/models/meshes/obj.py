"""Wavefront's OBJ files."""

import re
from dataclasses import dataclass, field

import numpy as np

from gazeslam.sim.models.looks import Look
from gazeslam.sim.models.meshes.mtl import NUMBER, read_mtl, statements
from gazeslam.sim.models.meshes.source import LINES_AND_POINTS, MeshFile, Source
from gazeslam.sim.models.polygons import fill_polygons
from gazeslam.sim.models.shapes import Shape, triangle_mesh, unpainted
from gazeslam.slam.base.geometry import Array

# Normals, smoothing and hints for a renderer, which change neither a shape nor its picture.
_HARMLESS = {"vn", "s", "mg", "lod", "bevel", "c_interp", "d_interp", "shadow_obj", "trace_obj"}
_FREE_FORM = "vp cstype deg bmat step curv curv2 surf parm trim hole scrv sp end con ctech stech"
_FEATURES = dict.fromkeys(_FREE_FORM.split(), "a free-form curve or surface") | {
    "l": LINES_AND_POINTS,
    "p": LINES_AND_POINTS,
}


@dataclass
class _Faces:
    """The faces that share a group and a material, as written."""

    lines: list[str] = field(default_factory=list)
    # For each face, how many `v` and `vt` lines came before it. A negative index counts back from there.
    vertex_counts: list[int] = field(default_factory=list)
    uv_counts: list[int] = field(default_factory=list)


def read_obj(source: Source) -> MeshFile:
    """A shape for each material of each group or object."""
    vertex_lines: list[str] = []
    uv_lines: list[str] = []
    looks: dict[str, Look] = {}
    group = ""
    material = ""
    faces = _Faces()
    parts = {(group, material): faces}
    source.expect_triangles(source.path.read_bytes().count(b"\nf "))
    for number, keyword, rest in statements(source.path):
        if keyword == "v":
            vertex_lines.append(rest)
        elif keyword == "f":
            faces.lines.append(rest)
            faces.vertex_counts.append(len(vertex_lines))
            faces.uv_counts.append(len(uv_lines))
        elif keyword == "vt":
            uv_lines.append(rest)
        elif keyword in ("g", "o"):
            group = rest
            faces = parts.setdefault((group, material), _Faces())
        elif keyword == "usemtl":
            material = rest
            faces = parts.setdefault((group, material), _Faces())
        elif keyword == "mtllib":
            looks = _libraries(rest, source) | looks
        elif keyword not in _HARMLESS:
            feature = _FEATURES.get(keyword, f"the statement {keyword[:20]!r}")
            source.assets.unread(feature, f"{source.path}, line {number}")

    vertices_m, colours = _vertices(vertex_lines)
    uv = _table(uv_lines, 2, "vt")[0]
    shapes = []
    for (group, material), faces in parts.items():
        if faces.lines:
            if material not in looks and material not in ("", "None", "(null)"):  # Blender's words for none
                source.assets.note(f"cannot find the material {material}, named in {source.path}")
            shape = _shape(faces, vertices_m, colours, uv, looks.get(material), source)
            shapes.append(shape._replace(name=group))
    return MeshFile(shapes)


def _libraries(names: str, source: Source) -> dict[str, Look]:
    """The looks in the files of an `mtllib` line, whose names may hold spaces. The first definition wins."""
    looks: dict[str, Look] = {}
    for name in filter(None, re.split(r"(?i)(?<=\.mtl)\s+", names.replace('"', ""))):
        if path := source.assets.find_attachment(name, source.path):
            looks = read_mtl(path, source.assets) | looks
    return looks


def _vertices(lines: list[str]) -> tuple[Array, Array | None]:
    """The positions in the `v` lines, and their colours if any line has one."""
    values, counts = _table(lines, 6, "v")
    if (counts < 3).any():
        raise ValueError(f"the vertex 'v {lines[counts.argmin()][:80]}' has fewer than three numbers")
    is_coloured = counts >= 6
    if not is_coloured.any():
        return values[:, :3], None
    colours = values[:, 3:] / (255 if values[is_coloured, 3:].max() > 1.5 else 1)
    colours[~is_coloured] = 1
    return values[:, :3], colours.clip(0, 1)


def _shape(
    faces: _Faces, vertices_m: Array, colours: Array | None, uv: Array, look: Look | None, source: Source
) -> Shape:
    text = "\n".join(faces.lines)
    counts, fields = _count_words_and_fields(text, len(faces.lines))
    if (counts < 3).any():
        source.assets.unread(LINES_AND_POINTS, source.path)
    # An empty field, as in 1//2, becomes 0. OBJ counts from 1, so that means no index.
    indices = _parse(re.sub(r"/(?![\d+-])", "/0", text).replace("/", " "), fields.sum(), "f")
    stated = _leading(indices, fields, 2).astype(int)
    vertex_rows = _rows(stated[:, 0], np.repeat(faces.vertex_counts, counts), len(vertices_m), "vertex")
    triangles = fill_polygons(vertices_m[vertex_rows], counts)

    corner_uv = None
    if look is not None and look.image is not None:
        colours = None  # modellers leave stray colours under their images
    if len(uv) and (has_uv := stated[:, 1] != 0).any():
        before = np.repeat(faces.uv_counts, counts)[has_uv]
        corner_uv = np.zeros((len(stated), 2))
        corner_uv[has_uv] = uv[_rows(stated[has_uv, 1], before, len(uv), "texture coordinate")]
    mesh = triangle_mesh(
        vertices_m[vertex_rows[triangles]],
        None if corner_uv is None else corner_uv[triangles],
        None if colours is None else colours[vertex_rows[triangles]],
    )
    return unpainted(mesh) if look is None else look.on(mesh, source.assets, str(source.path))


def _rows(stated: Array, counts_before: Array, total: int, what: str) -> Array:
    """OBJ's indices, which count from 1 or backwards if negative, as rows that count from 0."""
    rows = np.where(stated < 0, counts_before + stated, stated - 1)
    if (is_wrong := (rows < 0) | (rows >= total)).any():
        raise ValueError(f"a face names {what} {stated[is_wrong][0]}, but there are {total}")
    return rows


def _table(lines: list[str], columns: int, keyword: str) -> tuple[Array, Array]:
    """The first numbers of each line, filled up with zeros, and how many each line has."""
    text = "\n".join(lines)
    counts = _count_words_and_fields(text, len(lines))[0]
    return _leading(_parse(text, counts.sum(), keyword), counts, columns), counts


def _count_words_and_fields(text: str, lines: int) -> tuple[Array, Array]:
    """The count of words in each line, and the count of fields between slashes in each word."""
    characters = np.frombuffer(f" {text}".encode(), np.uint8)
    is_blank = characters <= ord(" ")
    starts = np.flatnonzero(is_blank[:-1] & ~is_blank[1:]) + 1
    line_numbers = np.searchsorted(np.flatnonzero(characters == ord("\n")), starts)
    slashed_words = np.searchsorted(starts, np.flatnonzero(characters == ord("/")), side="right") - 1
    return np.bincount(line_numbers, minlength=lines), 1 + np.bincount(slashed_words, minlength=len(starts))


def _parse(text: str, count: int, keyword: str) -> Array:
    try:
        return np.fromstring(text, sep=" ").reshape(count) if count else np.zeros(0)
    except ValueError:
        word = next((word for word in text.split() if not re.fullmatch(NUMBER, word)), "")
        raise ValueError(f"a {keyword!r} line holds {word[:40]!r}, which is not a number") from None


def _leading(values: Array, counts: Array, columns: int) -> Array:
    """For runs of `counts` values each, a table of their first `columns`, filled up with zeros."""
    table = np.zeros((len(counts), columns))
    firsts = counts.cumsum() - counts
    for column in range(columns):
        table[counts > column, column] = values[firsts[counts > column] + column]
    return table
