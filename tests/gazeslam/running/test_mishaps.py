"""A run that is killed, runs out of disk or has a faulty plug-in loses nothing, and says what happened."""

import errno
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import gazeslam
from gazeslam.base.ledger import LEDGER_FILE
from gazeslam.drawing.live import screens
from gazeslam.recordings.opening import open_recording
from gazeslam.results.folder import read_metrics, read_paths
from gazeslam.slam.base.sensors import Command

OPTIONS = ["record", "bag", "video", "sightings"]


def frames_in(recording):
    source = open_recording(recording)
    return len(list(iter(lambda: source.step(Command()), None)))


@pytest.fixture
def earlier(tmp_path, quick):
    """A folder with a recorded run and a user's file."""
    folder = gazeslam.run("room", frames=2, settings=quick, out=tmp_path / "run", record=True).folder
    (folder / "notes.txt").write_text("mine")
    return folder


@pytest.mark.parametrize("option", OPTIONS)
def test_a_kill_at_any_write_spares_earlier_results(option, earlier, tmp_path, quick, files_in, monkeypatch):
    """The folder is copied before each file is put in place, which is what a kill would leave."""
    before, left, replace = files_in(earlier), [], Path.replace

    def copy_and_replace(path, target):
        left.append(shutil.copytree(earlier, tmp_path / f"killed{len(left)}"))
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_and_replace)
        gazeslam.run("room", frames=3, settings=quick, out=earlier, overwrite=True, **{option: True})
    after, recorded = files_in(earlier), set()
    del after[LEDGER_FILE], before[LEDGER_FILE]
    for folder in left:
        files = files_in(folder)
        # The old files go only once each new one is whole, in its place or on its way there.
        is_new_whole = all(
            data in (files.get(name), files.get(f"unfinished-run/{name}")) for name, data in after.items()
        )
        assert before.items() <= files.items() or is_new_whole
        if (folder / "unfinished-run" / "recording" / "rgb.txt").exists() and before.items() <= files.items():
            recorded.add(frames_in(folder / "unfinished-run"))
    assert recorded == ({1, 2, 3} if option == "record" else set())
    for folder in left[2], left[-5]:
        gazeslam.run("room", frames=1, settings=quick, out=folder, overwrite=True, record=True)
        assert (read_metrics(folder)["frames"], (folder / "notes.txt").read_text()) == (1, "mine")


def test_a_run_killed_before_it_had_results_leaves_its_folder_free(tmp_path, quick):
    def copy(done, total):
        shutil.copytree(tmp_path / "run", tmp_path / "killed")

    gazeslam.run("room", frames=1, settings=quick, out=tmp_path / "run", progress=copy)
    assert (
        gazeslam.run("room", frames=1, settings=quick, out=tmp_path / "killed").folder == tmp_path / "killed"
    )


def test_what_a_killed_process_recorded_replays(tmp_path, example, quick):
    plugin = {"slam.estimator": example("my_estimator.py:DeadReckoning")}
    command = [sys.executable, "-m", "gazeslam", "run", "room", "--record", "--bag", "--out", tmp_path]
    with subprocess.Popen([*command, "--set", f"slam.estimator={plugin['slam.estimator']}"]) as process:
        while process.poll() is None and not (tmp_path / "recording" / "rgb" / "000012.png").exists():
            time.sleep(0.01)
        process.kill()
    assert gazeslam.replay(tmp_path, settings=plugin).metrics["frames"] >= 12
    assert gazeslam.replay(tmp_path / "bag", settings=plugin).metrics["frames"] >= 8
    assert gazeslam.run("room", frames=1, settings=quick, out=tmp_path, overwrite=True).folder == tmp_path


