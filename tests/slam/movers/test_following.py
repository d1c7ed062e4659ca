from types import SimpleNamespace

import numpy as np

from gazeslam.slam.base.datasheets import DriveDatasheet
from gazeslam.slam.base.geometry import compose
from gazeslam.slam.base.sensors import Box
from gazeslam.slam.movers.finder import Mover
from gazeslam.slam.movers.following import Following

STEP_S = 0.1
RED_BOX, GREEN_BOX = Box(0, 0, 20, 40), Box(20, 0, 40, 40)


class Chase:
    """A robot on an open floor, which is told whom it sees."""

    def __init__(self):
        self.pose, self.time_s = np.zeros(3), 0.0
        self._finder = SimpleNamespace(movers=[])
        self._following = Following(self._finder, DriveDatasheet(speed_m_per_s=1.0), "red", 1.3)
        self._image = np.full((40, 40, 3), (20, 180, 20), np.uint8)
        self._image[:, :20] = (180, 20, 20)

    def step(self, people_m, drives=True):
        self._finder.movers = [Mover(1, box, True, np.array(xy), np.zeros(2)) for box, xy in people_m.items()]
        frame = SimpleNamespace(
            time_s=self.time_s, image=self._image, odometry_pose=self.pose, ranges_m=np.full(36, np.inf)
        )
        command = self._following.act(frame, None, None, None)
        speed, turn_rate = command.wheels
        self.pose = compose(self.pose, drives * STEP_S * np.array([speed, 0, turn_rate]))
        self.time_s += STEP_S
        return command


def after_losing_the_leader_at_four_metres():
    chase = Chase()
    for x_m in np.arange(2, 4, 0.07):
        chase.step({RED_BOX: (x_m, 0)})
    return chase


def test_the_robot_carries_on_past_where_the_leader_vanished_but_not_for_ever():
    chase = after_losing_the_leader_at_four_metres()
    commands = [chase.step({}) for _ in range(150)]
    assert chase.pose[0] > 10
    assert commands[-1].wheels.speed_m_per_s == 0


def test_the_head_searches_only_if_nobody_hides_the_leader():
    hidden, gone = after_losing_the_leader_at_four_metres(), after_losing_the_leader_at_four_metres()
    assert max(abs(hidden.step({GREEN_BOX: (hidden.pose[0] + 1, 0)}).head.pan_rad) for _ in range(50)) < 0.1
    assert max(abs(gone.step({}).head.pan_rad) for _ in range(50)) > 1


def test_a_leader_who_doubles_back_is_not_followed_round_the_loop():
    chase = Chase()
    for x_m in np.arange(3, -2.5, -0.1):
        command = chase.step({RED_BOX: (x_m, 1)}, drives=False)
    assert command.wheels.speed_m_per_s == 0  # it turns on the spot
    assert command.wheels.turn_rate_rad_per_s > 0
