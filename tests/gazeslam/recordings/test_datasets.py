"""Data sets, laid out as they are published."""

import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gazeslam.attention.images import write_image
from gazeslam.base.errors import InputError
from gazeslam.slam.base.geometry import HEAD_FROM_OPTICAL, invert, lift, rigid, rotation_from_rpy

TIMES_S = np.arange(3) / 2 + 2
POSES = np.array([[0, 0, 0], [0.5, 0.1, 0.4], [0.9, 0.4, 0.8]])
BODIES = np.array([lift(pose) for pose in POSES])
MOUNT = rigid(rotation_from_rpy(0, 0.2, 0) @ HEAD_FROM_OPTICAL, (0.2, -0.05, 0.9))
STATED_MOUNT = {"camera.mount_xyz_m": [0.2, -0.05, 0.9], "camera.mount_rpy_rad": [0, 0.2, 0]}
INTRINSICS = (100, 101, 79, 61)


def pictures(folder, size=(120, 160), header="", line="{time} {folder}/{name}\n"):
    for index in range(len(TIMES_S)):
        write_image(folder / f"{index:06d}.png", np.full(size, 50 * index, np.uint8))
    rows = enumerate(TIMES_S)
    return header + "".join(
        line.format(time=time_s, ns=round(time_s * 1e9), folder=folder.name, name=f"{index:06d}.png")
        for index, time_s in rows
    )


def tum_rows(poses):
    return np.column_stack([TIMES_S, poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()])


def opencv_matrix(values, indent):
    lines = [
        "!!opencv-matrix",
        "rows: 1",
        f"cols: {np.size(values)}",
        "dt: d",
        f"data: {np.ravel(values).tolist()}",
    ]
    return f"\n{' ' * indent}".join(lines) + "\n"


def check_drive(frames, truth):
    assert [frame.time_s for frame in frames] == TIMES_S.tolist()
    assert [frame.image.max() for frame in frames] == [0, 50, 100]
    np.testing.assert_allclose([[frame.odometry_pose for frame in frames], truth], [POSES] * 2, atol=1e-9)


def test_openloris_replays_as_it_comes(play, tmp_path):
    sensors, links = "%YAML:1.0\n", "%YAML:1.0\ntrans_matrix:\n"
    for name, frame, model in (
        ("color", "d400_color_optical_frame", "radial-tangential"),
        ("fisheye1", "t265_fisheye1_optical_frame", "Kannala-Brandt"),
    ):
        (tmp_path / f"{name}.txt").write_text(pictures(tmp_path / name))
        sensors += f"{frame}:\n   sensor_type: camera\n   width: 160\n   height: 120\n   model: pinhole\n"
        sensors += f"   intrinsics: {opencv_matrix([100, 79, 101, 61], 6)}   distortion_model: {model}\n"
        sensors += f"   distortion_coefficients: {opencv_matrix([0.0] * 5, 6)}"
    laser = rigid(np.eye(3), (0.1, 0, 0.2))
    for parent, child, pose in (
        ("base_link", "laser", laser),
        ("laser", "d400_color_optical_frame", invert(laser) @ MOUNT),
        ("d400_color_optical_frame", "t265_fisheye1_optical_frame", rigid(np.eye(3), (0.03, 0, 0))),
    ):
        links += f"   -\n      parent_frame: {parent}\n      child_frame: {child}\n"
        links += f"      matrix: {opencv_matrix(pose, 9)}"
    (tmp_path / "sensors.yaml").write_text(sensors + "odometer:\n   sensor_type: odom\n")
    (tmp_path / "trans_matrix.yaml").write_text(links)
    np.savetxt(
        tmp_path / "odom.txt", np.pad(tum_rows(BODIES), ((0, 0), (0, 6))), header="Time pose.position.x y z"
    )
    np.savetxt(tmp_path / "groundtruth.txt", tum_rows(BODIES), header="Time px py pz qx qy qz qw")
    settings, frames, truth = play(tmp_path)
    check_drive(frames, truth)
    assert settings.camera.intrinsics == INTRINSICS
    np.testing.assert_allclose(settings.camera.body_from_camera(frames[0].head), MOUNT, atol=1e-9)
    fisheye = play(tmp_path / "fisheye1.txt")[0].camera
    assert (fisheye.distortion_model, fisheye.mount_xyz_m[1]) == ("fisheye", pytest.approx(-0.08))


def test_tum_knows_its_kinect_and_moves_the_cameras_truth(play, tmp_path):
    header = "# color images\n# file: 'rgbd_dataset_freiburg3_robot.bag'\n# timestamp filename\n"
    (tmp_path / "rgb.txt").write_text(pictures(tmp_path / "rgb", (480, 640), header))
    np.savetxt(tmp_path / "groundtruth.txt", tum_rows(lift(np.array([3, -2, 1])) @ BODIES @ MOUNT))
    with pytest.raises(InputError, match=r"no odometry.tum.* files.odometry"):
        play(tmp_path)
    np.savetxt(tmp_path / "wheels.txt", tum_rows(BODIES))
    settings, frames, truth = play(tmp_path, STATED_MOUNT | {"files.odometry": tmp_path / "wheels.txt"})
    check_drive(frames, truth)
    assert settings.camera.intrinsics == (535.4, 539.2, 320.1, 247.6)


