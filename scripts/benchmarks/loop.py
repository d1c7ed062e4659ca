"""The whole loop beside stacks of stock parts, and the estimator beside OpenCV's visual odometry.

The stacks only render, detect and filter. Our time also includes physics, matching and gaze.
"""

import ctypes.util
import importlib.util
import itertools
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from harness import Row, execute, shared_data

SIZES = ((320, 240), (640, 480))
VIEWS, ROUNDS = 24, 3
LANDMARKS, SIGHTINGS = 100, 10
STACKS = {
    "TinyRenderer + SIFT + filterpy": ("tiny", "sift", "filterpy"),
    "EGL plugin + ORB + filterpy": ("egl", "orb", "filterpy"),
}


def rows() -> Iterable[Row]:
    for width, height in SIZES:
        for cores in (1, 2):
            # A process for each, because the number of cores must be set before the libraries load.
            lines = execute(sys.executable, __file__, width, height, cores).splitlines()
            ms = json.loads(next(line for line in lines if line.startswith("{")))  # the plugin chatters
            for peer, parts in STACKS.items():
                if all(part in ms for part in parts):
                    setting = f"`office`, {width}x{height}, {cores} core{'s' * (cores > 1)}"
                    note = " + ".join(f"{ms[part]:.1f}" for part in parts)
                    yield Row(
                        "Whole loop, per frame", setting, ms["ours"], peer, sum(map(ms.get, parts)), note
                    )
    yield from _visual_odometry_rows()


