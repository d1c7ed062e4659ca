"""`--overwrite` removes what an earlier run wrote, and nothing else."""

import json
import shutil
from pathlib import Path

import pytest

import gazeslam
from gazeslam.base.ledger import LEDGER_FILE, Ledger, file_digest

STORED = Path(__file__).parents[2] / "stored"
EVERYTHING = {"record": True, "bag": True, "video": True, "sightings": True}


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def written_files(folder):
    return {path.relative_to(folder).as_posix() for path in Ledger(folder, "run").files()}


@pytest.fixture
def earlier(tmp_path, quick):
    return gazeslam.run("room", frames=3, settings=quick, out=tmp_path / "run", record=True).folder


@pytest.mark.parametrize(
    "name",
    ["recording/a.png", "recording/rgb/000000.png", "bag/a.db3", "video.mp4", "estimate.tum", "report.html"],
)
def test_a_users_file_in_the_way_is_refused_and_kept(name, tmp_path, quick, files_in):
    put(tmp_path / name)
    with pytest.raises(
        gazeslam.InputError, match=f"{name.split('/')[0]} is not known to be an earlier result"
    ):
        gazeslam.run("room", frames=1, settings=quick, out=tmp_path, overwrite=True, **EVERYTHING)
    assert files_in(tmp_path) == {name: b"mine"}


def test_all_of_the_old_run_goes_and_all_of_the_users_stays(earlier, quick, files_in):
    mine = ["notes.txt", "video.mp4", "goals.csv", "recording/notes.txt", "unfinished-run/estimate.tum"]
    for name in mine:
        put(earlier / name)
    put(earlier / "recording" / "recording.toml", "# calibrated by hand")
    with pytest.raises(gazeslam.InputError, match="--overwrite"):
        gazeslam.run("room", frames=1, settings=quick, out=earlier)
    gazeslam.run("room", frames=2, settings=quick, out=earlier, overwrite=True, record=True)
    files = files_in(earlier)
    assert files.keys() == {*written_files(earlier), *mine, LEDGER_FILE, "recording/recording-edited.toml"}
    assert {files[name] for name in mine} == {b"mine"}
    assert files["recording/recording-edited.toml"] == b"# calibrated by hand"
    assert len(list(earlier.glob("recording/rgb/*"))) == 2


def test_a_recording_stays_until_another_takes_its_place(earlier, quick):
    plugin = {"slam.estimator": quick["slam.estimator"]}
    assert (
        gazeslam.replay(earlier / "recording", settings=plugin, out=earlier, overwrite=True).folder == earlier
    )
    assert len(list(earlier.glob("recording/rgb/*"))) == 3
    gazeslam.run("room", frames=1, settings=quick, out=earlier, overwrite=True, record=True)
    assert len(list(earlier.glob("recording/rgb/*"))) == 1


def test_a_failed_attempt_goes_with_the_run_unless_it_is_the_input(earlier, quick):
    attempt = gazeslam.run("room", frames=1, settings=quick, out=earlier / "unfinished-run").folder
    gazeslam.run(attempt, frames=1, settings=quick, out=earlier, overwrite=True)
    assert (attempt / "scenario.toml").exists()
    gazeslam.run("room", frames=1, settings=quick, out=earlier, overwrite=True)
    assert not attempt.exists()


def test_a_run_of_release_0_3_0_is_replaced_but_for_what_was_edited(tmp_path, quick, files_in):
    folder = shutil.copytree(STORED / "0.3.0" / "run-with-everything", tmp_path / "run")
    put(folder / "goals.csv")
    put(folder / "loops.csv")
    gazeslam.run("room", frames=1, settings=quick, out=folder, overwrite=True, **EVERYTHING)
    assert files_in(folder).keys() == {*written_files(folder), LEDGER_FILE, "goals.csv", "loops-edited.csv"}
    assert not (folder / "recording" / "rgb" / "000001.png").exists()


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_run_without_digests_is_never_replaced(release, tmp_path, quick, files_in):
    folder = shutil.copytree(STORED / release / "run", tmp_path / "run")
    if release == "0.3.0":  # as that release left a run that was killed
        names = dict.fromkeys(path.name for path in folder.iterdir())
        put(folder / ".written.json", json.dumps({"format_version": 1, "files": names}))
    before = files_in(folder)
    with pytest.raises(gazeslam.InputError, match="is not known to be an earlier result"):
        gazeslam.run("room", frames=1, settings=quick, out=folder, overwrite=True)
    assert files_in(folder) == before


