import cv2
import numpy as np
import pytest

import gazeslam
from gazeslam.attention.images import write_image
from gazeslam.base.errors import InputError
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import write_tum

RED = np.full((120, 160, 3), (200, 0, 0), np.uint8)
CAMERA = "[camera]\nfx = 120\n"


def save_poses(path, times_s, offset=(0, 0, 0)):
    """A robot that moves along x at 1 m/s and turns through the seam at pi."""
    poses = np.column_stack([times_s - 10, 0 * times_s, 3 + (times_s - 10)]) + offset
    write_tum(path, Trajectory.from_planar(times_s, poses))


@pytest.fixture
def folder(tmp_path):
    for name in "abc":
        write_image(tmp_path / "rgb" / f"{name}.png", RED)
    (tmp_path / "rgb.txt").write_text("10.0 rgb/a.png\n10.1 rgb\\b.png\n10.5 rgb/c.png\n")
    (tmp_path / "recording.toml").write_text(CAMERA)
    save_poses(tmp_path / "odometry.tum", np.arange(9.97, 11, 0.07))
    return tmp_path


@pytest.fixture
def video(folder):
    (folder / "rgb.txt").unlink()
    writer = cv2.VideoWriter(str(folder / "drive.AVI"), cv2.VideoWriter_fourcc(*"MJPG"), 5, (160, 120))
    for _ in range(3):
        writer.write(np.ascontiguousarray(RED[..., ::-1]))
    writer.release()
    return folder


def test_odometry_and_head_are_interpolated_at_the_frames(play, folder):
    (folder / "head.csv").write_text("time,pan_deg,tilt_deg\n10,0,0\n11,90,-18\n")
    settings, frames, truth = play(folder)
    assert (settings.camera.width, settings.camera.height, truth) == (160, 120, [None] * 3)
    expected = [[0, 0, 3], [0.1, 0, 3.1], [0.5, 0, 3.5 - 2 * np.pi]]
    np.testing.assert_allclose([frame.odometry_pose for frame in frames], expected, atol=1e-9)
    assert frames[2].head == pytest.approx((np.pi / 4, -np.pi / 20))
    assert (frames[0].image == RED).all()


def test_frames_outside_the_odometry_are_left_out_and_counted(play, folder):
    _, frames, _ = play(folder, {"camera.time_offset_s": -0.1})
    assert [frame.time_s for frame in frames] == pytest.approx([10.0, 10.4])
    assert "before or after the odometry: 1" in play.findings


def test_a_truth_in_another_frame_is_moved_and_its_gaps_are_unknown(play, folder):
    save_poses(folder / "groundtruth.tum", np.array([10, 10.05, 10.1, 10.15, 10.9]), offset=(5, -2, 0))
    _, frames, truth = play(folder)
    np.testing.assert_allclose(truth[1], frames[1].odometry_pose, atol=1e-9)
    assert truth[2] is None


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [("radial-tangential", [-0.3, 0.1, 0.002, -0.003]), ("fisheye", [0.05, -0.01, 0, 0])],
)
def test_a_point_seen_through_a_lens_lands_on_its_pinhole_pixel(play, folder, model, coefficients):
    point, matrix = np.array([[[0.5, -0.35, 1.0]]]), np.array([[120, 0, 79.5], [0, 120, 59.5], [0, 0, 1]])
    project = cv2.fisheye.projectPoints if model == "fisheye" else cv2.projectPoints
    u, v = project(point, np.zeros(3), np.zeros(3), matrix, np.array(coefficients, float))[0].ravel()
    rows, columns = np.mgrid[:120, :160]
    write_image(
        folder / "rgb/a.png", (255 * np.exp(-((columns - u) ** 2 + (rows - v) ** 2) / 4)).astype(np.uint8)
    )
    settings, frames, _ = play(folder, {"camera.distortion": coefficients, "camera.distortion_model": model})
    weights = frames[0].image[..., 0] / frames[0].image[..., 0].sum()
    pinhole_uv = settings.camera.pinhole.project(point).ravel()
    rows, columns = np.indices(weights.shape)
    assert [(weights * columns).sum(), (weights * rows).sum()] == pytest.approx(pinhole_uv, abs=0.15)
    assert np.hypot(*(settings.camera.project(point).ravel() - (u, v))) > 3


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("rgb/b.png", None, r"rgb.txt, line 2: there is no image .*\(missing: 1 of 3\)"),
        ("rgb/c.png", "", "c.png: not an image"),
        ("rgb.txt", "", "rgb.txt: no rows of data"),
        ("rgb.txt", None, "not a recording"),
        ("rgb.txt", "10 rgb/a.png\n10 rgb/b.png\n", "line 2: this frame has the time of the one before"),
        ("rgb.txt", "12.2 rgb/a.png\n10.1 rgb/b.png\n", "line 2: time runs backwards"),
        ("rgb.txt", "0 rgb/a.png\n", "0.000 to 0.000 s but the odometry from 9.970 .* camera.time_offset_s"),
        ("odometry.tum", None, "there is no odometry.tum"),
        ("odometry.tum", "10 0 nan 0 0 0 0 1\n", "line 1: ty_m is 'nan'"),
        ("odometry.tum", "10 0 0 0 0 0 0 1\n1e6 0 0 0 0 0 0 1\n", "over the limit of 24 hours"),
        ("odometry.tum", "10 0 0 0 -0.5 0.5 -0.5 0.5\n", "not level"),
        ("odometry.tum", "10 0 0 0 0 0 0 1\n11 0 0 3 0 0 0 1\n", "not level"),
        ("recording.toml", None, "the focal length is missing"),
        ("recording.toml", CAMERA + "width = 320\n", "a.png: the image is 160x120, but .* say 320x120"),
        ("recording.toml", CAMERA + "width = 9000\n", "camera.width is 9000; .* 4096"),
        ("recording.toml", CAMERA + "cx = 320\n", "outside the 160x120 image"),
        ("recording.toml", CAMERA + "distortion = [0.1]\n", "distortion has 1 coefficients"),
        ("recording.toml", CAMERA + "mount_rpy_rad = [0, 15, 0]\n", "radians, not degrees"),
        ("recording.toml", "version = 2\n" + CAMERA, "up to version 1"),
    ],
)
def test_a_faulty_recording_is_refused_with_its_cause(play, folder, name, text, message):
    if text is None:
        (folder / name).unlink()
    else:
        (folder / name).write_text(text)
    with pytest.raises(InputError, match=message):
        play(folder)


