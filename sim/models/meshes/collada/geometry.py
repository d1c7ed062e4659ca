"""The triangles of a COLLADA `<mesh>`."""

from xml.etree.ElementTree import Element

import numpy as np

from gazeslam.sim.models.markup import fault
from gazeslam.sim.models.meshes.collada.document import Document, values_of
from gazeslam.sim.models.polygons import fans, fill_polygons, fill_rings, strips
from gazeslam.sim.models.shapes import triangle_mesh
from gazeslam.sim.scene.mesh import Mesh
from gazeslam.slam.base.geometry import Array

SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")


class Geometry:
    """Reads each array of numbers once, and only if it is drawn."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._sources: dict[Element, Array] = {}

    def mesh(self, primitive: Element, owner: Element, uv_set: str | None, has_image: bool) -> Mesh | None:
        """The triangles of `primitive`, one of the `SURFACES` in the `<mesh>` `owner`. None if empty."""
        inputs = _inputs(primitive, owner)
        stride = 1 + max((int(each.get("offset", 0)) for each in primitive.iterfind("input")), default=0)
        # Plain polygons (<p>) go first, then those with holes (<ph>), as `_triangles` expects.
        lists = [*primitive.findall("p"), *primitive.findall("ph/*")]
        runs = [values_of(each, int) for each in lists]
        if any(len(run) % stride for run in runs):
            raise fault(primitive, f"its indices do not come in groups of {stride}")
        if not sum(map(len, runs)):
            return None
        corners = np.concatenate(runs).reshape(-1, stride)

        def at_corners(semantic: str, width: int, wanted_set: str | None = None) -> Array | None:
            offered = [(each, offset) for each, offset in inputs if each.get("semantic") == semantic]
            if not offered:
                return None
            chosen, offset = next((pair for pair in offered if pair[0].get("set") == wanted_set), offered[0])
            values = self._source(chosen, owner)
            rows = corners[:, offset]
            if values.shape[1] < width or rows.max() >= len(values):
                raise fault(chosen, f"its source is too small for the indices of <{primitive.tag}>")
            return values[rows, :width]

        if (corners_m := at_corners("POSITION", 3)) is None:
            raise fault(primitive, "it has no positions")
        triangles = _triangles(primitive, corners_m, np.array([len(run) // stride for run in runs]))
        uv = at_corners("TEXCOORD", 2, uv_set)
        colours = None if has_image else at_corners("COLOR", 3)  # under an image they are often stray
        return triangle_mesh(
            corners_m[triangles],
            None if uv is None else uv[triangles],
            None if colours is None else colours[triangles].clip(0, 1),
        )

    def _source(self, user: Element, owner: Element) -> Array:
        """The rows of the `<source>` that an `<input>` names."""
        url = user.get("source", "").removeprefix("#")
        source = next((each for each in owner.iterfind("source") if each.get("id") == url), None)
        source = self._document.lookup("source", url) if source is None else source
        if source is None or (accessor := source.find("technique_common/accessor")) is None:
            raise fault(user, f"there is no <source> {url} with an <accessor>")
        if source not in self._sources:
            array = source.find("float_array")
            array = (
                self._document.lookup("float_array", accessor.get("source", "")) if array is None else array
            )
            values = values_of(array)[int(accessor.get("offset", 0)) :]
            stride = int(accessor.get("stride", 1))
            parameters = accessor.findall("param")
            # A parameter with no name is to be skipped.
            columns = [k for k, each in enumerate(parameters) if each.get("name")] or list(range(stride))
            starts = np.arange(0, len(values) - max(columns), stride)
            self._sources[source] = values[starts[:, None] + columns]
        return self._sources[source]


def _inputs(primitive: Element, owner: Element) -> list[tuple[Element, int]]:
    """Each `<input>` with its column among the indices. `VERTEX` stands for all those of `<vertices>`."""
    inputs = []
    for each in primitive.iterfind("input"):
        meant = owner.findall("vertices/input") if each.get("semantic") == "VERTEX" else [each]
        inputs += [(one, int(each.get("offset", 0))) for one in meant]
    return inputs


def _triangles(primitive: Element, corners_m: Array, counts: Array) -> Array:
    """Indices into the corners. `counts` has the number of corners in each `<p>` or `<h>`."""
    match primitive.tag:
        case "triangles":
            return np.arange(len(corners_m) // 3 * 3).reshape(-1, 3)
        case "tristrips":
            return strips(counts)
        case "trifans":
            return fans(counts)
        case "polylist":
            counts = values_of(primitive.find("vcount"), int)
            if counts.sum() != len(corners_m):
                raise fault(
                    primitive, f"<vcount> adds up to {counts.sum()}, but there are {len(corners_m)} corners"
                )
            return fill_polygons(corners_m, counts)
    first = len(primitive.findall("p"))
    parts = [fill_polygons(corners_m, counts[:first])]
    bounds = np.append(0, counts.cumsum())
    for holed in primitive.iterfind("ph"):
        rings_m = [corners_m[bounds[k] : bounds[k + 1]] for k in range(first, first + len(holed))]
        parts.append(bounds[first] + fill_rings(rings_m))
        first += len(holed)
    return np.vstack(parts)
