import cv2
import numpy as np
import pytest

import gazeslam
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.health.journal import Journal
from gazeslam.slam.health.optics.check import OpticsCheck


def assert_ridden_out(metrics, words):
    assert metrics["trust"] == "good" and words in " ".join(metrics["findings"])
    assert metrics["ate_max_m"] < 0.15 and metrics["nees_per_dof"] < 3


def test_a_jump_of_the_odometry_is_not_motion(recording):
    recording.odometry[50:, 1:3] -= recording.odometry[50, 1:3]
    assert_ridden_out(recording.replay(frames=90), "The odometry jumped at 5.")


def test_the_images_carry_the_pose_round_a_corner_while_the_odometry_is_silent(recording):
    recording.odometry = np.delete(recording.odometry, np.s_[21:60], axis=0)
    assert_ridden_out(recording.replay(frames=140), "The odometry was silent at 2.1 s")


def test_a_frozen_image_is_left_out_and_counted(recording):
    for row in recording.images[31:45]:
        row[1] = recording.images[30][1]
    assert_ridden_out(recording.replay(frames=90), "14 frames were left out")


def repaint(recording, change, frames):
    for _, file in recording.images[:frames]:
        cv2.imwrite(str(recording.folder / file), change(cv2.imread(str(recording.folder / file))))
    return recording.replay(frames=frames)


@pytest.mark.parametrize(("axes", "words"), [(1, "mirrored"), ((0, 1), "upside down")])
def test_flipped_images_fail_with_their_cause(recording, axes, words):
    metrics = repaint(recording, lambda image: np.flip(image, axes), 45)
    assert metrics["trust"] == "failed" and words in metrics["findings"][0]


def test_black_images_fail_with_their_cause(recording):
    metrics = repaint(recording, np.zeros_like, 50)
    assert metrics["trust"] == "failed" and "black" in metrics["findings"][0]


def test_a_spike_of_the_odometry_is_left_out_and_is_no_knock(recording):
    recording.odometry[15, 1] += 0.4
    assert recording.replay(frames=30)["findings"] == [
        "Readings of the odometry left out as spikes: 1 of 250."
    ]


def test_a_spike_that_reaches_the_estimator_is_not_motion_either_way(recording, monkeypatch):
    monkeypatch.setattr("gazeslam.recordings.recording.without_spikes", lambda poses: poses)
    recording.odometry[15, 1] += 0.6
    metrics = recording.replay(frames=30, time_offset_sigma_s=0)
    assert_ridden_out(metrics, "The odometry jumped at 1.5 s")
    assert len(metrics["findings"]) == 1


def test_a_rear_camera_stated_as_facing_forward_is_named(recording):
    metrics = recording.replay(frames=35, mount_rpy_rad=[0, 0, np.pi])
    assert metrics["trust"] == "failed" and "faces the opposite way" in metrics["findings"][0]


@pytest.mark.parametrize("pitch_rad", [-1.5708, 1.5708])
def test_a_camera_may_face_straight_up_or_down(pitch_rad):
    settings = {"gaze.policy": "fixed", "camera.mount_rpy_rad": [0, pitch_rad, 0]}
    assert gazeslam.run("room", 1001, settings=settings, frames=90).metrics["trust"] == "good"


def with_dots(image):
    dots = np.random.default_rng(3).random(image.shape[:2]) < 0.006
    return cv2.add(
        image, cv2.GaussianBlur(250.0 * dots, (0, 0), 0.9)[..., None].repeat(3, 2), dtype=cv2.CV_8U
    )


def with_overlay(image):
    for row in 20, 45, 225:
        cv2.putText(image, "ROVER 7  12:04:55  REC", (10, row), cv2.FONT_HERSHEY_PLAIN, 1.3, (255, 255, 255))
    return image


@pytest.mark.parametrize("change", [with_dots, with_overlay])
def test_what_stays_put_in_the_picture_misleads_nothing(recording, change):
    metrics = repaint(recording, change, 60)
    assert_ridden_out(metrics, "A pattern stays put")
    assert len(metrics["findings"]) == 1 and metrics["heading_rmse_rad"] < 0.02


def test_a_texture_that_repeats_with_each_move_is_no_fixed_pattern():
    camera, random = Camera(fx=2000), np.random.default_rng(0)
    wall = cv2.GaussianBlur(random.integers(0, 255, (240, 1200), np.uint8), (0, 0), 1.5)
    wall[80:160] = np.tile(wall[80:160, :80], 15)
    check = OpticsCheck(camera, Journal())
    for number in range(8):
        grey = wall[:, 80 * number : 80 * number + 320].copy()
        frame = gazeslam.Frame(number / 10, np.array([0.0, 0.0, -0.04 * number]), grey)
        assert check.clean(frame, grey)[0] is frame


@pytest.mark.parametrize("is_stuck", [False, True])
def test_clean_pictures_pass_untouched_even_while_the_wheels_spin_on_the_spot(recording, is_stuck):
    check, random = OpticsCheck(Camera(mount_rpy_rad=(0, 0.15, 0)), Journal()), np.random.default_rng(0)
    for number, (_, x_m, y_m, *_, sine, cosine) in enumerate(recording.odometry[:60]):
        grey = cv2.imread(str(recording.folder / recording.images[0 if is_stuck else number][1]), 0)
        grey = cv2.add(grey, random.integers(0, 5, grey.shape, np.uint8))
        frame = gazeslam.Frame(number / 10, np.array([x_m, y_m, 2 * np.arctan2(sine, cosine)]), grey)
        assert check.clean(frame, grey)[0] is frame
    assert not check.findings()


def test_a_room_is_no_fixed_pattern_when_the_wheels_spin_and_someone_walks_by(recording):
    check, stuck_from = OpticsCheck(Camera(mount_rpy_rad=(0, 0.15, 0)), Journal()), 20
    for number, (_, x_m, y_m, *_, sine, cosine) in enumerate(recording.odometry[:50]):
        grey = cv2.imread(str(recording.folder / recording.images[min(number, stuck_from)][1]), 0)
        if number > stuck_from:
            grey[30:200, 5 * number - 100 : 5 * number - 55] = 40
        frame = gazeslam.Frame(number / 10, np.array([x_m, y_m, 2 * np.arctan2(sine, cosine)]), grey)
        assert check.clean(frame, grey)[0] is frame
