"""Two passes through a simulated building, the second by another line, at another pace, in another light."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.events import LightChange
from gazeslam.sim.planning.plan import plan_building
from gazeslam.sim.sensors.camera.rig import CameraRig
from gazeslam.sim.world import World
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.geometry import compose, lift

FRAMES = 150
ASIDE_M, ASKEW_RAD = 0.25, 0.1  # the later pass's root mean squares
DUSK = LightChange(level=0.4, colour=(1.0, 0.8, 0.6), lamps_off=0.6)


def simulated_passes(
    name: str, seed: int, step_m: float
) -> tuple[list[np.ndarray], list[np.ndarray], np.ndarray]:
    """The learned frames, `step_m` apart; the later ones; and each later one's place among the former."""
    scenario, random = load_scenario(name, {"seed": seed}), np.random.default_rng(seed)
    world = World(scenario, plan_building(scenario), rendered=True)
    route = world.plan.route
    way_m = route.travel_m + np.abs(np.diff(route.poses[:, 2], prepend=route.poses[0, 2])).cumsum()
    count = min(FRAMES, int(way_m[-1] / scenario.route.laps / step_m * 0.85))

    def film(places: np.ndarray, offsets: np.ndarray) -> Iterator[np.ndarray]:
        assert world.renderer is not None
        rig = CameraRig(scenario.camera.model_copy(update={"exposure_s": 0.0}), seed + len(places))
        for place, offset in zip(places, offsets, strict=True):
            pose = np.array([np.interp(place * step_m, way_m, column) for column in route.poses.T])
            rig.move(lift(compose(pose, offset)), HeadAngles())
            yield rig.photograph(world.renderer, cover=None)[0]

    def wander(frames: float) -> np.ndarray:
        values = gaussian_filter1d(random.normal(size=4 * count), frames)
        return values / np.sqrt(np.mean(values**2))

    learned = list(film(np.arange(count), np.zeros((count, 3))))
    places = np.maximum(
        count // 10 + np.cumsum(1 + 0.8 * wander(6)), 0
    )  # it stops, and now and then backs up
    places = places[: np.argmax(places > count - 1)]
    offsets = np.column_stack(
        [np.zeros(4 * count), ASIDE_M * wander(25).clip(-1.5, 1.5), ASKEW_RAD * wander(4)]
    )
    world.set_light(DUSK)
    later = list(film(places, offsets[: len(places)]))
    world.close()
    return learned, later, places
