import cv2
import numpy as np
import pytest

import gazeslam
from gazeslam.base.errors import InputError
from gazeslam.base.ledger import Ledger
from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.simulator import Simulator

# The robot stands at (1, 2), and faces a bare wall whose surface is at x = 5.94.
ROOM = {
    "world.walls": [[[0, 0], [6, 0], [6, 5], [0, 5], [0, 0]]],
    "world.furnishing": 0,
    "route": {"waypoints": [[1, 2], [4, 2]]},
    "camera.width": 96,
    "camera.height": 72,
    "budget": {},
}


def test_depth_and_scans_are_recorded_and_change_nothing_that_the_robot_does(tmp_path):
    highlevel = pytest.importorskip("rosbags.highlevel")
    options = {"settings": ROOM, "frames": 5}
    result = gazeslam.run("room", **options, out=tmp_path / "a", record=True, bag=True, depth=True, scan=True)
    np.testing.assert_array_equal(result.paths.estimate, gazeslam.run("room", **options).paths.estimate)
    recording = tmp_path / "a/recording"
    depth = cv2.imread(str(recording / recording.joinpath("depth.txt").read_text().split()[4]), -1)
    scans = np.loadtxt(recording / "scan.csv", delimiter=",", skiprows=1)
    assert depth[36, 48] / 5000 == pytest.approx(4.94, abs=0.002) and scans.shape == (5, 361)
    np.testing.assert_allclose(scans[0, 1::90], [4.94, 2.94, 0.94, 1.94], atol=0.04)
    with highlevel.AnyReader([tmp_path / "a/bag"]) as bag:
        first = {c.topic: bag.deserialize(data, c.msgtype) for c, _, data in bag.messages(stop=10**6)}
        assert bag.start_time == 1
    headers = [
        part.header for message in first.values() for part in getattr(message, "transforms", [message])
    ]
    assert {(header.stamp.sec, header.stamp.nanosec) for header in headers} == {(0, 1)}
    depth_info = first["/camera/depth/camera_info"]
    assert depth_info.header == first["/camera/depth/image_raw"].header
    np.testing.assert_array_equal(depth_info.k, result.settings.camera.matrix.ravel())
    np.testing.assert_allclose(
        first["/camera/depth/image_raw"].data.view("<f4"), depth.ravel() / 5000, atol=2e-4
    )
    np.testing.assert_allclose(first["/scan"].ranges, scans[0, 1:], atol=1e-4)
    assert first["/scan"].header.frame_id in {link.child_frame_id for link in first["/tf"].transforms}
    for kind in ("recording", "bag"):
        replayed = gazeslam.replay(tmp_path / "a" / kind).paths
        np.testing.assert_array_equal(replayed.times_s, result.paths.times_s)
        np.testing.assert_array_equal(replayed.estimate, result.paths.estimate)
    ledger = Ledger(tmp_path / "a", "run")
    assert all(
        ledger.is_intact(ledger.folder / "recording" / name) for name in ("scan.csv", "depth/000004.png")
    )
    with pytest.raises(InputError, match="give --record or --bag"):
        gazeslam.run("room", **options, depth=True)


def test_depth_follows_a_distorting_lens():
    scenario = load_scenario("room", ROOM | {"camera.distortion": [-0.2, 0, 0, 0]})
    with Simulator(scenario, images=False) as simulator:
        depth_m = simulator.extras(simulator.first_frame(), depth=True, scan=False).depth_m
    pixels_uv = np.array([(5.0, 68.0), (48, 70), (90, 66)])
    rays = scenario.camera.raw_rays(pixels_uv)
    np.testing.assert_allclose(depth_m[[68, 70, 66], [5, 48, 90]], 0.9 * rays[:, 2] / rays[:, 1], rtol=0.01)
