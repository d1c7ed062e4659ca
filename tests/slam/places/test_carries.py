import numpy as np
import pytest

import gazeslam

CARRY = {"kind": "carry", "at_s": 8, "to": [3.9, 1.9, 0.2], "duration_s": 1, "resume_m": 0.4}


@pytest.mark.parametrize(("cover", "wheels_spin"), [("none", False), ("grey", True), ("lit", True)])
def test_a_carried_robot_is_lost_at_once_and_found_within_two_seconds(cover, wheels_spin):
    event = CARRY | {"cover": cover, "wheels_spin": wheels_spin}
    result = gazeslam.run("room", 1004, settings={"events": [event]}, frames=120)
    assert result.metrics["confidently_wrong_s"] == 0
    assert result.paths.lost[80] or cover == "none"  # with its lens open it may know the place at once
    assert not result.paths.lost[110:].any() and result.metrics["final_error_m"] < 0.1
    assert "recognised a place" in " ".join(result.metrics["findings"])


def test_what_was_mapped_while_lost_is_joined_on_in_the_smoothed_path_too():
    """It is put down on the far side of the room, and drives on to the start."""
    event = {"kind": "carry", "at_s": 4, "to": [3.5, 4.2, 3.14], "duration_s": 1}
    settings = {"events": [event], "gaze.policy": "fixed", "slam.smooth": True}
    result = gazeslam.run("room", 1004, settings=settings, frames=190)
    paths = result.paths
    assert paths.lost[52:70].all() and not paths.lost[-1]
    assert np.abs(paths.errors_of(paths.smoothed)[52:]).max() < 0.15
    key_frames_m = result.saved_map.key_frame_world_from_camera[:, :2, 3]
    assert np.hypot(*(key_frames_m - event["to"][:2]).T).min() < 0.2


def test_a_robot_that_ends_lost_saves_only_what_it_mapped_before():
    """Its wheels spin, so it is lost although a carry is less likely than mere darkness."""
    event = {"kind": "carry", "at_s": 2, "to": [3.5, 4.2, 3.14], "duration_s": 1.5, "wheels_spin": True}
    result = gazeslam.run("room", 1004, settings={"events": [event], "gaze.policy": "fixed"}, frames=55)
    assert result.paths.lost[-1]
    key_frames_m = result.saved_map.key_frame_world_from_camera[:, :2, 3]
    assert key_frames_m[:, 0].max() < result.paths.truth[19, 0] + 0.1


def test_a_knock_in_the_dark_on_new_ground_is_covered_by_the_covariance():
    events = [
        {"kind": "blind", "at_s": 2, "duration_s": 3},
        {"kind": "bump", "at_s": 3, "shift": [0, 0.2, -0.3]},
    ]
    metrics = gazeslam.run("room", 1005, settings={"events": events}, frames=130).metrics
    assert metrics["final_error_m"] > 0.4 and metrics["confidently_wrong_s"] == 0
    assert metrics["trust"] == "doubtful"


def test_furniture_that_was_pushed_along_does_not_take_the_robot_with_it():
    def room(shelf_y_m):
        furniture = [
            {"kind": "bookcase", "at": [6.94, shelf_y_m], "yaw_rad": 3.1416},
            {"kind": "lockers", "at": [5.0, 0.06], "yaw_rad": 1.5708},
            {"kind": "noticeboard", "at": [5.0, 5.94], "yaw_rad": -1.5708},
        ]
        return {"world.seed": 7, "world.furnishing": 0.3, "world.furniture": furniture}

    saved_map = gazeslam.run("room", 1006, settings=room(2.0), frames=130).saved_map
    metrics = gazeslam.run("room", 1007, settings=room(2.8), frames=130, saved_map=saved_map).metrics
    assert metrics["confidently_wrong_s"] == 0 and metrics["final_error_m"] < 0.1
