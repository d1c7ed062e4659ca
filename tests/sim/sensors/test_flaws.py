import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import gazeslam
from gazeslam.sim.sensors.camera.imager import Imager
from gazeslam.sim.sensors.camera.motion import CameraMotion, Viewpoint
from gazeslam.sim.sensors.camera.optics import Optics
from gazeslam.sim.sensors.camera.rig import CameraRig
from gazeslam.sim.sensors.settings import SimulatedCamera
from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.estimates import CALIBRATION_NAMES
from gazeslam.slam.base.geometry import invert, lift, rigid
from gazeslam.slam.base.sensors import Command

REALISTIC = gazeslam.read_settings("realistic")
FISHEYE = {
    "camera.distortion_model": "fisheye",
    "camera.horizontal_fov_deg": 150,
    "camera.distortion": [0] * 4,
}
LEVEL = Camera().body_from_camera(HeadAngles())


def drive(speed_m_per_s, frames, latency_s=0.0, **flaws):
    camera = SimulatedCamera(**flaws)
    motion = CameraMotion(camera, latency_s, seed=1)
    poses = (lift(np.array([speed_m_per_s * frame / camera.rate_hz, 0, 0])) for frame in range(frames))
    return [motion.advance(pose, LEVEL, False) for pose in poses][30:]


@pytest.mark.parametrize(("lens", "most_px"), [({}, 0.25), (FISHEYE, 0.4)])
def test_the_truth_knows_what_each_pixel_showed_under_every_flaw(simulate, renderer_name, lens, most_px):
    size = {"camera.width": 320, "camera.height": 240, "camera.renderer": renderer_name}
    simulator = simulate(
        REALISTIC | lens | size | {"camera.exposure_s": 0.002, "camera.rolling_shutter_s": 0.04}
    )
    for frame_number in range(7):
        frame = simulator.step(Command(HeadAngles(1.5 * (frame_number > 3))))
    pose, pinhole = simulator.truth.world_from_camera, Camera.model_construct(**simulator.lens._asdict())
    ideal, seen = (
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        for image in (simulator.renderer.render(simulator.lens, pose), frame.image)
    )
    seen = cv2.convertScaleAbs(
        seen / cv2.blur(seen + 1.0, (31, 31)) * cv2.blur(ideal, (31, 31))
    )  # the same light
    inside = cv2.erode((~frame.hidden).view(np.uint8), np.ones((21, 21), np.uint8))
    corners_uv = cv2.goodFeaturesToTrack(seen, 40, 0.03, 12, mask=inside)[:, 0]
    points_m = simulator.surface_points(frame.time_s, corners_uv)[0]
    expected_uv = pinhole.project(points_m @ invert(pose)[:3, :3].T + invert(pose)[:3, 3])
    found_uv = cv2.calcOpticalFlowPyrLK(seen, ideal, corners_uv, None, winSize=(11, 11), maxLevel=2)[0]
    assert np.median(np.hypot(*(found_uv - expected_uv).T)) < most_px * (
        2 if renderer_name == "pybullet" else 1
    )
    assert np.median(np.hypot(*(found_uv - corners_uv).T)) > 0.9  # so the flaws do move things
    origins_m, directions = simulator.true_rays(np.full(len(corners_uv), 7), corners_uv)
    np.testing.assert_allclose(np.cross(points_m - origins_m, directions), 0, atol=1e-9)


@pytest.mark.parametrize(
    "rates", [((0, 0, 0), (3, 0, 0)), ((0, 0, 0), (0, 0, 6)), ((0.3, -1, 2), (-2, 0, 1))]
)
def test_blur_and_rolling_shutter_are_those_of_many_instants_averaged(simulate, rates):
    simulator, (turn, travel) = simulate(), np.array(rates, float)
    camera = SimulatedCamera(
        width=160,
        height=120,
        exposure_s=0.03,
        rolling_shutter_s=0.03,
        noise_sigma_grey=0,
        auto_exposure=False,
    )
    middle = simulator.truth.world_from_camera @ rigid(np.eye(3), (0, 0, 2))
    times_s = np.linspace(-0.03, 0.03, 41)
    poses = [middle @ rigid(cv2.Rodrigues(turn * time_s)[0], travel * time_s) for time_s in times_s]
    instants = np.array([simulator.renderer.render(simulator.lens, pose) for pose in poses], float)
    is_open = abs(times_s[:, None] - np.linspace(-0.015, 0.015, 120)) < 0.015
    expected = np.einsum("tr,truc->ruc", is_open / is_open.sum(axis=0), instants)[8:-8, 8:-8]

    def error_grey(viewpoint):
        image = Imager(camera, np.random.default_rng(0)).expose(
            *Optics(camera, True).look(simulator.renderer, viewpoint)
        )
        return np.sqrt(np.mean((image[8:-8, 8:-8] - expected) ** 2))

    assert error_grey(Viewpoint(middle, turn, travel)) < 0.45 * error_grey(
        Viewpoint(middle, turn, 0 * travel)
    )


