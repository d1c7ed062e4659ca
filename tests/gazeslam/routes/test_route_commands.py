import csv
from pathlib import Path

import cv2
import numpy as np
import pytest

import gazeslam
from gazeslam.attention.images import read_image, write_image
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import write_tum

STEP_PX = 4


def mural(seed, width=900):
    """A long wall of coloured blocks."""
    random, wall = np.random.default_rng(seed), np.full((120, width, 3), 128, np.uint8)
    for _ in range(width // 4):
        corner = random.integers((0, 0), (width, 120))
        cv2.rectangle(
            wall, corner, corner + random.integers(4, 22, 2), random.integers(0, 256, 3).tolist(), -1
        )
    return wall


def film(folder, wall, steps, gain=1.0):
    for number, step in enumerate(steps):
        write_image(folder / f"{number}.png", (gain * wall[:, step * STEP_PX :][:, :160]).astype(np.uint8))
    odometry = folder.with_suffix(".tum")
    write_tum(odometry, Trajectory.from_planar(np.arange(len(steps)), np.outer(steps, [0.1, 0, 0])))
    return folder


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    return film(tmp_path_factory.mktemp("route") / "lesson", mural(0), range(120))


@pytest.fixture(scope="module")
def route(lesson):
    return gazeslam.learn_route(lesson, lesson.with_suffix(".npz"))["route"]


def steps_found(locations):
    return np.array([int(Path(row.learned_frame).stem) for row in locations.rows])


def test_learn_then_locate_writes_the_table_and_the_picture(cli, lesson, tmp_path):
    learned = cli("route", "learn", lesson, "--out", "wall.route", "--json").json
    assert learned["frames"] == 120 and 5 < learned["key_frames"] < 60
    steps = range(31, 110, 3)
    film(tmp_path / "later", mural(0), steps, gain=0.6)
    located = cli("route", "locate", "wall.route", "later", "--out", "found.csv", "--json").json
    assert located["frames_located"] >= len(steps) - 1
    header, *rows = csv.reader(Path("found.csv").read_text().splitlines())
    assert header == ["frame", "learned_frame", "confidence"]
    assert [row[0] for row in rows] == [f"{number}.png" for number in range(len(steps))]
    assert np.abs([int(Path(row[1]).stem) for row in rows] - np.array(steps)).max() <= 2
    assert read_image(located["belief"]).std() > 10
    again = cli("route", "locate", "wall.route", "later", "--out", "found.csv")
    assert again.status == 2 and "already exists" in again.err


def test_no_later_frame_changes_an_answer(route, tmp_path):
    whole = gazeslam.locate_on_route(route, film(tmp_path / "whole", mural(0), range(0, 60, 3)))
    start = gazeslam.locate_on_route(route, film(tmp_path / "start", mural(0), range(0, 30, 3)))
    assert whole.rows[:10] == start.rows


def test_it_follows_a_camera_that_halts_backs_and_hurries(route, tmp_path):
    steps = [*range(50, 60), *[60] * 5, *range(60, 30, -2), *range(30, 120, 9)]
    locations = gazeslam.locate_on_route(route, film(tmp_path / "later", mural(0), steps, gain=0.3))
    assert np.abs(steps_found(locations) - steps).max() <= 2


def test_a_stretch_with_no_landmark_is_learned_by_its_gist(tmp_path):
    wall = mural(0)
    wall[:, 200:600] = 120 + wall[:, 200:600] // 12
    route = gazeslam.learn_route(film(tmp_path / "first", wall, range(0, 150, 2)), tmp_path / "r.npz")[
        "route"
    ]
    assert not np.load(route)["sift"].any(axis=(1, 2)).all()
    steps = range(30, 130, 4)
    locations = gazeslam.locate_on_route(route, film(tmp_path / "later", wall, steps))
    assert np.abs(steps_found(locations) - np.divide(steps, 2)).max() <= 2


@pytest.mark.parametrize("with_odometry", [False, True])
def test_a_route_of_version_1_locates_by_its_landmarks(lesson, tmp_path, caplog, with_odometry):
    route = gazeslam.learn_route(lesson, tmp_path / "r.npz", odometry=lesson.with_suffix(".tum"))["route"]
    arrays = dict(np.load(route), version=1)
    portions, _ = arrays["frame_portions"], arrays.pop("frame_gists")
    arrays["travel_m"] = np.bincount(portions, arrays.pop("frame_travel_m")) / np.bincount(portions)
    np.savez(tmp_path / "old.npz", **arrays)
    steps = range(31, 110, 6)
    later = film(tmp_path / "later", mural(0), steps, gain=0.6)
    odometry = later.with_suffix(".tum") if with_odometry else None
    locations = gazeslam.locate_on_route(tmp_path / "old.npz", later, odometry=odometry)
    assert np.abs(steps_found(locations) - steps).max() <= 2
    assert np.median([row.confidence for row in locations.rows]) > 0.8
    assert "learn it again" in caplog.text


def test_another_place_is_off_the_route(route, tmp_path):
    locations = gazeslam.locate_on_route(route, film(tmp_path / "other", mural(1), range(0, 60, 3)))
    assert max(row.confidence for row in locations.rows) < 0.2
    assert locations.off_route[-5:].min() > 0.9


def test_odometry_carries_the_belief_along_a_blank_stretch(lesson, tmp_path):
    route = gazeslam.learn_route(lesson, tmp_path / "r.npz", odometry=lesson.with_suffix(".tum"))["route"]
    steps = range(0, 70, 2)
    later = film(tmp_path / "later", mural(0), steps)
    for number in range(15, len(steps)):
        write_image(later / f"{number}.png", np.zeros((120, 160), np.uint8))
    guided = gazeslam.locate_on_route(route, later, odometry=later.with_suffix(".tum"))
    assert abs(steps_found(guided)[-1] - steps[-1]) <= 8
    assert abs(steps_found(gazeslam.locate_on_route(route, later))[-1] - steps[-1]) > 20


def test_odometry_of_another_length_is_refused(cli, lesson, tmp_path):
    film(tmp_path / "short", mural(0), range(3))
    done = cli("route", "learn", lesson, "--odometry", "short.tum")
    assert done.status == 2 and "short.tum: has 3 poses" in done.err


def test_blank_frames_teach_nothing(cli, tmp_path):
    done = cli("route", "learn", film(tmp_path / "dark", mural(0), range(3), gain=0))
    assert done.status == 2 and "every frame is blank" in done.err
    assert not Path("route.npz").exists()


def rewritten(route, **changes):
    with np.load(route) as arrays:
        np.savez("bad.npz", **{**arrays, **changes})


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda route: Path("bad.npz").write_bytes(route.read_bytes()[:5000]), "truncated"),
        (lambda route: np.savez("bad.npz", weights=np.ones(3)), "not a gazeslam route"),
        (lambda route: rewritten(route, version=99), "version 99"),
        (lambda route: rewritten(route, version=1), "damaged"),
        (lambda route: rewritten(route, frame_gists=np.ones((2, 3), np.int8)), "damaged"),
        (lambda route: rewritten(route, sift=np.ones((2, 3))), "damaged"),
        (lambda route: rewritten(route, sift=np.array([print])), "damaged"),
        (lambda route: rewritten(route, attention_json="[1"), "damaged"),
    ],
)
def test_a_bad_route_file_is_refused_by_name(cli, route, lesson, damage, cause):
    damage(route)
    done = cli("route", "locate", "bad.npz", lesson)
    assert done.status == 2 and "bad.npz" in done.err and cause in done.err


def test_stray_files_are_passed_over_and_a_stray_picture_is_named(cli, tmp_path):
    folder = film(tmp_path / "pass", mural(0), range(3))
    (folder / "1.png").rename(folder / "1.PNG")
    for name in ("Thumbs.db", "._0.png", "notes.txt"):
        (folder / name).write_text("x")
    done = cli("route", "learn", folder, "--json")
    assert (done.json["frames"], done.err) == (3, "")
    write_image(folder / "plan.jpg", mural(1, width=300))
    assert "plan.jpg is 300x120 and the first frame 160x120" in cli("route", "learn", folder).err


def test_out_may_name_a_folder(cli, tmp_path):
    folder = film(tmp_path / "pass", mural(0), range(3))
    Path("results").mkdir()
    assert cli("route", "learn", folder, "--out", "results").status == 0
    assert cli("route", "locate", "results/route.npz", folder, "--out", "results").status == 0
    assert Path("results/locations.csv").exists()
