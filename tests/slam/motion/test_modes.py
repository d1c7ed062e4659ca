import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.motion.modes import MotionModes
from gazeslam.slam.motion.settings import MotionSettings

TURNING = np.array([0.0, 0.0, 0.1])


def motion_modes():
    return MotionModes(Ekf(Camera(), OdometryDatasheet(), 0.0), MotionSettings())


def test_a_turn_that_does_not_show_is_believed_only_of_a_robot_that_may_be_in_the_air():
    standing, lifted = motion_modes(), motion_modes()
    lifted.suspect_lift()
    for modes in standing, lifted:
        modes.expect(TURNING, 0.1)
    assert not standing.explains(-0.1)
    assert lifted.explains(-0.1) and not lifted.explains(0.1)


def test_a_slip_that_is_only_suspected_has_a_probability_and_a_shortfall():
    modes = motion_modes()
    modes.suspect_lift()
    step = modes.expect(np.array([0.05, 0.0, 0.0]), 0.1)
    probability, shortfall_m = modes.suspected_slip
    assert 0.3 < probability < 0.5 and 0.04 < shortfall_m < 0.05
    assert step[0] == 0.05