@pytest.mark.parametrize(("camera", "left_m"), [("", 0), ("image_1", -0.5)])
def test_kitti_takes_its_camera_and_the_poses_beside_its_sequences(play, tmp_path, camera, left_m):
    folder = tmp_path / "sequences" / "04"
    pictures(folder / "image_0"), pictures(folder / "image_1")
    np.savetxt(folder / "times.txt", TIMES_S)
    np.savetxt(folder / "odometry.tum", tum_rows(BODIES))
    (folder / "calib.txt").write_text(
        "".join(f"P{n}: 1e+02 0 79 {-50 * n} 0 101 61 0 0 0 1 0\n" for n in range(4))
    )
    (tmp_path / "poses").mkdir()
    optical = rigid(HEAD_FROM_OPTICAL, (0, 0, 0))
    np.savetxt(tmp_path / "poses" / "04.txt", (invert(optical) @ BODIES @ optical)[:, :3].reshape(-1, 12))
    settings, frames, truth = play(folder / camera)
    check_drive(frames, truth)
    assert settings.camera.intrinsics == INTRINSICS
    assert settings.camera.mount_xyz_m == pytest.approx((0, left_m, 1.65))


def test_real_kitti_poses_give_the_planar_truth(play, shared_data, tmp_path):
    source = shared_data("kitti07")
    (tmp_path / "image_0").mkdir()
    for name in ("calib.txt", "poses.txt", "odometry.tum"):
        shutil.copy(source / name, tmp_path)
    for path in sorted((source / "image_0").iterdir())[:12]:
        shutil.copy(path, tmp_path / "image_0")
    np.savetxt(tmp_path / "times.txt", np.loadtxt(source / "times.txt")[:12])
    settings, _, truth = play(tmp_path)
    assert settings.camera.fx == 707.0912
    np.testing.assert_allclose(
        np.array(truth)[:, :2], np.loadtxt(source / "groundtruth.tum")[:12, 1:3], atol=1e-5
    )


def test_euroc_moves_the_imus_truth_to_the_body(play, tmp_path):
    rig, imu_from_camera = tmp_path / "mav0", rigid(rotation_from_rpy(0, 0, 1.57), (-0.02, -0.06, 0.01))
    listing = pictures(rig / "cam0" / "data", header="#timestamp [ns],filename\n", line="{ns},{name}\n")
    (rig / "cam0" / "data.csv").write_text(listing)
    (rig / "cam0" / "sensor.yaml").write_text(
        f"sensor_type: camera\nT_BS:\n  cols: 4\n  rows: 4\n  data: {imu_from_camera.ravel().tolist()}\n"
        "resolution: [160, 120]\ncamera_model: pinhole\nintrinsics: [100, 101, 79, 61] #fu, fv, cu, cv\n"
        "distortion_model: radial-tangential\ndistortion_coefficients: [0, 0, 0, 0]\n"
    )
    rows = tum_rows(BODIES @ MOUNT @ invert(imu_from_camera))[:, [0, 1, 2, 3, 7, 4, 5, 6]] * [1e9, *[1] * 7]
    (rig / "state_groundtruth_estimate0").mkdir()
    np.savetxt(
        rig / "state_groundtruth_estimate0" / "data.csv", np.pad(rows, ((0, 0), (0, 9))), delimiter=","
    )
    np.savetxt(tmp_path / "odometry.tum", tum_rows(BODIES))
    for path in (tmp_path, rig / "cam0"):
        settings, frames, truth = play(path, STATED_MOUNT)
        check_drive(frames, truth)
        assert settings.camera.intrinsics == INTRINSICS


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "rgb.txt").write_text(pictures(tmp_path / "rgb"))
    np.savetxt(tmp_path / "odometry.tum", tum_rows(BODIES))
    return tmp_path


def test_a_calibration_for_smaller_images_is_refused_unless_they_are_said_to_be_cropped(play, folder):
    stated = {"camera.fx": 50, "camera.cx": 39.5, "camera.cy": 29.5}
    with pytest.raises(InputError, match="calibrated at another size, near 80x60"):
        play(folder, stated)
    assert play(folder, stated | {"camera.width": 160})[1] and "far from the centre" in play.findings


def test_ten_bit_files_are_stretched_alike(play, folder):
    for index in range(3):
        write_image(folder / "rgb" / f"{index:06d}.png", np.full((120, 160), 400 * index, np.uint16))
    assert [frame.image.max() for frame in play(folder, {"camera.fx": 100})[1]] == [0, 100, 200]
