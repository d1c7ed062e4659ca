import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import gazeslam

MARKING = (
    "open('ran', 'w').close()\nprint('chatter')\nclass Left:\n    def choose(self, view): return 0.5, 0\n"
)


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("attention.model", "my_saliency.py:LocalContrast"),
        ("slam.tracker", "my_tracker.py:Correlation"),
        ("gaze.policy", "my_gaze.py:LookAtOldest"),
        ("slam.estimator", "my_estimator.py:DeadReckoning"),
    ],
)
def test_each_example_changes_the_estimate_and_keeps_it_sane(room_run, example, key, name):
    result = gazeslam.run("room", 1, frames=50, settings={key: example(name)})
    assert not np.allclose(result.paths.estimate, room_run.paths.estimate[:50], atol=1e-6)
    assert result.metrics["ate_rmse_m"] < 0.1
    assert result.metrics["matches"] > 100 or key == "slam.estimator"


def test_the_example_loop_closer_closes_fewer_loops(room_run, example):
    frames = int(room_run.sightings.frames[room_run.sightings.closes_loop][:25].max()) + 1
    result = gazeslam.run(
        "room", 1, frames=frames, settings={"slam.loop_closer": example("my_loop_closer.py:Cautious")}
    )
    assert (
        0
        < result.metrics["loop_closures"]
        < room_run.sightings.closes_loop[room_run.sightings.frames < frames].sum()
    )


def test_the_example_back_end_finds_the_landmarks(room_run, example, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", str(room_run.folder)])
    errors_m = runpy.run_path(example("my_back_end.py"))["errors_m"]
    assert len(errors_m) > 20 and np.median(errors_m) < 0.1


def test_a_scenario_file_never_runs_its_plugin(cli):
    Path("left.py").write_text(MARKING)
    first = cli("run", "room", "--frames", 9, "--set", "gaze.policy=left.py:Left", "--out", "a", "--json")
    Path("ran").unlink()
    Path("typed.toml").write_text('[gaze]\npolicy = "left.py:Left"')
    for arguments in (["a/scenario.toml"], ["room", "--settings", "typed.toml"]):
        refusal = cli("run", *arguments)
        assert refusal.status == 2 and "--set gaze.policy=left.py:Left" in refusal.err
    assert cli("sweep", "a/scenario.toml").status == 2
    assert not Path("ran").exists()
    again = gazeslam.run("a/scenario.toml", frames=9, settings={"gaze.policy": "left.py:Left"})
    assert again.metrics["ate_rmse_m"] == first.json["ate_rmse_m"]
    assert gazeslam.run("a/scenario.toml", frames=1, settings={"gaze.policy": "fixed"}).settings.plugins == {}


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("", "absent.py:P", "absent.py: No such file"),
        ("", "absent_module:P", "No module named"),
        ("", "p.py", "file.py:Name"),
        ("class Policy: pass", "p.py:Polcy", "did you mean 'Policy'"),
        ("class P: pass", "p.py:P", "no method choose"),
        ("class P:\n  def __init__(self, world): pass", "p.py:P", "it can ask for: camera"),
        ("def", "p.py:P", "SyntaxError"),
        ("class P:\n  def choose(self, view): return None", "p.py:P", "frame 0: the gaze policy chose None"),
    ],
)
def test_a_faulty_plugin_is_explained(tmp_path, monkeypatch, source, spec, message):
    monkeypatch.chdir(tmp_path)
    Path("p.py").write_text(source)
    with pytest.raises(gazeslam.GazeslamError, match=message):
        gazeslam.run("room", frames=2, settings={"gaze.policy": spec})


def test_a_class_gets_what_it_asks_for():
    given = []

    class Asking:
        def __init__(self, camera, seed, own=3):
            given.extend([camera.width, seed, own])

        def choose(self, view):
            return gazeslam.HeadAngles()

    gazeslam.run("room", 8, frames=1, settings={"gaze.policy": Asking})
    assert given == [320, 8, 3]


def test_a_part_that_would_go_unused_is_refused(room_run, example):
    tracker = {"slam.tracker": example("my_tracker.py:Correlation")}
    with pytest.raises(gazeslam.InputError, match=r"slam\.tracker would go unused"):
        gazeslam.run("room", settings=tracker | {"slam.sightings": "ideal"})
    estimator = {"slam.estimator": example("my_estimator.py:DeadReckoning")}
    with pytest.raises(gazeslam.InputError, match="saved map would go unused"):
        gazeslam.run("room", settings=estimator, saved_map=room_run.saved_map)
