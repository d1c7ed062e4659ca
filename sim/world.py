"""The building while it runs: its scene, its light and the things that come and go."""

import numpy as np

from sim.building.model import furniture_mesh, shell_mesh
from sim.building.plan import plan_building
from sim.decor.palette import Palette
from sim.events import LightChange
from sim.render.choice import open_renderer
from sim.render.view import Renderer
from sim.scene.lighting import shade_corners
from sim.scene.scene import Scene
from sim.settings import SimulationSettings
from sim.streams import stream


class World:
    def __init__(self, settings: SimulationSettings, rendered: bool) -> None:
        seed = settings.world_seed
        self.plan = plan = plan_building(settings)
        palette = Palette(plan.layout.world, seed)
        self.scene = Scene(
            shell_mesh(plan, palette, seed), furniture_mesh(plan, palette, seed), [], plan.walls
        )
        self._lamps_xy_m = np.array([(p.x_m, p.y_m) for p in plan.pieces if p.kind == "lamp"]).reshape(-1, 2)
        self._lamp_ranks = stream(seed, "lamps").random(len(self._lamps_xy_m))
        self.renderer: Renderer | None = (
            open_renderer(settings.camera.renderer, self.scene) if rendered else None
        )
        self.set_light(LightChange())

    def set_light(self, light: LightChange) -> None:
        if self.renderer:
            lit, level = self._lamp_ranks >= light.lamps_off, light.level * np.array(light.colour)
            self.renderer.relight(shade_corners(self.scene, self._lamps_xy_m, lit, level))

    def close(self) -> None:
        if self.renderer:
            self.renderer.close()