def test_a_video_keeps_its_own_times_and_its_colours(play, video):
    _, frames, _ = play(video, {"camera.time_offset_s": 10})
    assert [frame.time_s for frame in frames] == pytest.approx([10, 10.2, 10.4])
    np.testing.assert_allclose(frames[0].image[60, 80], (200, 0, 0), atol=6)


def test_a_video_takes_its_times_from_a_file_of_the_same_length(play, video):
    (video / "times.txt").write_text("10\n10.1\n10.7\n")
    assert [frame.time_s for frame in play(video / "drive.AVI")[1]] == [10, 10.1, 10.7]
    for times, message in (
        ("10\n10.1\n", "more frames than the 2"),
        ("10\n10.1\n10.2\n10.3\n", "has 3 frames"),
    ):
        (video / "times.txt").write_text(times)
        with pytest.raises(InputError, match=message):
            play(video)


def test_a_video_without_frames_is_an_error(play, video):
    (video / "drive.AVI").write_bytes(b"")
    with pytest.raises(InputError, match="no frame of this video"):
        play(video)


def test_steps_that_begin_or_end_in_a_silence_of_the_odometry_are_bridged(play, folder):
    (folder / "rgb.txt").write_text("".join(f"{10 + n / 4} rgb/a.png\n" for n in range(9)))
    save_poses(folder / "odometry.tum", np.r_[10:10.41:0.02, 11.1:12.1:0.02])
    assert [frame.odometry_is_bridged for frame in play(folder)[1]] == [0, 0, 1, 1, 1, 1, 0, 0, 0]


@pytest.mark.parametrize("distortion", [[], [-0.2, 0.03, 0, 0]])
def test_a_mask_hides_what_it_covers_in_the_raw_picture(play, folder, distortion):
    mask = np.full((120, 160), 255, np.uint8)
    mask[90:, 20:70] = 0
    write_image(folder / "bumper.png", mask)
    write_image(folder / "rgb/a.png", mask)
    (folder / "recording.toml").write_text(f"{CAMERA}mask = 'bumper.png'\ndistortion = {distortion}")
    frame = play(folder)[1][0]
    assert frame.hidden[frame.image[..., 0] < 255].all() and 0.07 < frame.hidden.mean() < 0.25
    write_image(folder / "bumper.png", 255 - mask)
    with pytest.raises(InputError, match=r"hides 92% .* paint the robot black"):
        play(folder)


def test_speeds_whose_first_row_is_late_are_put_in_order(play, folder):
    (folder / "odometry.tum").unlink()
    (folder / "odometry.csv").write_text("time,speed,turn_rate\n10.1,2,0\n10,1,0\n10.3,2,0\n10.6,0,0\n")
    assert [frame.odometry_pose[0] for frame in play(folder)[1]] == pytest.approx([0, 0.1, 0.9])


def test_the_report_shows_what_was_read(folder):
    result = gazeslam.replay(folder, settings={"camera.mount_xyz_m": [0.1, 0, 0.45]}, out=folder / "run")
    section = (
        (result.folder / "report.html").read_text("utf-8").partition("What was read")[2].partition("<h2")[0]
    )
    assert "0.1, 0, 0.45 m" in section and "120, 120, 79.5, 59.5 px" in section and "image/jpeg" in section
