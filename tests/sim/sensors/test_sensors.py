import numpy as np
import pytest

from gazeslam.sim.sensors.camera.imager import Imager
from gazeslam.sim.sensors.camera.rig import CameraRig
from gazeslam.sim.sensors.odometry import Odometer
from gazeslam.sim.sensors.settings import SimulatedCamera
from gazeslam.sim.sensors.sightings import SIGMA_RAD
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import between, invert, lift
from gazeslam.slam.base.sensors import Command

CLEAN = SimulatedCamera(width=80, height=60, noise_sigma_grey=0, auto_exposure=False)


def spot():
    image = np.zeros((60, 80, 3), np.uint8)
    image[30, 40] = 255
    return image


def moments(image):
    weights = image[..., 1].ravel() / image[..., 1].sum()
    pixels_uv = np.indices(image.shape[:2])[::-1].reshape(2, -1)
    return pixels_uv @ weights, np.cov(pixels_uv, aweights=weights, bias=True)


def test_dead_reckoning_errors_have_the_datasheets_covariance():
    sheet, step, steps = OdometryDatasheet(), np.array([0.05, 0.0, 0.02]), 40
    sums = []
    for seed in range(400):
        odometer, total = Odometer(sheet, np.zeros(3), np.random.default_rng(seed)), np.zeros(3)
        for _ in range(steps):
            before = odometer.pose
            odometer.add(step)
            total += between(before, odometer.pose) - step
        sums.append(total[[0, 2]])
    distance_m, turn_rad = steps * step[0], steps * step[2]
    along = (sheet.scale_sigma * distance_m) ** 2 + sheet.distance_noise_m_per_sqrt_m**2 * distance_m
    heading = (sheet.turn_scale_sigma * turn_rad) ** 2 + (sheet.drift_sigma_rad_per_m * distance_m) ** 2
    heading += (
        sheet.heading_noise_rad_per_sqrt_m**2 * distance_m + sheet.turn_noise_rad_per_sqrt_rad**2 * turn_rad
    )
    np.testing.assert_allclose(np.mean(np.square(sums), axis=0) / (along, heading), 1, atol=0.2)


def test_image_noise_is_white_and_of_the_stated_size():
    imager, grey = Imager(SimulatedCamera(), np.random.default_rng(0)), np.full((240, 320, 3), 100, np.uint8)
    first, second = (imager.expose(grey, (3.0, 1.0)) - 100.0 for _ in range(2))
    assert first.mean() == pytest.approx(0, abs=0.1) and first.std() == pytest.approx(2.02, abs=0.03)
    for other in (second, np.roll(first, 1, axis=0), np.roll(first, 1, axis=1)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.02


@pytest.mark.parametrize("blur_px", [(0.0, 0.0), (0.4, 0.0), (5.2, 0.0), (-3.0, 4.0)])
def test_blur_is_a_streak_that_moves_nothing(blur_px):
    image = Imager(CLEAN, np.random.default_rng(0)).expose(spot(), blur_px)
    centre, covariance = moments(image)
    np.testing.assert_allclose(centre, (40, 30), atol=1e-9)
    np.testing.assert_allclose(covariance, np.outer(blur_px, blur_px) / 12, atol=0.2)
    assert int(image[..., 1].sum()) == pytest.approx(255, abs=6)


def test_blur_follows_the_turn_of_body_and_head_together():
    class Spot:
        def render(self, lens, world_from_camera):
            return spot()

    def streak_variance_px2(body_turn_rad, pan_rad):
        rig = CameraRig(CLEAN.model_copy(update={"fx": 400.0}), seed=0)
        rig.move(lift(np.zeros(3)), HeadAngles())
        rig.move(lift(np.array([0, 0, body_turn_rad])), HeadAngles(pan_rad))
        return moments(rig.photograph(Spot(), cover=None)[0])[1][0, 0]

    assert streak_variance_px2(0.05, 0.1) == pytest.approx(6**2 / 12, abs=0.25)  # 1.5 rad/s, 10 ms, 400 px
    assert streak_variance_px2(0.08, -0.08) == pytest.approx(0)


def test_ideal_sightings_are_true_visible_persistent_and_seen_again(simulate):
    loop = [[1.5, 1.5], [4.5, 1.5], [4.5, 3.5], [1.5, 3.5], [1.5, 1.5]]
    simulator = simulate({"route.waypoints": loop, "route.laps": 2}, ideal_sightings=6)
    errors, frames = [], []
    while frame := simulator.step(Command()):
        assert frame.image is None and len(frame.bearings) <= 6
        frames.append({bearing.landmark_id for bearing in frame.bearings})
        points_m = simulator.sighted_points([bearing.landmark_id for bearing in frame.bearings])
        camera_from_world = invert(simulator.truth.world_from_camera)
        x, y, z = in_camera = (points_m @ camera_from_world[:3, :3].T + camera_from_world[:3, 3]).T
        true_rad = np.column_stack([np.arctan2(-x, z), np.arctan2(-y, np.hypot(x, z))])
        errors += [
            np.subtract(bearing[1:3], true) for bearing, true in zip(frame.bearings, true_rad, strict=True)
        ]
        seen_m, _ = simulator.surface_points(frame.time_s, simulator.settings.camera.project(in_camera.T))
        np.testing.assert_allclose(seen_m, points_m, atol=1e-3)
    assert np.std(errors) == pytest.approx(SIGMA_RAD, rel=0.05)
    first_lap, second_lap = set().union(*frames[: len(frames) // 2]), set().union(*frames[len(frames) // 2 :])
    assert len(errors) > 20 * len(first_lap)
    assert len(first_lap & second_lap) > 0.8 * len(second_lap)
