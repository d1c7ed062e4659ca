import csv

import numpy as np
import pytest

import gazeslam
from gazeslam.attention.search.recognition import UNIT_SQUARE, Recognition
from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import HeadDatasheet
from gazeslam.slam.base.geometry import rotation_from_rpy
from gazeslam.slam.search.objects import KnownObject
from gazeslam.slam.search.scanning import Scan

HALL = """
[world]
walls = [[[0, 0], [11, 0], [11, 4], [0, 4], [0, 0]]]
packages = 3
[route]
waypoints = [[1, 2], [10, 2]]
[mission]
kind = "search"
"""


def test_an_outline_and_a_size_give_the_position_of_a_turned_face():
    camera, centre_m = Camera(), np.array([0.4, -0.2, 2.0])
    across, down, _ = (rotation_from_rpy(0.1, 0.9, 0.0) * (0.3, 0.4, 1)).T
    homography = camera.matrix @ np.column_stack([across, down, centre_m - across / 2 - down / 2])
    recognition = Recognition(homography, len(UNIT_SQUARE), 1.0, 1.0)
    found_m = KnownObject("box", None, (0.3, 0.4)).centre_camera_m(recognition, camera)
    np.testing.assert_allclose(found_m, centre_m, atol=1e-3)


def test_the_scan_waits_for_a_look_and_keeps_within_the_heads_limits():
    scan, head, pans_rad = Scan(HeadDatasheet(pan_limit_rad=0.8)), HeadAngles(), set()
    assert scan.target(scan.target(head, False), False) == scan.target(head, False)
    for _ in range(8):
        head = scan.target(head, True)
        pans_rad.add(head.pan_rad)
    assert (min(pans_rad), max(pans_rad)) == (-0.8, 0.8)


def test_packages_are_marked_where_they_are_and_absent_ones_are_not(tmp_path):
    (tmp_path / "hall.toml").write_text(HALL)
    metrics = gazeslam.run(tmp_path / "hall.toml", 0, out=tmp_path / "run").metrics
    assert (metrics["goals"], metrics["goals_reached"], metrics["absent_objects_reported"]) == (3, 3, 0)
    rows = list(csv.DictReader((tmp_path / "run" / "objects.csv").read_text().splitlines()))
    assert [bool(row["x_m"]) for row in rows] == [True] * 3 + [False] * 3


def test_a_search_needs_packages():
    with pytest.raises(gazeslam.InputError, match=r"world\.packages"):
        gazeslam.run("search", settings={"world.packages": 0, "camera.renderer": "pybullet"})
