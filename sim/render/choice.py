"""Which renderer serves."""

import logging
from functools import cache

from gazeslam.base.errors import GazeslamError
from gazeslam.sim.render.view import Renderer
from gazeslam.sim.scene.scene import Scene

_GL_PACKAGES = "on Debian or Ubuntu, install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri"


def open_renderer(name: str, scene: Scene) -> Renderer:
    if name != "pybullet":
        from gazeslam.sim.render import gl, opengl

        try:
            opened = opengl.open_gl()
        except Exception as error:  # glcontext raises nothing narrower
            if name == "gl":
                raise GazeslamError(
                    f"camera.renderer is 'gl', but OpenGL 3.3 is missing ({error}); {_GL_PACKAGES}"
                ) from None
            _warn_once()
        else:
            return gl.GlRenderer(scene, opened)
    from gazeslam.sim.render.tiny import TinyRenderer

    return TinyRenderer(scene)


@cache
def _warn_once() -> None:
    logging.getLogger(__name__).warning(
        "OpenGL 3.3 is missing, so PyBullet's much slower renderer is used; %s", _GL_PACKAGES
    )
