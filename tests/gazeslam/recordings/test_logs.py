"""Bearing logs: the CSV form, MR.CLAM, and the examples of docs/real-data.md."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import gazeslam
from gazeslam.base.errors import InputError

PAGE = Path(__file__).parents[3] / "docs" / "real-data.md"
SPEEDS = "time,speed,turn_rate\n"


def example(language, word):
    blocks = re.findall(rf"```{language}\n(.*?)```", PAGE.read_text("utf-8"), re.S)
    return next(block for block in blocks if word in block)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "odometry.csv").write_text(SPEEDS + "100,1,0\n101,1,1.5707963267948966\n102,0,0\n")
    (tmp_path / "bearings.csv").write_text(
        "time,landmark,range,bearing_deg\n100.33,7,2,350\n100.331,door,3,20\n101.5,7.0,2,30\n101.5,door,3,40\n"
    )
    return tmp_path


def test_bearings_are_cut_into_frames_at_about_10_hz(play, log):
    _, frames, _ = play(log / "bearings.csv")
    first, second = (frame for frame in frames if frame.bearings)
    assert len(frames) == 21 and (first.time_s, second.time_s) == (100.33, 101.5)
    assert [bearing.azimuth_rad for bearing in first.bearings] == pytest.approx(np.radians([-10, 20]))
    assert [b.landmark_id for b in first.bearings] == [b.landmark_id for b in second.bearings]
    assert first.bearings[0].landmark_id == 7 and first.bearings[0].elevation_rad is None


def test_speeds_hold_until_the_next_row_and_start_at_the_true_pose(play, log):
    (log / "groundtruth.csv").write_text("time,x,y,yaw\n99,5,6,0\n101,5,8,0\n")
    _, frames, _ = play(log)
    assert frames[0].odometry_pose.tolist() == [5, 7, 0]
    assert frames[-1].odometry_pose == pytest.approx([6 + 2 / np.pi, 7 + 2 / np.pi, np.pi / 2])


@pytest.mark.parametrize(
    ("rates", "response", "travel_m", "turn_rad"),
    [
        ("1,0", {"lag_s": 0.25, "speed_gain": 2}, 1.5, 0),
        ("0.9,0", {"speed_offset_m_per_s": -0.1, "turn_offset_rad_per_s": 0.1, "widest_turn_m": 2}, 1, 0),
        ("0.1,0.002", {"turn_offset_rad_per_s": 0.005, "widest_turn_m": 2}, 0.1, -0.05),
        ("0.01,0.05", {"pivot_radius_m": 0.1, "turn_gain": 0.9}, 0.0075, 0.045),
    ],
)
def test_a_drive_responds_as_its_settings_say(play, log, rates, response, travel_m, turn_rad):
    (log / "odometry.csv").write_text(f"{SPEEDS}100,{rates}\n102,0,0\n")
    _, frames, _ = play(log, {f"speeds.{key}": value for key, value in response.items()})
    pose = next(frame.odometry_pose for frame in frames if frame.time_s == 101)
    assert (np.hypot(*pose[:2]), pose[2]) == pytest.approx((travel_m, turn_rad), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("bearings.csv", "time,id,bearing\n100,1,2\n100,2,25\n", "line 3: .* name the column azimuth_deg"),
        ("bearings.csv", "100,1,2.5,0.3\n", "add a header"),
        ("bearings.csv", "time,id,bearing,sigma\n100,1,2,0\n", "line 2: sigma_rad must be more than 0"),
        ("bearings.csv", "time,id,bearing\n100,,2\n", "line 2: landmark is empty"),
        ("bearings.csv", "time,id,bearing\n5,1,2\n", "5.000 to 5.000 s but the odometry from 100.000"),
        ("odometry.csv", SPEEDS + "100,1,45\n", "line 2: .* turn_rate_deg_per_s"),
        ("odometry.csv", "100,1,0.1\n", "add a header"),
    ],
)
def test_a_faulty_log_is_refused_with_its_cause(play, log, name, text, message):
    (log / name).write_text(text)
    with pytest.raises(InputError, match=message):
        play(log)


def test_an_estimate_owes_nothing_to_later_rows(shared_data, tmp_path):
    source = shared_data("mrclam")
    for name in ("Barcodes.dat", "Robot2_Groundtruth.dat"):
        shutil.copy(source / name, tmp_path)
    end_s = np.loadtxt(source / "Robot2_Odometry.dat")[0, 0] + 95
    for name in ("Robot2_Odometry.dat", "Robot2_Measurement.dat"):
        lines = (source / name).read_text().splitlines(keepends=True)
        (tmp_path / name).write_text("".join(x for x in lines if x[0] == "#" or float(x.split()[0]) < end_s))
    cut, whole = (gazeslam.replay(folder, robot=2, frames=930).paths for folder in (tmp_path, source))
    assert (cut.estimate == whole.estimate).all()


def test_mrclam_asks_which_robot(cli, shared_data):
    done = cli("replay", shared_data("mrclam"))
    assert done.status == 2 and "--robot; there are 1, 2, 3" in done.err


def test_mrclam_is_within_its_budget(shared_data):
    runs = [gazeslam.replay(shared_data("mrclam"), robot=robot) for robot in (1, 2, 3)]
    assert np.mean([run.metrics["ate_rmse_m"] for run in runs]) <= 0.25
    assert all(run.metrics["nees_per_dof"] <= 2 and run.metrics["landmarks"] == 15 for run in runs)
    assert runs[0].paths.times_s[0] == 1248444187.156


def test_lost_in_the_woods_is_within_its_budget(shared_data, tmp_path, monkeypatch):
    shutil.copy(shared_data("lost-in-the-woods") / "dataset2.mat", tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(example("python", "dataset2.mat"), {})
    metrics = gazeslam.replay("woods", frames=5000).metrics  # the first eight minutes are the hardest
    assert metrics["ate_rmse_m"] <= 0.055 and metrics["nees_per_dof"] <= 2


def test_the_example_settings_are_valid(play, log):
    (log / "recording.toml").write_text(example("toml", "distortion"))
    assert play(log)[0].camera.distortion
