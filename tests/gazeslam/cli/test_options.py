"""No option is dropped in silence, and Ctrl-C says where it stopped."""

import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
import typer

import gazeslam
from gazeslam.cli.app import build_app
from gazeslam.overrides import as_overrides, gather_settings

MINE = "[camera]\nwidth = 64\nheight = 48\nvignetting = 0.1\nmount_xyz_m = [0, 0, 0.4]\n[budget]\n"


def options_of(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from options_of(command, (*path, name))
        else:
            yield from (((*path, name), each) for each in command.params if each.opts[0].startswith("--"))


def test_every_option_takes_all_its_values_or_refuses_a_second(cli):
    single = [
        (command, option.opts[0], option.nargs)
        for command, option in options_of(typer.main.get_command(build_app()))
        if not (option.multiple or option.is_flag)
    ]
    assert len(single) > 40
    for command, name, count in [
        *single,
        (("score", "a", "b"), "--align", 1),
        (("score", "a", "b"), "--times", 1),
    ]:
        done = cli(*command, name, *["1"] * count, name, *["2"] * count)
        assert (done.status, done.err) == (
            2,
            f"error: {name} is given more than once, and it takes one value\n",
        )


@pytest.mark.parametrize("order", [("mine.toml", "realistic"), ("realistic", "mine.toml")])
def test_sets_of_settings_apply_in_order(order, cli, quick):
    Path("mine.toml").write_text(MINE)
    sets = [word for name in order for word in ("--settings", name)]
    assert cli("run", "room", "--frames", 1, "--set", "camera.height=50", *sets, "--out", "run").status == 0
    used = tomllib.loads(Path("run/scenario.toml").read_text())
    realistic = gazeslam.load_scenario("room", gazeslam.read_settings("realistic")).camera
    camera = used["camera"]
    assert (camera["mount_xyz_m"][2], camera["height"], used["budget"]) == (0.4, 50, {})
    assert camera["rolling_shutter_s"] == realistic.rolling_shutter_s > 0
    assert camera["vignetting"] == (0.1 if order[1] == "mine.toml" else realistic.vignetting)


def test_a_key_that_is_set_again_comes_after_its_whole_table():
    typed = ["budget.ate_rmse_m=1", "budget={}", "budget.ate_rmse_m=2"]
    budget = gazeslam.load_scenario("room", as_overrides(gather_settings(None, typed))).budget
    assert {name: limits.max for name, limits in budget.items()} == {"ate_rmse_m": 2}


def test_a_later_table_replaces_a_plugin_and_options(tmp_path):
    (tmp_path / "plain.toml").write_text("[gaze.options]\n[camera]\n")
    first = {"gaze.policy": "mine.py:Mine", "gaze.options.pan_rad": 1, "camera.width": 64}
    assert as_overrides([first, tmp_path / "plain.toml"]).keys() == {
        "gaze.policy",
        "camera.width",
        "gaze.options",
    }
    assert as_overrides([first, {"gaze": {"policy": "fixed"}}]).keys() == {"camera.width", "gaze"}


def test_a_sweep_varies_one_item_of_a_list(cli, blank_sweep_reports):
    options = ["--seeds", 0, "--frames", 1, "--jobs", 0, "--set", "world.furnishing=0", "--json"]
    done = cli("sweep", "room", "--vary", "camera.mount_xyz_m.2=0.1,0.25", *options)
    used = [gazeslam.load_scenario(Path("sweeps/room/runs", row["run"])) for row in done.json["runs"]]
    assert [scenario.camera.mount_xyz_m[2] for scenario in used] == [0.1, 0.25]
    assert "| mount z (m) 0.25 |" in Path("sweeps/room/summary.md").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tune photographs --seeds 0-9", "--seeds are those of a --scenario"),
        ("tune --scenario room --first a", "--first and --last choose images"),
        ("sweep room --jobs 2 --scheduler unused", "give one of them"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(command, message, cli):
    done = cli(*command.split())
    assert done.status == 2 and message in done.err


def test_ctrl_c_says_where_a_piped_run_stopped(tmp_path):
    command = [sys.executable, "-m", "gazeslam", "run", "room", "--record", "--out", tmp_path]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        while process.poll() is None and not (tmp_path / "recording" / "rgb" / "000003.png").exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, out) == (130, "")
    assert "Stopped by Ctrl-C." in err and "frames were done" in err and f"are in {tmp_path}" in err


@pytest.mark.parametrize(
    ("command", "said"),
    [("sweep room --jobs 0", "same command resumes.\n0 of 20 runs were done."), ("tune a", "No generations")],
)
def test_ctrl_c_says_how_far_other_commands_got(command, said, cli, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("gazeslam.experiments.sweeping.perform_runs", interrupt)
    monkeypatch.setattr("gazeslam.saliency.tuning.tuner.read_dataset", interrupt)
    done = cli(*command.split())
    assert done.status == 130 and said in done.err
