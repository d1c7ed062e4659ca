import cv2
import numpy as np
import pytest

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.geometry import invert, lift
from gazeslam.slam.filter.models.lens import EstimatedLens
from gazeslam.slam.mapping.database import SLANT_PRIOR
from gazeslam.slam.tracking.patch.tracker import PatchTracker
from gazeslam.slam.tracking.projection import find_in_view
from gazeslam.slam.tracking.protocol import Searches, View

CAMERA = Camera()
INTRINSICS = np.array([*CAMERA.intrinsics, CAMERA.width, CAMERA.height], float)
WALL_Y_M, TEXELS_PER_M = 2.0, 200
TEXTURE = cv2.normalize(
    cv2.GaussianBlur(np.random.default_rng(0).normal(size=(500, 1600)), (0, 0), 5),
    None,
    0,
    255,
    cv2.NORM_MINMAX,
)


def pose(x_m, y_m, pan_rad):
    return lift(np.array([x_m, y_m, 0.0])) @ CAMERA.body_from_camera(HeadAngles(pan_rad))


def photograph(world_from_camera, gain=1.0):
    """The wall y = 2 m, with noise."""
    wall_from_texel = np.array(
        [[1 / TEXELS_PER_M, 0, -2], [0, 0, WALL_Y_M], [0, 1 / TEXELS_PER_M, 0], [0, 0, 1]]
    )
    homography = CAMERA.matrix @ invert(world_from_camera)[:3] @ wall_from_texel
    image = cv2.warpPerspective(TEXTURE, homography, (CAMERA.width, CAMERA.height))
    return np.clip(gain * image + np.random.default_rng(1).normal(0, 2, image.shape), 0, 255).astype(np.uint8)


def track(second, pixels_uv, slant_known=True, gain=1.0, image=None):
    first = pose(0.0, 0.0, 1.1)
    rays = CAMERA.rays(pixels_uv) @ first[:3, :3].T
    points_m = first[:3, 3] + rays * WALL_Y_M / rays[:, 1:2]
    polar = np.c_[
        EstimatedLens(Camera(), np.zeros(4)).bearings(pixels_uv)[0],
        1 / np.linalg.norm(points_m - first[:3, 3], axis=1),
    ]
    slants, count = first[1, :2] / rays[:, 1:2], len(pixels_uv)
    rows, expected_uv, warps, _ = find_in_view(
        second, INTRINSICS, 9.0, np.arange(count), first[None], np.zeros(count, np.int64), polar,
        slants * slant_known, np.zeros((count, 3)),
    )  # fmt: skip
    patches = np.array([cv2.getRectSubPix(photograph(first), (33, 33), uv) for uv in pixels_uv[rows]])
    ones = np.ones((len(rows), 1, 1))
    searches = Searches(
        expected_uv + np.array([3.3, -2.6]),
        ones * 4 * np.eye(2),
        patches,
        warps,
        ones * SLANT_PRIOR,
        np.zeros((len(rows), 2)),
        np.ones(len(rows), bool),
        None,
    )
    image = photograph(second, gain) if image is None else image
    findings = PatchTracker().find(View(image, image, np.zeros(2)), searches)
    true_uv = CAMERA.project((points_m[rows] - second[:3, 3]) @ second[:3, :3])
    np.testing.assert_allclose(expected_uv, true_uv, atol=1e-6)
    return findings, findings.pixels_uv - true_uv, slants[rows]


GRID_UV = np.array([(u, v) for u in range(110, 220, 20) for v in range(90, 150, 20)], float)


@pytest.mark.parametrize("second", [(0.05, 0, 1.1), (0.5, 1.0, 1.1), (-0.6, -1.2, 1.1), (1.8, 0.2, 2.0)])
def test_a_patch_is_found_to_a_fraction_of_a_pixel_from_another_viewpoint_and_in_other_light(second):
    findings, errors_px, _ = track(pose(*second), GRID_UV, gain=0.6)
    assert len(errors_px) >= 15
    assert np.mean(findings.scores > 0.9) > 0.9
    assert np.median(np.linalg.norm(errors_px, axis=1)) < 0.15


def test_the_slant_of_the_surface_is_recovered():
    findings, _, slants = track(pose(0.7, 0.0, 1.4), GRID_UV, slant_known=False)
    assert np.median(np.abs(slants[:, 0])) > 0.4
    assert np.median(np.abs(findings.slant_changes - slants)) < 0.1


def test_nothing_is_found_in_a_black_image():
    findings, _, _ = track(pose(0.05, 0, 1.1), GRID_UV, image=np.zeros((240, 320), np.uint8))
    assert not findings.scores.any()
