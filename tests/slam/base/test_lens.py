import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.lens import LensCamera, Undistorter

BARREL = LensCamera(distortion=(-0.2, 0, 0, 0))
DECENTRED = LensCamera(
    fx=250, fy=244, cx=150, cy=125, distortion=(-0.28, 0.07, 2e-3, -1e-3, 0.01, 0.02, 0, 0)
)
FISHEYE = LensCamera(horizontal_fov_deg=150, distortion=(0.02, -0.01, 0, 0), distortion_model="fisheye")
PINCUSHION = LensCamera(distortion=(0.15, 0, 0, 0))
RAW_UV = np.mgrid[0:319:12j, 0:239:11j].reshape(2, -1).T


@pytest.mark.parametrize("camera", [BARREL, DECENTRED, FISHEYE, PINCUSHION])
def test_rays_agree_with_opencv_and_the_pinhole_picture_keeps_the_edges(camera):
    rays = camera.raw_rays(RAW_UV)
    kept = rays[:, 2] > np.cos(np.radians(75))
    project = cv2.fisheye.projectPoints if camera is FISHEYE else cv2.projectPoints
    by_opencv = project(
        rays[None, kept], np.zeros(3), np.zeros(3), camera.matrix, np.array(camera.distortion)
    )
    np.testing.assert_allclose(by_opencv[0].reshape(-1, 2), RAW_UV[kept], atol=0.01)
    np.testing.assert_allclose(camera.raw_pixels(rays[kept]), RAW_UV[kept], atol=0.01)
    pinhole = camera.pinhole
    pixels_uv = pinhole.project(rays[kept])
    assert (pixels_uv > -0.01).all() and (pixels_uv < (pinhole.width - 0.99, pinhole.height - 0.99)).all()
    assert pinhole.width <= 2 * camera.width and (camera is FISHEYE or pinhole.fx == camera.intrinsics[0])


@pytest.mark.parametrize("camera", [BARREL, FISHEYE])
def test_the_field_of_view_is_the_lenses_own(camera):
    edge = camera.raw_rays(np.array([-0.5, 119.5]))
    assert 2 * np.degrees(np.arccos(edge[2])) == pytest.approx(camera.horizontal_fov_deg, abs=1e-3)


def test_pixels_outside_the_lens_are_hidden_and_a_folded_polynomial_shows_nothing_twice():
    camera = LensCamera(fx=170, distortion=(-0.2, 0, 0, 0))  # its corners lie past the fold
    lens, pinhole = Undistorter(camera), camera.pinhole
    middle = np.zeros((240, 320), np.uint8)
    middle[30:-30, 70:-70] = 255
    assert cv2.connectedComponents(lens.undistort(middle))[0] == 2
    assert lens.hidden.shape == (pinhole.height, pinhole.width)
    assert (
        lens.hidden[0, 0] and lens.hidden[0, pinhole.width // 2] and not lens.hidden[pinhole.height // 2, 10]
    )


def test_the_robot_is_given_a_plain_camera():
    assert LensCamera(fx=200).pinhole == Camera(fx=200) and Undistorter(LensCamera()).hidden is None


def test_a_view_wider_than_the_distortion_allows_is_refused():
    with pytest.raises(ValidationError, match="sees at most 102 degrees"):
        LensCamera(horizontal_fov_deg=120, distortion=(-0.2, 0, 0, 0))
