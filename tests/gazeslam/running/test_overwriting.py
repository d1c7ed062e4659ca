"""`--overwrite` removes what an earlier run wrote, and nothing else."""

import shutil
from pathlib import Path

import pytest

import gazeslam
from gazeslam.running.writing.ledger import LEDGER, written_files

STORED = Path(__file__).parents[2] / "stored"
EVERYTHING = {"record": True, "bag": True, "video": True, "sightings": True}


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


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
    assert files.keys() == {*written_files(earlier), *mine, LEDGER, "recording/recording-edited.toml"}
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


def test_a_run_of_release_0_2_0_is_replaced_whole(tmp_path, quick, files_in):
    folder = shutil.copytree(STORED / "0.2.0" / "run-with-everything", tmp_path / "run")
    assert written_files(folder).keys() == files_in(folder).keys()
    put(folder / "goals.csv")
    gazeslam.run("room", frames=1, settings=quick, out=folder, overwrite=True, **EVERYTHING)
    assert files_in(folder).keys() == {*written_files(folder), LEDGER, "goals.csv"}
    assert not (folder / "recording" / "rgb" / "000001.png").exists()


def test_a_users_recording_in_a_run_of_release_0_2_0_is_kept(tmp_path, quick):
    folder = shutil.copytree(STORED / "0.2.0" / "run", tmp_path / "run")
    shutil.copytree(STORED / "0.1.0" / "recording", folder / "recording")
    with pytest.raises(gazeslam.InputError, match="recording is not known"):
        gazeslam.run("room", frames=1, settings=quick, out=folder, overwrite=True, record=True)


def test_a_ledger_cannot_name_files_outside_its_folder(tmp_path, quick):
    put(tmp_path / "thesis.tex")
    put(tmp_path / "run" / LEDGER, '{"format_version": 1, "files": {"../thesis.tex": null, "up/*": null}}')
    (tmp_path / "run" / "up").symlink_to(tmp_path)
    assert not written_files(tmp_path / "run")
    gazeslam.run("room", frames=1, settings=quick, out=tmp_path / "run", overwrite=True)
    assert (tmp_path / "thesis.tex").exists()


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
