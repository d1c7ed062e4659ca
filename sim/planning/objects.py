"""The user's own models, from OBJ and URDF files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from gazeslam.base.errors import InputError
from gazeslam.sim.building.settings import UserObject
from gazeslam.sim.building.solids import Solid
from gazeslam.sim.bullet import connect, silenced
from gazeslam.sim.scene.mesh import Material, Mesh, join_meshes
from gazeslam.slam.base.geometry import Array, rigid, rotation_from_rpy, to_body, to_world

MAX_FILE_BYTES = 20_000_000
MAX_TRIANGLES = 100_000
MAX_SIZE_M = 50.0
_HEADROOM_M = 1.3  # the robot passes under anything higher
_FLAT_M = 0.02  # and over anything lower
_GREY = (0.7, 0.7, 0.7)


def load_object(wanted: UserObject) -> Mesh:
    """In the world's frame."""
    path = wanted.file
    shapes = list(_urdf_shapes(path) if path.suffix.lower() == ".urdf" else _file_shapes(path))
    triangles = sum(len(shape.faces) for shape, _ in shapes)
    if not 0 < triangles <= MAX_TRIANGLES:
        raise InputError(f"{path}: it has {triangles:,} triangles; a model needs 1 to {MAX_TRIANGLES:,}")
    rotation = rotation_from_rpy(np.pi / 2 if wanted.up == "y" else 0.0, 0.0, wanted.yaw_rad)
    meshes = []
    for shape, material in shapes:
        corners = shape.faces[:, [0, 1, 2, 2]]
        uv = getattr(shape.visual, "uv", None)
        uv = np.zeros((len(shape.vertices), 2)) if uv is None else np.asarray(uv) * (1, -1)
        points_m = wanted.scale * np.asarray(shape.vertices) @ rotation.T + wanted.at
        meshes.append(
            Mesh(points_m[corners], uv[corners], np.full((*corners.shape, 2), 0.5), [material] * len(corners))
        )
    mesh = join_meshes(meshes)
    if not (size_m := np.ptp(mesh.corners_m, axis=(0, 1)).max()) <= MAX_SIZE_M:
        raise InputError(
            f"{path}: it is {size_m:g} m across; the limit is {MAX_SIZE_M:g}. For millimetres, scale = 0.001"
        )
    return mesh


def footprint(mesh: Mesh, yaw_rad: float) -> Solid | None:
    """The rectangle round all of it that the robot could run into."""
    heights_m = mesh.corners_m[..., 2]
    in_the_way = (heights_m.min(axis=1) < _HEADROOM_M) & (heights_m.max(axis=1) > _FLAT_M)
    if not in_the_way.any():
        return None
    frame = np.array([0.0, 0.0, yaw_rad])
    points_m = to_body(frame, mesh.corners_m[in_the_way, :, :2].reshape(-1, 2))
    low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
    (x_m, y_m), (length_m, width_m) = to_world(frame, (low_m + high_m) / 2), np.maximum(high_m - low_m, 0.01)
    return Solid(x_m, y_m, yaw_rad, length_m, width_m)


def _file_shapes(path: Path, tint: tuple[float, ...] = _GREY) -> Iterator[tuple[trimesh.Trimesh, Material]]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a model may have at most {MAX_FILE_BYTES:,} bytes")
    if path.suffix.lower() not in (".obj", ".stl"):
        raise InputError(f"{path}: a model must be an OBJ, STL or URDF file")
    try:
        shapes = trimesh.load_scene(path, process=False).dump()
    except Exception as error:  # a parser fails in many ways
        raise InputError(f"{path}: not a readable model: {error}") from None
    for shape in shapes:
        if isinstance(shape, trimesh.Trimesh):
            yield shape, _material(getattr(shape.visual, "material", None), tint)


def _material(source: Any, tint: tuple[float, ...]) -> Material:
    image = getattr(source, "image", None)
    if image is not None and max(image.size) > 2:  # trimesh stands in a tiny one where the file has none
        return Material(np.array(image.convert("RGB")))
    red, green, blue = source.diffuse[:3] / 255 if source is not None and image is None else tint[:3]
    return Material(tint=(red, green, blue))


def _urdf_shapes(path: Path) -> Iterator[tuple[trimesh.Trimesh, Material]]:
    """Every link's visual shapes, with the joints at zero."""
    bullet = connect()
    try:
        try:
            with silenced():
                body = bullet.loadURDF(str(path), useFixedBase=True)
        except Exception:  # PyBullet gives no reason
            raise InputError(
                f"{path}: not a readable URDF; check its XML and the paths of its meshes"
            ) from None
        for _, link, kind, size, file, position, turn, colour, *_ in bullet.getVisualShapeData(body):
            link_pose = (
                _pose(*bullet.getLinkState(body, link, computeForwardKinematics=1)[4:6])
                if link >= 0
                else np.eye(4)
            )
            if kind == bullet.GEOM_MESH:
                shapes = [(s.apply_scale(size), m) for s, m in _file_shapes(Path(file.decode()), colour)]
            else:
                shapes = [(_primitive(bullet, kind, size), Material(tint=colour[:3]))]
            for shape, material in shapes:
                yield shape.apply_transform(link_pose @ _pose(position, turn)), material
    finally:
        bullet.disconnect()


def _primitive(bullet: Any, kind: int, size: tuple[float, float, float]) -> trimesh.Trimesh:
    if kind == bullet.GEOM_BOX:
        return trimesh.creation.box(size)
    if kind == bullet.GEOM_SPHERE:
        return trimesh.creation.icosphere(2, size[0])
    return trimesh.creation.cylinder(size[1], size[0], sections=16)


def _pose(position_m: tuple[float, float, float], quaternion_xyzw: Array) -> Array:
    return rigid(Rotation.from_quat(quaternion_xyzw).as_matrix(), position_m)