def _mean_ms(call: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    call(inputs[0])
    start_s = time.perf_counter()
    for each in inputs:
        call(each)
    return 1e3 * (time.perf_counter() - start_s) / len(inputs)


def _measure(width: int, height: int, cores: int) -> dict[str, float]:
    """Mean ms per frame of our whole run, and of each stock part at its best number of threads."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    os.environ["OPENBLAS_NUM_THREADS"] = str(cores)
    os.environ["LP_NUM_THREADS"] = str(cores if cores > 1 else 0)  # Mesa's, for the peer's EGL plugin
    import cv2
    from threadpoolctl import threadpool_limits

    import gazeslam

    scenario = gazeslam.load_scenario("office", {"camera.width": width, "camera.height": height})
    simulator, poses, images = _sample_route(scenario)
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images]
    sift, orb = cv2.SIFT_create(), cv2.ORB_create(1000)
    parts = {
        "sift": lambda grey: sift.detectAndCompute(grey, None),
        "orb": lambda grey: orb.detectAndCompute(grey, None),
        "filterpy": _filterpy_step(),
    }

    def at_best_threads_ms(call: Callable[[Any], object]) -> float:
        times_ms = []
        for threads in range(1, cores + 1):
            cv2.setNumThreads(threads)
            with threadpool_limits(threads):
                times_ms.append(_mean_ms(call, greys))
        return min(times_ms)

    # Both sides take turns, so that they meet the same load.
    rounds = [
        {"ours": gazeslam.run(scenario).metrics["loop_ms"], "tiny": _camera_image_ms(simulator, poses, None)}
        | {name: at_best_threads_ms(call) for name, call in parts.items()}
        for _ in range(ROUNDS)
    ]
    ms = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
    if ctypes.util.find_library("EGL") and (plugin := importlib.util.find_spec("eglRenderer")):
        ms["egl"] = _camera_image_ms(simulator, poses, plugin.origin)
    return ms


def _sample_route(scenario: Any) -> tuple[Any, list[Any], list[Any]]:
    """The closed simulator, and the camera's poses and images at even steps along the first lap."""
    from gazeslam.sim.simulator import Simulator
    from gazeslam.slam.base.sensors import Command

    poses, images = [], []
    with Simulator(scenario) as simulator:
        for _ in range(VIEWS):
            for _ in range(simulator.frame_count // scenario.route.laps // VIEWS):
                frame = simulator.step(Command())
            poses.append(simulator.truth.world_from_camera)
            images.append(frame.image)
    return simulator, poses, images


def _camera_image_ms(simulator: Any, poses: list[Any], plugin: str | None) -> float:
    """Bare calls of `getCameraImage` on the same scene, with no segmentation mask."""
    from gazeslam.sim.bullet import connect, silenced
    from gazeslam.sim.render.tiny import TinyRenderer

    bullet, calls = connect(), []
    with silenced(), tempfile.TemporaryDirectory() as folder:
        if plugin:
            _use_egl(bullet, plugin, Path(folder))
        renderer, photograph = TinyRenderer(simulator.scene, bullet), bullet.getCameraImage
        bullet.getCameraImage = lambda *args, **options: (
            calls.append((args, options)) or photograph(*args, **options)
        )
        if min(renderer.render(simulator.lens, pose).std() for pose in poses) == 0:
            raise RuntimeError("the peer's renderer drew a blank image")
        mean_ms = _mean_ms(lambda call: photograph(*call[0], **call[1]), calls)
        renderer.close()
    return mean_ms


def _use_egl(bullet: Any, plugin: str, folder: Path) -> None:
    """The plugin crashes on a mesh that is given as arrays, so each goes through an OBJ file."""
    if bullet.loadPlugin(plugin, "_eglRendererPlugin") < 0:
        raise RuntimeError("PyBullet's EGL plugin did not load")
    create, numbers = bullet.createVisualShape, itertools.count()

    def create_from_file(kind: int, vertices: Any, indices: Any, uvs: Any, normals: Any) -> int:
        tables = {"v": vertices, "vt": uvs, "vn": normals}
        corners = [f"{index + 1}/{index + 1}/{index + 1}" for index in indices]
        tables["f"] = [corners[start : start + 3] for start in range(0, len(corners), 3)]
        path = folder / f"{next(numbers)}.obj"
        path.write_text(
            "".join(f"{tag} {' '.join(map(str, row))}\n" for tag in tables for row in tables[tag])
        )
        return create(kind, fileName=str(path))

    bullet.createVisualShape = create_from_file


def _filterpy_step() -> Callable[[Any], None]:
    """A prediction and one joint update, with the Jacobian made beforehand."""
    import numpy as np
    from filterpy.kalman import ExtendedKalmanFilter

    ekf = ExtendedKalmanFilter(dim_x=3 + 3 * LANDMARKS, dim_z=2 * SIGHTINGS)
    jacobian = np.random.default_rng(0).normal(size=(ekf.dim_z, ekf.dim_x))

    def step(_: Any) -> None:
        ekf.predict()
        ekf.update(np.ones((ekf.dim_z, 1)), lambda state: jacobian, lambda state: jacobian @ state)

    return step


def _visual_odometry_rows() -> Iterable[Row]:
    import cv2

    import gazeslam

    if not (folder := shared_data("kitti07")) or not hasattr(cv2, "slam"):
        return
    result = gazeslam.replay(folder)
    cv2.setNumThreads(1)
    lines = (folder / "rgb.txt").read_text().splitlines()
    images = [
        cv2.imread(str(folder / line.split()[1]), cv2.IMREAD_GRAYSCALE) for line in lines if line[0] != "#"
    ]
    matcher = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True)
    odometry = cv2.slam.VisualOdometry.create(cv2.ORB_create(2000), matcher, result.settings.camera.matrix)
    start_s = time.perf_counter()
    posed = sum(map(odometry.processFrame, images))
    peer_ms = 1e3 * (time.perf_counter() - start_s) / len(images)
    yield Row(
        "Estimator, per frame",
        "KITTI 07, 1226x370",
        result.metrics["estimator_ms"],
        "`cv2.slam.VisualOdometry`, ORB 2000",
        peer_ms,
        f"the peer uses no wheel odometry, and posed {posed} of {len(images)} frames",
    )


if __name__ == "__main__":
    print(json.dumps(_measure(*map(int, sys.argv[1:]))))
