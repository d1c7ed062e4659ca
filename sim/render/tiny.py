"""PyBullet's own renderer. It needs no system library, but is slow, unfiltered and lit more simply."""

import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sim.bullet import connect
from sim.render.view import Lens, texels
from sim.scene.scene import Scene
from slam.base.geometry import Array, invert

_GL_FROM_OPTICAL = np.diag([1.0, -1.0, -1.0, 1.0])
_TRIANGLES = np.array([0, 1, 2, 0, 2, 3])


class TinyRenderer:
    name = "pybullet"

    def __init__(self, scene: Scene) -> None:
        self._scene, self._bullet = scene, connect()
        self.driver = f"TinyRenderer, API {self._bullet._module.getAPIVersion()}"

    def close(self) -> None:
        self._bullet.disconnect()
