"""Bags in parts, compressed, with stale metadata, or cut short."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from gazeslam.base.errors import InputError

FRAMES = 40


@pytest.fixture
def drive(build):
    def make(ros):
        bag, random = build(ros).info(distortion=()).mount(), np.random.default_rng(0)
        for time_s in np.arange(FRAMES) / 10:
            bag.odometry(times_s=[time_s]).images(
                pixels=random.integers(0, 99, (48, 64, 3), "u1"), times_s=[time_s]
            )
        return bag

    return make


@pytest.mark.parametrize(
    ("ros", "storage", "compression"),
    [(1, None, None), (1, None, "LZ4"), (2, "SQLITE3", None), (2, "MCAP", None), (2, "MCAP", "STORAGE")],
)
@pytest.mark.parametrize("tail", [b"", bytes(5000)], ids=["cut", "zeros"])
def test_a_bag_cut_short_replays_as_far_as_it_goes(play, drive, tmp_path, ros, storage, compression, tail):
    path = drive(ros).save(tmp_path, storage, compression)
    whole = play(path)[1]
    file = path if ros == 1 else next(path.glob("drive*"))
    data = file.read_bytes()
    file.write_bytes(data[: len(data) * 3 // 4] + tail)
    if ros == 1:
        path = file.rename(tmp_path / "drive.bag.active")
    else:
        (path / "metadata.yaml").unlink()
    frames = play(path)[1]
    assert FRAMES * 0.6 < len(frames) < FRAMES and "cut short" in play.findings
    assert all((cut.image == frame.image).all() for cut, frame in zip(frames, whole, strict=False))


def test_a_file_with_nothing_whole_is_refused_by_name(play, build, tmp_path):
    (tmp_path / "drive.mcap").write_bytes(b"\x89MCAP0\r\n\x01")
    with pytest.raises(InputError, match=r"drive.mcap: cannot read this bag"):
        play(tmp_path)


def test_messages_still_in_a_databases_log_are_read(play, drive, tmp_path):
    file = next(drive(2).save(tmp_path).glob("*.db3"))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.executescript(
            "CREATE TABLE late AS SELECT * FROM messages WHERE id > 30; DELETE FROM messages WHERE id > 30;"
            "PRAGMA journal_mode = WAL; INSERT INTO messages SELECT * FROM late;"
        )
        shutil.copytree(file.parent, tmp_path / "after")
    assert len(play(tmp_path / "after")[1]) == FRAMES


@pytest.mark.parametrize(("storage", "compression"), [("MCAP", "MESSAGE"), ("SQLITE3", "FILE")])
def test_a_compressed_file_replays_without_its_folder(play, drive, tmp_path, storage, compression):
    file = next(drive(2).save(tmp_path, storage, compression).glob("drive*"))
    assert len(play(file.rename(tmp_path / file.name))[1]) == FRAMES and "damaged" not in play.findings


def test_the_file_goes_before_its_metadata(play, drive, tmp_path):
    metadata = drive(2).save(tmp_path, "MCAP") / "metadata.yaml"
    text, edit = metadata.read_text(), "offered_qos_profiles: '- {history: 1, depth: 3}'"
    assert "offered_qos_profiles: ''" in text
    metadata.write_text(text.replace("offered_qos_profiles: ''", edit))
    assert len(play(metadata.parent)[1]) == FRAMES


@pytest.mark.parametrize("names", [("a_9", "a_10"), ("a_2024-05-01-10-00-00_0", "a_2024-05-01-10-05-00_1")])
def test_parts_are_joined_unless_they_are_other_drives(play, drive, tmp_path, names):
    bag = drive(1)
    bag.save(tmp_path, name=names[0], rows=slice(30))
    second = bag.save(tmp_path, name=names[1], rows=slice(30, None))
    assert len(play(tmp_path)[1]) == FRAMES
    assert len(play(tmp_path / f"{names[0]}.bag")[1]) == 13 and "one of 2 parts" in play.findings
    second.unlink()
    bag.save(tmp_path, name=names[1], late_s=60)
    with pytest.raises(InputError, match="name the bag to replay"):
        play(tmp_path)
