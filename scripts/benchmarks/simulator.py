"""The simulator: rendering beside PyBullet's own renderer, a whole step, and building a world."""

from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import cycle

from harness import Row, median_ms

from gazeslam.overrides import read_settings
from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.render.choice import open_renderer
from gazeslam.sim.render.view import Renderer
from gazeslam.sim.simulator import Simulator
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.geometry import lift
from gazeslam.slam.base.sensors import Command

CASES = (("office", 320, 240), ("office", 640, 480), ("warehouse", 320, 240))


def rows() -> Iterable[Row]:
    for name, width, height in CASES:
        scenario = load_scenario(name, {"camera.width": width, "camera.height": height})
        case = f"{name}, {width}x{height}"
        with Simulator(scenario) as simulator, closing(open_renderer("pybullet", simulator.scene)) as tiny:
            ours, peer = median_ms(_tour(simulator, simulator.renderer), _tour(simulator, tiny), seconds=3)
            yield Row("Render a frame", case, ours, "PyBullet TinyRenderer", peer)
            yield Row(
                "Simulate a frame", case, _step_ms(simulator), note="physics, rendering, blur and noise"
            )
    with Simulator(load_scenario("office", read_settings("realistic"))) as simulator:
        yield Row(
            "Simulate a frame",
            "office, 320x240, realistic",
            _step_ms(simulator),
            note="undistortion included",
        )
    for name in ("office", "warehouse"):
        yield Row(
            "Build a world", name, _build_ms(name), note="textures, meshes, physics and the first frame"
        )


def _tour(simulator: Simulator, renderer: Renderer) -> Callable[[], object]:
    """Renders the next of 20 views along the route at each call."""
    mount = simulator.settings.camera.body_from_camera(HeadAngles())
    poses = simulator.route.poses[:: len(simulator.route.poses) // 19]
    views = cycle(lift(pose) @ mount for pose in poses)
    return lambda: renderer.render(simulator.lens, next(views))


def _step_ms(simulator: Simulator) -> float:
    steps = 600
    for _ in range(steps):
        simulator.step(Command())
    return 1e3 * sum(simulator.stage_s.values()) / steps


def _build_ms(name: str) -> float:
    scenario = load_scenario(name)
    return median_ms(lambda: Simulator(scenario).close())[0]
