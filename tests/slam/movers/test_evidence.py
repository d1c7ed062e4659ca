import cv2
import numpy as np
import pytest

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.geometry import invert, lift
from gazeslam.slam.movers.evidence import Shot, motion_evidence
from gazeslam.slam.movers.grouping import mover_mask
from gazeslam.slam.movers.network import read_cells

CAMERA = Camera(mount_xyz_m=(0, 0, 5))
TEXTURE = cv2.resize(np.random.default_rng(0).integers(30, 220, (14, 14, 3), np.uint8), (140, 140))


def shoot(robot_x_m, pan_rad, board_m, gain=1.0):
    """A board of 0.5 m that faces the robot's left side, before a plain wall."""
    world_from_camera = lift(np.array([robot_x_m, 0, 0])) @ CAMERA.body_from_camera(HeadAngles(pan_rad))
    x, y, z = board_m
    world_from_texel = np.array([[0.5 / 140, 0, x - 0.25], [0, 0, y], [0, -0.5 / 140, z + 5.25], [0, 0, 1]])
    homography = CAMERA.matrix @ invert(world_from_camera)[:3] @ world_from_texel
    image = cv2.warpPerspective(TEXTURE, homography, (320, 240), borderValue=(150, 150, 150))
    return Shot.take(cv2.convertScaleAbs(image, alpha=gain), CAMERA, world_from_camera)


@pytest.mark.parametrize("distance_m", [0.6, 1.0, 2.0])
def test_parallax_a_pan_and_a_change_of_exposure_are_explained(distance_m):
    board_m = (0, distance_m, 0)
    evidence = motion_evidence(shoot(0.05, 1.6, board_m, gain=1.1), shoot(0, 1.5, board_m))
    assert (evidence[..., 3] > 170).mean() < 0.002
    assert np.median(evidence[55:65, 75:85, 4]) / 255 == pytest.approx(0.45 / distance_m, abs=0.08)


@pytest.mark.parametrize("step_m", [(0, 0, 0.06), (0.11, 0, 0)], ids=["rising", "overtaking"])
def test_an_object_that_is_neither_person_nor_cart_is_masked_if_it_moves(step_m):
    evidence = motion_evidence(shoot(0.05, 1.6, np.add((0, 1, 0), step_m)), shoot(0, 1.5, (0, 1, 0)))
    cells = read_cells(evidence)
    mask = mover_mask(cells._replace(cover=0 * cells.cover), evidence)
    assert mask[40:75, 70:105].mean() > 0.5 and not mask[:, :30].any()
