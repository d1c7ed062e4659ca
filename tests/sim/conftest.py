from contextlib import ExitStack

import pytest

from gazeslam.scenarios.validation import validate
from gazeslam.sim.settings import SimulationSettings
from gazeslam.sim.simulator import Simulator

SMALL_ROOM = {
    "world": {"walls": [[[0, 0], [6, 0], [6, 5], [0, 5], [0, 0]]]},
    "route": {"waypoints": [[1.5, 1.5], [4.5, 1.5], [4.5, 3.5]]},
    "camera": {"width": 160, "height": 120},
}


@pytest.fixture
def small_room():
    """A function from dotted overrides to settings."""
    return lambda overrides=None: validate(SimulationSettings, SMALL_ROOM, "small room", overrides)


@pytest.fixture
def simulate(small_room):
    """A function from dotted overrides to a live simulator of the small room."""
    with ExitStack() as stack:
        yield lambda overrides=None, **options: stack.enter_context(
            Simulator(small_room(overrides), **options)
        )


@pytest.fixture(params=["fast", "pybullet"])
def renderer_name(request):
    return request.param
