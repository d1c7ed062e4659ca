import numpy as np
import pytest

from gazeslam.sim.planning.layout import lay_out
from gazeslam.sim.robot.physics import Physics
from gazeslam.sim.robot.route import plan_route
from gazeslam.slam.base.geometry import between, flatten
from gazeslam.slam.base.sensors import Command, Wheels

MANOEUVRES = {"route.manoeuvres": [{"at": [4.5, 1.5], "stop_s": 2, "spin_rad": -6.2832, "reverse_m": 1}]}


@pytest.mark.parametrize("wheels", [(0.5, 0), (0.5, 0.8), (-0.5, 0.3), (0, 0.8), (0, -0.2), (0.03, 0.4)])
def test_the_engines_own_wheel_slip_is_far_below_the_datasheets_noise(wheels):
    physics, pose = Physics([], 0.2, 0.1, np.zeros(3)), np.zeros(3)
    for frame in range(40):
        encoders = physics.drive(Wheels(*np.multiply(wheels, min((frame + 1) / 7, 1))), (0, 0))
        before, pose = pose, flatten(physics.world_from_body())
        np.testing.assert_allclose(between(before, pose), encoders, atol=1e-4)  # the noise is about 2e-3
    physics.close()
    assert encoders[2] == pytest.approx(0.1 * wheels[1], abs=1e-4)


def test_a_route_keeps_to_the_drives_limits_and_does_its_manoeuvres(small_room):
    settings = small_room(MANOEUVRES)
    route = plan_route(settings.route, lay_out(settings).walls, settings.drive, 10)
    speeds, _, turn_rates = (
        10 * np.array([between(a, b) for a, b in zip(route.poses, route.poses[1:], strict=False)]).T
    )
    assert speeds.max() == pytest.approx(0.5) and speeds.min() == pytest.approx(-0.5)
    assert abs(np.diff(speeds)).max() <= 0.08 and abs(turn_rates).max() <= 0.8
    assert np.count_nonzero((speeds == 0) & (turn_rates == 0)) >= 19
    assert route.length_m == pytest.approx(3 + 2 + 2)
    np.testing.assert_allclose(route.poses[-1], (4.5, 3.5, np.pi / 2 - 2 * np.pi), atol=1e-4)


@pytest.mark.parametrize(("rate_hz", "speed"), [(1, 0.5), (10, 0.5), (10, 2.0), (30, 0.5)])
def test_the_robot_stays_on_its_route(simulate, rate_hz, speed):
    simulator = simulate(MANOEUVRES | {"camera.rate_hz": rate_hz, "drive.speed_m_per_s": speed}, images=False)
    frames = 1
    while simulator.step(Command()):
        frames += 1
        assert np.hypot(*(simulator.route.poses - simulator.truth.pose)[:, :2].T).min() < 0.06
    assert (frames, simulator.truth.collisions) == (simulator.frame_count, 0)
