import cv2
import numpy as np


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


def test_mirrored_images_fail_with_their_cause(recording):
    metrics = repaint(recording, np.fliplr, 130)
    assert metrics["trust"] == "failed" and "mirrored" in metrics["findings"][0]


def test_black_images_fail_with_their_cause(recording):
    metrics = repaint(recording, np.zeros_like, 50)
    assert metrics["trust"] == "failed" and "black" in metrics["findings"][0]
