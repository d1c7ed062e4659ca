"""Large scenes: loading them, and a whole frame in them beside one in `office`.

Run alone, with a folder, it leaves its scenes there: `python scripts/benchmarks/buildings.py FOLDER`.
"""

import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import trimesh
from harness import DATA, Row
from PIL import Image

import gazeslam
from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.models.model import Z_UP_FROM, read_model
from gazeslam.sim.render.view import texels
from gazeslam.sim.scene.mesh import Mesh
from gazeslam.sim.simulator import Simulator

WAREHOUSE = DATA / "buildings/warehouse/worlds/small_warehouse.world"
TRIANGLES = 500_000
FRAMES = 400


def rows(folder: Path | None = None) -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        scenes = {"office as a scan, 500,000 triangles": _write_scan(folder / "scan.ply")}
        if WAREHOUSE.exists():
            mesh = read_model(WAREHOUSE, TRIANGLES).mesh
            scenes["Gazebo warehouse as GLB"] = _write_glb(folder / "warehouse.glb", mesh, 0)
            scenes["the same, cut into 500,000 triangles"] = _write_glb(folder / "dense.glb", mesh, TRIANGLES)
        for name in ("office", *scenes.values()):  # compiles the loops
            gazeslam.run(name, frames=30)
        for name, path in scenes.items():
            path.touch()
            started_s = time.process_time()
            Simulator(load_scenario(path)).close()
            yield Row(
                "Load a scene", name, 1e3 * (time.process_time() - started_s), note="to its first frame"
            )
            yield Row(
                "A frame in a scene", name, _frame_ms(path), "office", _frame_ms("office"), "CPU time, all in"
            )


def _frame_ms(scenario: Path | str) -> float:
    """The whole loop and its scoring, less what a run of one frame costs."""
    times_s = [time.process_time()]
    for frames in (1, 1 + FRAMES):
        gazeslam.run(scenario, frames=frames)
        times_s.append(time.process_time())
    return 1e3 * float(np.diff(times_s, 2)[0]) / FRAMES


def _halved(corners: np.ndarray, count: int, power: float) -> np.ndarray:
    """Triangles (n, 3, xyz and more), cut across their longest sides until there are `count`.

    At a `power` of 1 they end up alike in size, as in a scan; at 0 each gets as many parts, as in a model.
    """
    while len(corners) < count:
        sides_m = np.linalg.norm(corners[:, [1, 2, 0], :3] - corners[:, :, :3], axis=2)
        share = 0.3 if power else 1
        chosen = np.argsort(-(sides_m.max(axis=1) ** power))[
            : min(int(share * len(corners)), count - len(corners))
        ]
        order = (sides_m[chosen].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[chosen], order[..., None], axis=1).swapaxes(0, 1)
        corners[chosen] = np.stack([a, (a + b) / 2, c], axis=1)
        corners = np.vstack([corners, np.stack([(a + b) / 2, b, c], axis=1)])
    return corners


def _write_glb(path: Path, mesh: Mesh, count: int) -> Path:
    materials = list(dict.fromkeys(mesh.materials))
    numbers = np.array([materials.index(material) for material in mesh.materials])
    corners = _halved(np.dstack([mesh.corners_m, mesh.uv, numbers[:, None].repeat(4, 1)])[:, :3], count, 0)
    scene = trimesh.Scene()
    for number, material in enumerate(materials):
        own = corners[corners[:, 0, 5] == number].reshape(-1, 6)
        image = None if material.image is None else Image.fromarray(material.image)
        look = trimesh.visual.material.PBRMaterial(
            baseColorTexture=image, baseColorFactor=np.append(material.tint, 1) ** 2.2
        )
        visual = trimesh.visual.TextureVisuals(own[:, 3:5] * (1, -1) + (0, 1), look)
        faces = np.arange(len(own)).reshape(-1, 3)
        scene.add_geometry(
            trimesh.Trimesh(own[:, :3] @ Z_UP_FROM["y"][:3, :3], faces, visual=visual, process=False)
        )
    scene.export(path)
    return path


def _write_scan(path: Path) -> Path:
    with Simulator(load_scenario("office"), images=False) as simulator:
        scene = simulator.scene
    quads = np.dstack([scene.corners_m, scene.uv, scene.material_ids[:, None].repeat(4, 1)])
    vertices = _halved(quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 6), TRIANGLES, 1).reshape(-1, 6)
    images = np.array([texels(material, 32) * material.tint for material in scene.materials], np.uint8)
    columns, rows = (vertices[:, 3:5] * 31.99).astype(int).T % 32
    colours = images[vertices[:, 5].astype(int), rows, columns]
    faces = np.arange(len(vertices)).reshape(-1, 3)
    trimesh.Trimesh(vertices[:, :3], faces, vertex_colors=colours, process=False).export(path)
    return path


if __name__ == "__main__":
    for row in rows(Path(sys.argv[1])):
        print(row)
