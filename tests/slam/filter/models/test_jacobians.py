import numpy as np
import pytest
from scipy.linalg import expm, logm

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import flatten, lift, wrap_rad
from gazeslam.slam.filter.models.measurement import linearise_bearings
from gazeslam.slam.filter.models.motion import Terrain, predict_motion
from gazeslam.slam.filter.models.poses import apply_error, planar_jacobian

YAWS = [0.0, 1.1, np.pi, -np.pi + 1e-9]


def central_differences(function, size, step=1e-6):
    return np.array(
        [wrap_rad(function(step * axis) - function(-step * axis)) / (2 * step) for axis in np.eye(size)]
    ).T


def disturbed(pose, error):
    pose = pose.copy()
    apply_error(pose, error[:3], error[3:6])
    return pose


@pytest.mark.parametrize("size", [0.0, 1e-7, 1e-3, 1.5])
def test_applying_an_error_is_the_matrix_exponential(size):
    error = size * np.random.default_rng(0).normal(size=6)
    x, y, z = error[3:]
    twist = np.array([[0, -z, y, error[0]], [z, 0, -x, error[1]], [-y, x, 0, error[2]], [0, 0, 0, 0]])
    pose = lift(np.array([3.0, -2.0, 0.7]))
    np.testing.assert_allclose(disturbed(pose, error), expm(twist) @ pose, atol=1e-12)


@pytest.mark.parametrize("yaw_rad", YAWS)
@pytest.mark.parametrize("inverse_distance", [0.0, 0.4])
def test_bearing_jacobian_matches_central_differences(yaw_rad, inverse_distance):
    camera = Camera()
    observer = lift(np.array([4.4, -1.0, yaw_rad])) @ camera.body_from_camera(HeadAngles(0.0, 0.2))
    anchor = lift(np.array([3.0, -1.0, 0.0])) @ camera.body_from_camera(HeadAngles(0.3, -0.1))
    polar = np.array([-0.3, 0.25, inverse_distance])  # about straight behind when the yaw is pi

    def linearise(error):
        poses = np.array([disturbed(observer, error[:6]), disturbed(anchor, error[6:12])])
        return linearise_bearings(poses, np.array([0]), np.array([1]), (polar + error[12:])[None])

    numeric = central_differences(lambda error: linearise(error)[0][0], 15)
    np.testing.assert_allclose(linearise(np.zeros(15))[1][0, :2], numeric, atol=1e-6)


@pytest.mark.parametrize("yaw_rad", YAWS)
@pytest.mark.parametrize("step", [(0.05, 0.002, 0.08), (-0.04, 0.0, -0.06)])
def test_motion_jacobian_matches_central_differences(yaw_rad, step):
    pose, biases = lift(np.array([5.0, -3.0, yaw_rad])), np.array([0.02, -0.01, 0.0, 0.05, 0.0, 0.0])

    def predict(error):
        arguments = np.array(step), OdometryDatasheet(), Terrain()
        return predict_motion(disturbed(pose, error), biases + error[6:], *arguments)

    nominal = predict(np.zeros(12))

    def new_error(error):
        twist = logm(predict(error).world_from_body @ np.linalg.inv(nominal.world_from_body)).real
        return np.array([*twist[:3, 3], twist[2, 1], twist[0, 2], twist[1, 0]])

    np.testing.assert_allclose(nominal.jacobian[:6], central_differences(new_error, 12), atol=1e-6)


@pytest.mark.parametrize("yaw_rad", YAWS)
def test_planar_jacobian_matches_central_differences(yaw_rad):
    pose = lift(np.array([5.0, -3.0, yaw_rad]))
    pose[2, 3] = 0.3
    numeric = central_differences(lambda error: flatten(disturbed(pose, error)), 6)
    np.testing.assert_allclose(planar_jacobian(pose[:3, 3]), numeric, atol=1e-6)