def test_shake_is_smooth_of_the_stated_size_and_only_while_driving():
    viewpoints = drive(0.5, 2400, shake_rad=0.005, rate_hz=120)
    bodies = Rotation.from_matrix([view.world_from_camera[:3, :3] @ LEVEL[:3, :3].T for view in viewpoints])
    angles_rad = bodies.as_rotvec()
    np.testing.assert_allclose(angles_rad.std(axis=0), (0.005, 0.005, 0), atol=6e-4)
    power = abs(np.fft.rfft(angles_rad[:, 1] * np.hanning(len(angles_rad)))) ** 2
    assert power[abs(np.fft.rfftfreq(len(angles_rad), 1 / 120) - 4.5) < 3.7].sum() > 0.999 * power.sum()
    rates = np.array([view.turn_rad_per_s for view in viewpoints]) @ LEVEL[:3, :3].T
    np.testing.assert_allclose(np.gradient(angles_rad, 1 / 120, axis=0)[1:-1], rates[1:-1], atol=0.02)
    assert all((view.world_from_camera == LEVEL).all() for view in drive(0, 40, shake_rad=0.005))


@pytest.mark.parametrize("latency_s", [0, 0.06, 0.25])
def test_each_picture_is_older_than_its_stamp_by_the_delay_and_the_jitter(latency_s):
    taken_s = np.array(
        [view.world_from_camera[0, 3] for view in drive(1, 600, latency_s, stamp_jitter_s=0.003)]
    )
    ages_s = np.arange(30, 600) / 10 - taken_s
    assert (ages_s.mean(), ages_s.std()) == pytest.approx((latency_s, 0.003), abs=4e-4)


def test_a_late_camera_never_sees_the_way_that_it_was_carried():
    motion = CameraMotion(SimulatedCamera(), 0.05, seed=0)
    views = [
        motion.advance(lift(np.array([x_m, 0, 0.0])), LEVEL, put) for x_m, put in ((0, 0), (9, 1), (9, 0))
    ]
    assert [view.world_from_camera[0, 3] for view in views] == [0, 0, 9]


def test_realistic_draws_errors_of_the_stated_sizes(simulate):
    simulator = simulate(REALISTIC, images=False)
    assert tuple(simulator.true_calibration()) == CALIBRATION_NAMES
    camera = simulator.settings.camera.model_copy(update={"width": 64, "height": 48, "close_up_zoom": 1})
    drawn = np.array([list(CameraRig(camera, seed).true_calibration().values()) for seed in range(150)])
    fx, fy, cx, cy = camera.intrinsics
    sigmas = np.array([0.08 / 12**0.5, 0.03, 0.03, 0.03, 0.02 * fx, 0.02 * fy, 3, 3, 0.02, 0.005])
    standard = (drawn - (-0.04, 0, 0, 0, fx, fy, cx, cy, 0, 0.9)) / sigmas
    np.testing.assert_allclose(standard.mean(axis=0), 0, atol=0.3)
    np.testing.assert_allclose(standard.std(axis=0), 1, atol=0.2)
    assert drawn[:, 0].min() >= -0.08 and drawn[:, 0].max() <= 0


def test_the_true_calibration_describes_the_raw_pictures():
    flaws = {"distortion_error_sigma": 0.02, "focal_error_sigma": 0.02, "centre_error_sigma_px": 3}
    believed = SimulatedCamera(distortion=(-0.2, 0, 0, 0), **flaws)
    rig = CameraRig(believed, seed=0)
    fx, fy, cx, cy, k1_error = list(rig.true_calibration().values())[4:9]
    pixels_uv = np.random.default_rng(0).uniform(40, 250, (50, 2))
    rays = rig.true_rays(rig.viewpoint, pixels_uv)[1]
    xy = rays[:, :2] / rays[:, 2:]
    raw_uv = xy * (1 + (k1_error - 0.2) * (xy**2).sum(axis=1, keepdims=True)) * (fx, fy) + (cx, cy)
    np.testing.assert_allclose(raw_uv, believed.raw_pixels(believed.pinhole.rays(pixels_uv)), atol=1e-3)


def test_vignetting_and_jpeg():
    def picture(sharp, **flaws):
        camera = SimulatedCamera(noise_sigma_grey=0, **flaws)
        return Imager(camera, np.random.default_rng(0)).expose(sharp, (0, 0))

    dimmed = picture(np.full((240, 320, 3), 200, np.uint8), vignetting=0.3)
    assert (dimmed[120, 160, 0], dimmed[0, 0, 1], dimmed[-1, -1, 2]) == (200, 140, 140)
    sharp = cv2.resize(np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8), (320, 240))
    jpeg = cv2.imencode(".jpg", sharp[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 70))[1]
    np.testing.assert_array_equal(
        picture(sharp, jpeg_quality=70), cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[..., ::-1]
    )
