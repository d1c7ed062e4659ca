import numpy as np
import pytest
from scipy.linalg import expm, logm

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import flatten, lift, rotation_from_rpy, wrap_rad
from gazeslam.slam.base.lens import LensCamera
from gazeslam.slam.filter.models.lens import EstimatedLens
from gazeslam.slam.filter.models.measurement import linearise_bearings
from gazeslam.slam.filter.models.motion import SIDEWAYS, Ride, aim_camera, predict_motion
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


def error_between(pose, nominal):
    twist = logm(pose @ np.linalg.inv(nominal)).real
    return np.array([*twist[:3, 3], twist[2, 1], twist[0, 2], twist[1, 0]])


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
@pytest.mark.parametrize("step", [(0.05, 0.002, 0.08), (-0.04, 0.0, -0.06), (0.02, -0.05, 0.1)])
def test_motion_jacobian_matches_central_differences(yaw_rad, step):
    pose = lift(np.array([5.0, -3.0, yaw_rad]))
    biases = np.array([0.3, -0.01, 0.0, 0.05, 0.0, 0.0, 0.1, 0.0, 0.0])

    def predict(error):
        arguments = np.array(step), OdometryDatasheet(), Ride()
        return predict_motion(disturbed(pose, error), biases + error[6:], *arguments)

    nominal = predict(np.zeros(15))

    def new_error(error):
        return error_between(predict(error).world_from_body, nominal.world_from_body)

    numeric = central_differences(new_error, 15)
    numeric[:, 6 + SIDEWAYS] *= abs(step[1]) > 0.01  # a step along its arc says nothing of that scale
    np.testing.assert_allclose(nominal.jacobian[:6], numeric, atol=1e-6)


@pytest.mark.parametrize("yaw_rad", YAWS)
def test_planar_jacobian_matches_central_differences(yaw_rad):
    pose = lift(np.array([5.0, -3.0, yaw_rad]))
    pose[2, 3] = 0.3
    numeric = central_differences(lambda error: flatten(disturbed(pose, error)), 6)
    np.testing.assert_allclose(planar_jacobian(pose[:3, 3]), numeric, atol=1e-6)


@pytest.mark.parametrize("yaw_rad", YAWS)
def test_the_camera_follows_its_mount_and_its_clock_as_their_jacobian_says(yaw_rad):
    body, camera = lift(np.array([5.0, -3.0, yaw_rad])), Camera(mount_xyz_m=(0.2, 0.1, 0.9))
    forward, turn, pan, tilt = rates = np.array([0.5, 0.4, -0.7, 0.3])

    def pose(error):
        late_s = error[10]
        mounted = camera.body_from_camera(HeadAngles(0.6 + (pan - turn) * late_s, -0.2 + tilt * late_s))
        mounted[:3, :3] = rotation_from_rpy(*error[6:9]) @ mounted[:3, :3]
        return disturbed(body, error) @ lift(np.array([forward, 0, turn]) * late_s) @ mounted

    nominal, _, jacobian, _ = aim_camera(
        body, camera.body_from_camera(HeadAngles(0.6, -0.2)), rates, (0.0,) * 4
    )
    numeric = central_differences(lambda error: error_between(pose(error), nominal), 12)
    np.testing.assert_allclose(jacobian, numeric, atol=1e-6)


LENSES = [{}, {"distortion": (-0.2, 0, 0, 0)}, {"distortion_model": "fisheye", "distortion": (0.02, 0, 0, 0)}]


@pytest.mark.parametrize("lens", LENSES)
def test_the_estimated_lens_finds_the_true_rays_and_knows_its_derivatives(lens):
    stated, errors = LensCamera(fx=240, focal_error_sigma=0.02, **lens), np.array([0.02, 0.01, -0.015, 0.02])
    fx, _, cx, cy = stated.intrinsics
    k1, *rest = stated.distortion or (0, 0, 0, 0)
    wrong = {"fx": fx * 1.02, "cx": cx + 0.01 * fx, "cy": cy - 0.015 * fx, "distortion": (k1 + 0.02, *rest)}
    pixels_uv = np.random.default_rng(0).uniform(0.15, 0.85, (12, 2)) * (
        stated.pinhole.width,
        stated.pinhole.height,
    )
    x, y, z = stated.model_copy(update=wrong).raw_rays(stated.raw_pixels(stated.pinhole.rays(pixels_uv))).T
    model = EstimatedLens(stated, errors)
    bearings_rad = model.bearings(pixels_uv)[0]
    np.testing.assert_allclose(bearings_rad.T, [np.arctan2(-x, z), np.arctan2(-y, np.hypot(x, z))], atol=2e-5)
    np.testing.assert_allclose(model.pixels_of(bearings_rad), pixels_uv, atol=1e-3)

    def seen_through(error):
        return model.bearings(EstimatedLens(stated, errors + error).pixels_of(bearings_rad))[0].ravel()

    analytic = model.linearise(bearings_rad)[0][:, :, :4].reshape(-1, 4)
    np.testing.assert_allclose(analytic, central_differences(seen_through, 4, 1e-4), atol=2e-3)