@pytest.fixture
def killed(tmp_path, quick):
    """A run folder with a recording and a bag, as a kill after 12 frames leaves it."""

    def copy(done, total):
        if done == 12:
            shutil.copytree(tmp_path / "whole", tmp_path / "killed")

    settings = quick | {"camera.width": 320, "camera.height": 240}
    gazeslam.run(
        "room", frames=12, settings=settings, out=tmp_path / "whole", record=True, bag=True, progress=copy
    )
    return tmp_path / "killed"


def test_a_killed_run_is_replaced_but_for_the_users_files_and_its_unfinished_bag(killed, quick, files_in):
    options = {"frames": 1, "settings": quick, "out": killed, "overwrite": True, "record": True, "bag": True}
    put(killed / "scenario.toml", "# edited")
    put(killed / "report.html")
    with pytest.raises(gazeslam.InputError, match=r"report\.html is not known"):
        gazeslam.run("room", **options)
    (killed / "report.html").rename(killed / "mine.html")
    gazeslam.run("room", **options)
    kept = {"mine.html", "scenario-edited.toml", "bag-kept/bag.mcap", "bag-kept/recording.toml"}
    assert files_in(killed).keys() == {*written_files(killed), LEDGER_FILE, *kept}
    assert (killed / "scenario-edited.toml").read_text() == "# edited"
    plugin = {"slam.estimator": quick["slam.estimator"]}
    assert gazeslam.replay(killed / "bag", settings=plugin).metrics["frames"] == 1
    assert gazeslam.replay(killed / "bag-kept", settings=plugin).metrics["frames"] > 1


def test_a_file_that_appears_while_the_run_goes_is_kept(tmp_path, quick):
    def add(done, total):
        put(tmp_path / "estimate.tum")

    gazeslam.run("room", frames=1, settings=quick, out=tmp_path, progress=add)
    assert (tmp_path / "estimate-kept.tum").read_text() == "mine"
    assert "mine" not in (tmp_path / "estimate.tum").read_text()


def test_what_another_command_wrote_into_the_folder_stays(earlier, quick):
    table = gazeslam.plot(earlier, earlier / "table.md")
    gazeslam.run("room", frames=1, settings=quick, out=earlier, overwrite=True)
    assert table.exists()


def test_another_commands_result_is_not_replaced(tmp_path, quick):
    scenario = gazeslam.new_scenario(tmp_path / "scenario.toml", like="office")
    with pytest.raises(gazeslam.InputError, match="already exists"):
        gazeslam.run("room", frames=1, settings=quick, out=tmp_path)
    with pytest.raises(gazeslam.InputError, match="not known to be an earlier result of this command"):
        gazeslam.run("room", frames=1, settings=quick, out=tmp_path, overwrite=True)
    assert "three furnished rooms" in scenario.read_text()


def test_a_copy_of_a_failed_attempt_stays(earlier, quick):
    attempt = gazeslam.run("room", frames=1, settings=quick, out=earlier / "unfinished-run").folder
    copy = shutil.copytree(attempt, earlier / "unfinished-run-for-the-paper")
    gazeslam.run("room", frames=1, settings=quick, out=earlier, overwrite=True)
    assert (copy / "metrics.json").exists() and not attempt.exists()


def test_a_ledger_cannot_name_files_outside_its_folder(tmp_path, quick):
    put(tmp_path / "estimate.tum")
    names = ["../estimate.tum", "recording/estimate.tum", str(tmp_path / "estimate.tum")]
    entries = (json.dumps([name, file_digest(tmp_path / "estimate.tum"), "run"]) for name in names)
    put(tmp_path / "run" / LEDGER_FILE, "\n".join([*entries, "damaged", "[1, 2]", ""]))
    (tmp_path / "run" / "recording").symlink_to(tmp_path)
    assert not written_files(tmp_path / "run")
    gazeslam.run("room", frames=1, settings=quick, out=tmp_path / "run", overwrite=True)
    assert (tmp_path / "estimate.tum").exists()


def test_two_runs_at_once_each_get_a_folder(tmp_path, monkeypatch, quick):
    monkeypatch.chdir(tmp_path)
    folders = []

    def start_others(done, total):
        with pytest.raises(gazeslam.InputError, match="another command is writing"):
            gazeslam.run("room", frames=1, settings=quick, out="runs/room-seed0", overwrite=True)
        folders.append(gazeslam.run("room", frames=1, settings=quick, out=True).folder.name)

    folders.append(
        gazeslam.run("room", frames=1, settings=quick, out=True, progress=start_others).folder.name
    )
    assert folders == ["room-seed0-2", "room-seed0"]
