import subprocess
import sys
from pathlib import Path

import pytest

import gazeslam


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "gazeslam", "--help"]
    done = subprocess.run(
        command, capture_output=True, text=True, check=True, cwd=Path(gazeslam.__file__).parents[1]
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and "sweep" in done.stdout
    assert not imported & {"numpy", "numba", "cv2", "pydantic", "matplotlib", "pybullet"}


def test_every_public_name_loads():
    for name in gazeslam.__all__:
        assert callable(getattr(gazeslam, name)) or name.isupper(), name


def test_a_new_scenario_runs_and_json_is_all_that_is_printed(cli):
    assert cli("new", "mine").status == 0
    assert cli("new", "mine.toml").status == 2
    done = cli("run", "mine.toml", "--seed", 4, "--frames", 5, "--json")
    assert (done.status, done.json["frames"], done.json["seed"]) == (0, 5, 4)
    assert Path(done.json["folder"]) == Path("runs/mine-seed4")


def test_a_run_that_asks_for_gl_is_drawn_by_the_fast_renderer(cli):
    done = cli("run", "room", "--frames", 2, "--set", "camera.renderer=gl", "--json")
    assert (done.status, done.json["renderer"]) == (0, "fast")


def test_a_missed_budget_exits_with_1(cli):
    done = cli("run", "room", "--frames", 20, "--set", "budget.ate_rmse_m=1e-9")
    assert done.status == 1
    assert "ate_rmse_m is" in done.err and "ate_rmse_m" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "ofice"], "did you mean 'office'"),
        (["run", "room", "--set", "gaze.polcy=fixed"], "did you mean 'policy'"),
        (["run", "room", "--set", "budget.ate_rms_m=1"], "did you mean 'ate_rmse_m'"),
        (["run", "room", "--seed", "-1"], "seed"),
        (["run", "room", "--frames", "0"], "--frames"),
        (["run", "room", "--map", "absent.npz"], "absent.npz"),
        (["sweep", "room", "--seeds", "3-1"], "rising range"),
        (["sweep", "room", "--vary", "gaze.policy"], "KEY=A,B"),
        (["sweep", "room", "--metric", "ate_rms_m"], "did you mean 'ate_rmse_m'"),
        (["replay", "absent"], "absent"),
        (["plot", "."], "not a run folder"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_nothing(cli, arguments, message):
    done = cli(*arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert not list(Path().rglob("*.*"))


def test_list_names_what_the_keys_take(cli):
    choices = cli("list", "--json").json
    assert "office" in choices["scenarios"] and "active" in choices["gaze.policy"]
    assert "four-cue" in cli("list").out


def test_plot_draws_one_run_or_several_in_any_format(cli, room_run):
    assert cli("plot", room_run.folder, "--out", "one.svg").status == 0
    assert "<b>=1+1 $x$".replace("<", "&lt;").replace(">", "&gt;") in Path("one.svg").read_text()
    assert cli("plot", room_run.folder, room_run.folder, "--out", "two.pdf").status == 0
    assert Path("two.pdf").read_bytes().startswith(b"%PDF")
    assert cli("plot", room_run.folder, "--out", "two.pdf").status == 2
    assert cli("plot", room_run.folder, "--out", "two.doc").status == 2
