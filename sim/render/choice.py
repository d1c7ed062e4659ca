"""Opens the renderer that a scenario names."""

from gazeslam.sim.render.view import Renderer
from gazeslam.sim.scene.scene import Scene


def open_renderer(name: str, scene: Scene) -> Renderer:
    """`name` is a value of `camera.renderer`. Only that renderer is imported."""
    if name == "pybullet":
        from gazeslam.sim.render.tiny import TinyRenderer

        return TinyRenderer(scene)
    from gazeslam.sim.render.fast import FastRenderer

    return FastRenderer(scene)
