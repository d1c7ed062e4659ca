"""Collects examples for the mover network: python scripts/movers/collect.py FOLDER [WORLDS]

Each world has its own building, crowd, camera and head motion. The seeds start far above those of any report.
"""

import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.simulator import Simulator
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.geometry import invert, lift
from gazeslam.slam.base.sensors import Command
from gazeslam.slam.movers.evidence import Shot, motion_evidence

FIRST_SEED = 50_000
FRAMES = 150
MOST_MOVERS = 16


def draw_settings(rng: np.random.Generator) -> tuple[str, dict[str, Any]]:
    settings: dict[str, Any] = {
        "world.style": str(rng.choice(["office", "office", "office", "home", "clutter", "warehouse"])),
        "movers.people": int(rng.integers(8, 13)),
        "movers.carts": int(rng.integers(3)),
        "movers.clothes": str(rng.choice(["varied", "bright"])),
        "route.start_m": rng.uniform(0, 30),
    }
    if rng.random() < 0.35:
        settings |= {
            "camera.mount_xyz_m": (0, 0, rng.uniform(0.4, 1.4)),
            "camera.horizontal_fov_deg": rng.uniform(55, 90),
            "camera.noise_sigma_grey": rng.uniform(1, 5),
            "drive.speed_m_per_s": rng.uniform(0.1, 1.0),
        }
    if rng.random() < 0.25:
        return "apartment", settings | {"route.start_m": 0, "movers.people": 6}
    return "office", settings


def collect(seed: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    name, settings = draw_settings(rng)
    scenario = load_scenario(name, settings | {"seed": seed})
    camera, tilt_rad = scenario.camera, rng.uniform(-0.3, 0.3) * (rng.random() < 0.2)
    examples: dict[str, list[np.ndarray]] = {"evidence": [], "ids": [], "movers": []}
    with Simulator(scenario) as simulator:
        assert simulator.crowd is not None
        before, head = None, HeadAngles()
        for number in range(FRAMES):
            if rng.random() < 0.12:
                head = HeadAngles(rng.normal(0, 1.0), tilt_rad)
            if (frame := simulator.step(Command(head))) is None:
                break
            assert frame.image is not None
            now = Shot.take(
                frame.image, camera, lift(frame.odometry_pose) @ camera.body_from_camera(frame.head)
            )
            if (
                before is not None
                and number % 2
                and ((ids := simulator.mover_ids()).any() or number % 4 == 1)
            ):
                examples["evidence"].append(motion_evidence(now, before))
                examples["ids"].append(ids[::2, ::2])
                examples["movers"].append(describe_movers(simulator, ids, now))
            before = now
    return {key: np.array(values) for key, values in examples.items()}


def describe_movers(simulator: Simulator, ids: np.ndarray, shot: Shot) -> np.ndarray:
    """A row for each id: its box in working pixels, whether it is a person, and its pixels per metre."""
    assert simulator.crowd is not None
    rows = np.zeros((MOST_MOVERS, 6), np.float32)
    camera_from_world = invert(simulator.truth.world_from_camera)
    for mover in np.flatnonzero(np.bincount(ids[ids > 0])):
        left, top, width, height = np.array(cv2.boundingRect((ids == mover).view(np.uint8))) / 2
        depth_m = camera_from_world[2] @ (*simulator.crowd.positions_m[mover - 1], 0.9, 1)
        scale = shot.camera_matrix[0, 0] / max(depth_m, 0.3)
        rows[mover] = (left, top, left + width, top + height, simulator.crowd.is_person[mover - 1], scale)
    return rows


def main(folder: Path, worlds: int = 300) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(FIRST_SEED, FIRST_SEED + worlds):
        if not (path := folder / f"{seed}.npz").exists():
            np.savez(path, **collect(seed))  # type: ignore[arg-type]


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