class SmallDisk:
    """A file that takes as much as there is room for under a folder, and then fails."""

    def __init__(self, file, folder, size_bytes):
        self.file, self.folder, self.size_bytes = file, folder, size_bytes

    def __getattr__(self, name):
        return getattr(self.file, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()

    def write(self, data):
        used = sum(Path(top, name).stat().st_size for top, _, names in os.walk(self.folder) for name in names)
        written = self.file.write(data[: max(self.size_bytes - used, 0)])
        self.file.flush()
        if written < len(data):
            raise OSError(errno.ENOSPC, "No space left on device")
        return written


@pytest.mark.parametrize(
    ("option", "room_kb"),
    [*((option, kb) for option in OPTIONS for kb in (0, 8, 60)), ("record", 2400), ("bag", 3600)],
)
def test_a_full_disk_keeps_what_fits(option, room_kb, earlier, quick, files_in, monkeypatch):
    before, open_file = files_in(earlier), Path.open
    size_bytes = sum(map(len, before.values())) + 1000 * room_kb

    def open_small(path, mode="r", *arguments, **options):
        file = open_file(path, mode, *arguments, **options)
        return file if "r" in mode else SmallDisk(file, earlier, size_bytes)

    settings = quick | {"camera.width": 320, "camera.height": 240}
    with (
        monkeypatch.context() as patch,
        pytest.raises(gazeslam.GazeslamError, match="No space left") as failure,
    ):
        patch.setattr(Path, "open", open_small)
        frames = 100 if room_kb > 100 else 2
        gazeslam.run("room", frames=frames, settings=settings, out=earlier, overwrite=True, **{option: True})
    assert before.items() <= files_in(earlier).items()
    stage = earlier / "unfinished-run"
    if room_kb >= 60:
        metrics = read_metrics(stage)
        assert len(read_paths(stage, metrics)) == metrics["frames"]
        assert (stage / "map.npz").exists()
    if room_kb > 100:
        assert metrics["status"] == "failed"
        assert str(failure.value).startswith(metrics["error"])
        assert f"/{option}" in metrics["error"]
        assert 1 <= frames_in(stage) <= metrics["frames"]


@pytest.mark.parametrize("frames", [2, 100])
def test_a_video_that_cannot_be_written_is_named_and_costs_no_other_file(frames, tmp_path, quick):
    (tmp_path / "run").mkdir()

    def fill_the_videos_disk(command, **options):
        return popen([*command[:-1], "-f", "mp4", "/dev/full"], **options)

    if not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    popen = subprocess.Popen
    screens._ffmpeg().get_ffmpeg_exe()  # which starts a process of its own, once
    with pytest.MonkeyPatch.context() as patch, pytest.raises(gazeslam.GazeslamError) as failure:
        patch.setattr(subprocess, "Popen", fill_the_videos_disk)
        gazeslam.run("room", frames=frames, settings=quick, out=tmp_path / "run", video=True)
    assert str(failure.value).count("video.mp4") == 1
    assert "No space left" in str(failure.value)
    assert {"map.npz", "estimate.tum", "report.html"} <= {path.name for path in (tmp_path / "run").iterdir()}


@pytest.mark.parametrize(("place", "status"), [("module", 2), ("__init__", 1), ("step", 1)])
def test_a_plugin_that_exits_fails_the_run(place, status, cli, quick):
    Path("quits.py").write_text(
        f"import sys\ndef reach(place):\n    if place == {place!r}: sys.exit(0)\nreach('module')\n"
        "import gazeslam, numpy\nclass Quits:\n    def __init__(self): reach('__init__')\n"
        "    def step(self, frame):\n        if frame.time_s > 0.25: reach('step')\n"
        "        return gazeslam.Estimate(frame.odometry_pose, numpy.eye(3))\n"
    )
    done = cli("run", "room", "--set", "slam.estimator=quits.py:Quits", "--out", "run")
    assert done.status == status
    assert "exit" in done.err.lower()
    if place == "step":
        assert json.loads(Path("run/metrics.json").read_text())["frames"] == 3
    else:
        assert not Path("run").exists()


@pytest.mark.parametrize(
    "covariance", [-np.eye(3), np.eye(3) + 2 * np.eye(3)[::-1], np.triu(np.ones((3, 3)))]
)
def test_a_covariance_that_is_none_is_refused(covariance, quick):
    class Impossible:
        def step(self, frame):
            return gazeslam.Estimate(frame.odometry_pose, covariance)

    with pytest.raises(gazeslam.GazeslamError, match="frame 0: an estimate's covariance must be"):
        gazeslam.run("room", frames=1, settings=quick | {"slam.estimator": Impossible})


def test_a_tracker_may_give_nan_only_for_what_it_did_not_find():
    class Blank:
        def __init__(self, score):
            self.score = score

        def find(self, view, searches):
            found = gazeslam.Findings.empty(len(searches.pixels_uv))
            found.scores[:], found.pixels_uv[:] = self.score, np.nan
            return found

    assert gazeslam.run("room", frames=4, settings={"slam.tracker": Blank(0)}).metrics["matches"] == 0
    with pytest.raises(gazeslam.GazeslamError, match=r"frame \d: the tracker's pixels_uv hold NaN"):
        gazeslam.run("room", frames=4, settings={"slam.tracker": Blank(1)})


def test_a_closed_pipe_gives_no_traceback():
    truth = Path(__file__).parents[2] / "stored" / "0.2.0" / "run" / "groundtruth.tum"
    reader, writer = os.pipe()
    os.close(reader)
    for arguments in (["score", truth, truth], ["--version"]):
        done = subprocess.run(
            [sys.executable, "-m", "gazeslam", *arguments], stdout=writer, stderr=subprocess.PIPE
        )
        assert (done.returncode, done.stderr) == (1, b"")
    os.close(writer)
