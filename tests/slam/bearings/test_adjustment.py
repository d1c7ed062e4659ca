import numpy as np
import pytest

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.bearings.adjustment import Adjustment
from gazeslam.slam.bearings.history import History
from gazeslam.slam.bearings.log_noise import LogNoise
from gazeslam.slam.bearings.settings import BearingSettings
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import Terrain, step_variances
from gazeslam.slam.filter.models.poses import planar_jacobian

CAMERA = Camera(mount_xyz_m=(0.2, 0.1, 0.5))
MOUNT = CAMERA.body_from_camera(HeadAngles(0.3))
ODOMETRY = OdometryDatasheet(scale_sigma=0, crab_sigma_rad=0.03)
BIAS_SIGMAS = np.array([0.02, 0.01, 0.03])
STEP = np.array([0.05, 0.002, 0.06])


def dead_reckoning(start_yaw_rad):
    """A filter and a history that have seen the same 30 steps, and one landmark once."""
    ekf = Ekf(np.array([2.0, -1.0, start_yaw_rad]), CAMERA, ODOMETRY, 0.0)
    history = History(ekf.pose, MOUNT)
    history.add_sighting(0, history.add_landmark(np.array([0.2, 0, 0.3])), 0.2, 0.01)
    for index in range(30):
        ekf.predict(STEP, HeadAngles())
        history.move(STEP, np.array(step_variances(STEP, ODOMETRY, Terrain())))
        if index % 5 == 4:
            history.add_node(ekf.pose, MOUNT)
    return ekf, history


@pytest.mark.parametrize("yaw_rad", [0.0, 2.5, -np.pi])
def test_on_odometry_alone_the_adjustment_and_the_filter_agree(yaw_rad):
    ekf, history = dead_reckoning(yaw_rad)
    solution = Adjustment(history, np.zeros(3), BIAS_SIGMAS)
    np.testing.assert_allclose(solution.poses[-1], ekf.pose, atol=1e-6)
    jacobian = planar_jacobian(ekf.world_from_body[:3, 3])[:, [0, 1, 5]]
    covariance = jacobian @ solution.covariance(solution.pose_unknowns[-1]) @ jacobian.T
    np.testing.assert_allclose(covariance, ekf.pose_covariance, atol=0.04 * ekf.pose_covariance.max())


@pytest.mark.parametrize("equations", ["_odometry_equations", "_sighting_equations"])
def test_slopes_match_central_differences_away_from_the_solution(equations):
    _, history = dead_reckoning(2.5)
    history.add_sighting(1, 0, -1.5, 1e3)  # so wide that the robust weight is constant
    solution = Adjustment(history, np.zeros(3), BIAS_SIGMAS)
    random = np.random.default_rng(0)
    poses, polars = solution.poses + random.normal(0, 0.1, solution.poses.shape), solution.polars.copy()
    biases, direction = random.normal(0, 0.05, 3), random.normal(0, 1e-6, solution.bias_unknowns[-1] + 1)

    def at(change):
        shift_x, shift_y, turn = change[solution.pose_unknowns].T
        solution.poses = poses + np.column_stack(
            [shift_x - turn * poses[:, 1], shift_y + turn * poses[:, 0], turn]
        )
        solution.polars[:, ::2] = polars[:, ::2] + change[solution.landmark_unknowns]
        solution.biases = biases + change[solution.bias_unknowns]
        return getattr(solution, equations)()

    rows = at(0 * direction)
    measured = (at(-direction).residuals - at(direction).residuals).ravel() / 2
    np.testing.assert_allclose((rows.slopes * direction[rows.columns]).sum(axis=1), measured, rtol=1e-4)


def test_a_change_of_speed_costs_the_same_at_any_frame_rate_and_steady_driving_nothing():
    totals = []
    for duration_s in (0.01, 0.1, 0.3):
        noise = LogNoise(BearingSettings(timing_sigma_s=0.1))
        variances = [
            noise.step_variances(np.array([0, 0, 0.4 * duration_s]), duration_s)[2] for _ in range(100)
        ]
        assert variances[-1] < 1e-10
        totals.append(sum(variances))
    assert totals == pytest.approx([0.04**2] * 3, rel=0.5)
