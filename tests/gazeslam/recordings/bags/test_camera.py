"""Encodings, and CameraInfo by the rules of image_geometry."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gazeslam.base.errors import InputError

RGB = np.full((48, 64, 3), (200, 40, 10), np.uint8)
BGR = np.ascontiguousarray(RGB[..., ::-1])
MOSAIC = np.tile(np.array([[200, 40], [40, 10]], np.uint8), (24, 32))
RAMP = np.tile(np.arange(64) * 4, (48, 1))
Y, U, V = cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_I420)[[0, 48, -1], 0]


def planes(brightness, colours, rows):
    return np.vstack([np.full((48, 64), brightness), np.tile(colours, (rows, 32))]).astype(np.uint8)


@pytest.fixture
def first_image(play, build, tmp_path):
    def read(encoding, pixels):
        topic = "/cam/image/compressed" if "g " in encoding or encoding == "jpg" else "/cam/image"
        bag = build().odometry().images(encoding, pixels, topic).info(distortion=()).mount()
        return play(bag.save(tmp_path, "MCAP"))[1][0].image

    return read


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("rgb8", RGB),
        ("bgr8", BGR),
        ("bgra8", cv2.cvtColor(BGR, cv2.COLOR_BGR2BGRA)),
        ("rgb16", RGB.astype("<u2") << 8),
        ("rgb16", (RGB.astype("<u2") << 8).astype(">u2")),
        ("bayer_rggb8", MOSAIC),
        ("bayer_rggb16", MOSAIC.astype("<u2") << 4),
        ("bayer_grbg8", np.roll(MOSAIC, 1, axis=1)),
        ("yuv422", cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_UYVY)),
        ("yuv422_yuy2", cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_YUY2)),
        ("nv12", planes(Y, (U, V), 24)),
        ("nv21", planes(Y, (V, U), 24)),
        ("nv24", planes(Y, (U, V), 96)),
        ("jpg", BGR),
        ("rgb8; jpeg compressed bgr8", BGR),
        ("rgb8; png compressed rgb8", RGB),
        ("bayer_rggb8; png compressed ", MOSAIC),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_red_target_stays_red(first_image, encoding, pixels):
    np.testing.assert_allclose(first_image(encoding, pixels)[24, 32], (200, 40, 10), atol=3)


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("bayer_rggb8; jpeg compressed mono8", RAMP.astype("u1")),
        ("mono16", (RAMP << 2).astype("u2")),
        ("mono16; png compressed ", (RAMP << 4).astype("u2")),
        ("16UC1", (RAMP + 7000).astype("u2")),
        ("32FC1", (RAMP / 255).astype("f4")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_grey_stays_grey_and_fills_its_range(first_image, encoding, pixels):
    np.testing.assert_allclose(first_image(encoding, pixels), RAMP, atol=4)


@pytest.mark.parametrize(
    ("name", "is_rectified"),
    [
        *((name, True) for name in ("image_rect_raw", "image_rectified", "undistorted/image", "imageRect")),
        *((name, False) for name in ("image_unrectified", "direct", "image_corrected")),
    ],
)
def test_a_name_that_says_rectified_takes_the_projection(play, build, tmp_path, name, is_rectified):
    path = build().odometry().images(topic=f"/cam/{name}").info().mount().save(tmp_path, "MCAP")
    camera = play(path)[0].camera
    assert (camera.fx, camera.is_distorted) == ((45, False) if is_rectified else (50, True))
    assert play(path, {"camera.rectified": not is_rectified})[0].camera.is_distorted == is_rectified


def test_cropped_and_binned_images_get_their_own_calibration(play, build, tmp_path):
    bag = (
        build()
        .odometry()
        .images(topic="/cam/image_rect")
        .info(size=(200, 300), binning=2, roi=(8, 4, 96, 128, False))
    )
    assert play(bag.mount().save(tmp_path))[0].camera.intrinsics == (22.5, 23, 10.75, 7.75)


def test_a_region_of_the_raw_image_is_rectified_with_it(play, build, tmp_path):
    # With next to no distortion, P takes the corners (8, 4) and (80, 58) to (8.85, 3.3) and (73.65, 52.02).
    bag = build().odometry().images(topic="/cam/image_rect")
    bag.info(size=(200, 300), distortion=(1e-9, 0, 0, 0), roi=(8, 4, 54, 72, True))
    assert play(bag.mount().save(tmp_path))[0].camera.intrinsics == (45, 46, 30 - 9, 20 - 4)


def test_a_damaged_image_and_a_changed_calibration_are_named(play, seen, tmp_path):
    frames = play(seen.images("rgba8", times_s=[0.5]).info(fx=60).mount().save(tmp_path))[1]
    assert len(frames) == 2 and "damaged: 1 of 3" in play.findings and "CameraInfo changes" in play.findings


def test_a_zero_matrix_gives_way_to_the_projection(play, build, tmp_path):
    bag = build().odometry().images().info(fx=0, projected_fx=0).info(fx=0).mount()
    assert play(bag.save(tmp_path))[0].camera.intrinsics == (45, 46, 30, 20)


def test_a_stated_key_replaces_only_itself(play, build, seen, tmp_path):
    camera = play(seen.mount().save(tmp_path), {"camera.fx": 55, "camera.mount_xyz_m": [0, 0, 1]})[0].camera
    assert (*camera.intrinsics, camera.distortion[0]) == (55, 51, 31.5, 22.5, -0.2)
    assert (*camera.mount_xyz_m, *camera.mount_rpy_rad) == pytest.approx((0, 0, 1, 0.02, 0.3, -0.1))
    path = build().odometry().images().info(model="double_sphere").mount().save(tmp_path, name="sphere")
    with pytest.raises(InputError, match="distortion_model is 'double_sphere'"):
        play(path, {"camera.fx": 55})
    assert play(path, {"camera.distortion": []})[0].camera.intrinsics == (50, 51, 31.5, 22.5)


@pytest.mark.parametrize("frame", ["left_optical", "second_optical"])
@pytest.mark.parametrize(("name", "yaw_rad"), [("image_rect", 0), ("image_raw", -0.03)])
def test_a_second_eye_lies_one_baseline_to_the_right(play, build, tmp_path, frame, name, yaw_rad):
    bag = build().odometry().images(topic=f"/right/{name}", frame=frame)
    bag.info("/right/camera_info", baseline_m=0.12, turn=Rotation.from_euler("y", 0.03), frame=frame)
    bag.link("base", "left_optical", (0.1, 0, 0.5), bag.optical).link(
        "left_optical", "second_optical", (0.12, 0, 0)
    )
    camera = play(bag.save(tmp_path, "MCAP"))[0].camera
    assert (*camera.mount_xyz_m, *camera.mount_rpy_rad) == pytest.approx((0.1, -0.12, 0.5, 0, 0, yaw_rad))
