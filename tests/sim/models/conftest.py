import numpy as np
import pytest
import trimesh

from gazeslam.attention.images import write_image

QUARTERS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255), "yellow": (255, 255, 0)}


@pytest.fixture
def quarters_png(tmp_path):
    """Red and green above, blue and yellow below."""
    image = np.array(list(QUARTERS.values()), np.uint8).reshape(2, 2, 3).repeat(16, 0).repeat(16, 1)
    write_image(tmp_path / "quarters.png", image)
    return tmp_path / "quarters.png"


@pytest.fixture
def colours_at():
    """A function from a mesh and points on it to what is drawn there: a name from `QUARTERS`, or RGB."""

    def colour_at(mesh, point_m):
        triangles_m = mesh.corners_m[:, :3].astype(float)
        points_m = np.tile(np.append(point_m, 0)[:3], (len(triangles_m), 1))
        nearest_m = trimesh.triangles.closest_point(triangles_m, points_m)
        row = np.linalg.norm(nearest_m - points_m, axis=1).argmin()
        uv = (
            trimesh.triangles.points_to_barycentric(triangles_m[[row]], nearest_m[[row]])[0]
            @ mesh.uv[row, :3]
        )
        material = mesh.materials[row]
        x, y = (uv % 1 * material.image.shape[1::-1]).astype(int)
        colour = tuple(np.round(material.image[y, x] * material.tint).astype(int).tolist())
        return next((name for name, own in QUARTERS.items() if own == colour), colour)

    return lambda mesh, *points_m: [colour_at(mesh, point_m) for point_m in points_m]


@pytest.fixture
def area_up_m2():
    """A function from a mesh to the area that faces up and the area that faces down."""

    def measure(mesh):
        a, b, c = mesh.corners_m[:, :3].swapaxes(0, 1)
        areas_m2 = np.cross(b - a, c - a)[:, 2] / 2
        return pytest.approx((areas_m2.clip(min=0).sum(), -areas_m2.clip(max=0).sum()), abs=1e-4)

    return measure
