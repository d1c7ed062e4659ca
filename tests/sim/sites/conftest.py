import cv2
import numpy as np
import pytest
import trimesh

MAP_KEYS = {"image": "lab.png", "resolution": 0.05, "origin": "[0, 0, 0]", "negate": 0, "free_thresh": 0.196}


@pytest.fixture
def ring_image():
    """A corridor 2 m wide round a block of 10 x 6 m, at 5 cm a cell, with its outer corner at (1, 1)."""
    image = np.full((240, 320), 205, np.uint8)
    image[19:221, 19:301], image[20:220, 20:300] = 0, 254
    image[60:180, 60:260], image[61:179, 61:259] = 0, 205
    return image


@pytest.fixture
def write_map(tmp_path):
    def write(pixels, **keys):
        cv2.imwrite(str(tmp_path / "lab.png"), pixels)
        (path := tmp_path / "lab.yaml").write_text(
            "".join(f"{k}: {v}\n" for k, v in (MAP_KEYS | keys).items())
        )
        return path

    return write


@pytest.fixture
def house():
    """Two rooms of 6 x 6 m with a floor at z = 0.3, a doorway at (6, 3), a low beam at x = 3 and a table."""
    bounds = [
        [[0, 0, 0.1], [12, 6, 0.3]],
        [[0, 0, 2.9], [12, 6, 3.0]],
        *([[x - 0.1, 0, 0.3], [x + 0.1, 6, 2.9]] for x in (0, 12)),
        *([[0, y - 0.1, 0.3], [12, y + 0.1, 2.9]] for y in (0, 6)),
        *([[5.9, y, 0.3], [6.1, y + 2.5, 2.9]] for y in (0, 3.5)),
        [[5.9, 2.5, 2.3], [6.1, 3.5, 2.9]],
        [[2.9, 0, 1.5], [3.1, 6, 1.7]],
        [[1, 1, 0.3], [2.5, 5, 0.32]],
        [[9, 2.4, 1.0], [10, 3.6, 1.05]],
        [[9.45, 2.95, 0.3], [9.55, 3.05, 1.0]],
    ]
    mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=corners) for corners in bounds])
    mesh.visual.vertex_colors = np.random.default_rng(0).integers(60, 255, (len(mesh.vertices), 3), np.uint8)
    return mesh
