import csv
import runpy
import shlex
from pathlib import Path

import pytest

import gazeslam

FRAMES = 15
# Dies at seed 1 on its first try, dies at seed 2 on every try, and raises at seed 3.
TROUBLE = """
import os, pathlib
class Trouble:
    def __init__(self, seed):
        self.seed, mark = seed, pathlib.Path("died")
        print("chatter")
        if seed == 2 or (seed == 1 and not mark.exists()):
            mark.touch()
            os._exit(9)
    def choose(self, view):
        return 0, 0 / (self.seed - 3)
"""


def results(folder):
    with Path(folder, "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


class Drifting:
    """Keeps state, so a run that inherited another's would differ."""

    pan_rad = 0.0

    def choose(self, view):
        self.pan_rad += 0.05
        return self.pan_rad, 0.0


def test_figures_equal_those_of_single_runs_whatever_the_jobs():
    single = [gazeslam.run("room", s, frames=FRAMES, settings={"gaze.policy": Drifting()}) for s in range(3)]
    for jobs in (0, 2):
        swept = gazeslam.sweep(
            "room", range(3), frames=FRAMES, settings={"gaze.policy": Drifting()}, jobs=jobs
        )
        for name in ("ate_rmse_m", "nees_per_dof", "matches"):
            assert [row[name] for row in swept.rows] == [run.metrics[name] for run in single]


def test_dying_workers_and_failing_runs_are_listed_and_stop_nothing(cli):
    Path("trouble.py").write_text(TROUBLE)
    options = ["--frames", 2, "--jobs", 1, "--set", "gaze.policy=trouble.py:Trouble", "--json"]
    done = cli("sweep", "room", "--seeds", "0-3", *options)
    rows = results("sweeps/room")
    assert done.status == 1 and len(done.json["problems"]) == 2
    assert [row["status"] for row in rows] == ["ok", "ok", "failed", "failed"]
    assert "died" in rows[2]["error"] and "frame 0: ZeroDivisionError" in rows[3]["error"]


def test_a_sweep_resumes_and_never_reuses_other_settings(tmp_path):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    options = {"frames": FRAMES, "jobs": 0, "out": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        gazeslam.sweep("room", "0-2", progress=interrupt, **options)
    torn = next(tmp_path.glob("runs/*seed1/estimate.tum"))
    torn.write_text("".join(torn.read_text().splitlines(keepends=True)[:5]))
    resumed = gazeslam.sweep("room", "0-2", **options)
    assert resumed.reused == 1
    assert len(list(tmp_path.glob("earlier/runs/*seed1/estimate.tum"))) == 1
    assert resumed.rows[0]["ate_rmse_m"] == gazeslam.run("room", 0, frames=FRAMES).metrics["ate_rmse_m"]

    assert gazeslam.sweep("room", "0", settings={"gaze.policy": "sweep"}, **options).reused == 0
    assert (len(results(tmp_path)), len(results(tmp_path / "earlier-2"))) == (1, 3)


def test_a_folder_of_other_things_is_not_taken(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(gazeslam.InputError, match="already exists"):
        gazeslam.sweep("room", "0", out=tmp_path)


def test_each_variant_is_compared_with_its_neighbour_in_one_key():
    vary = {"gaze.policy": ["fixed", "sweep"], "slam.landmarks_per_frame": [10, 5]}
    comparisons = gazeslam.sweep("room", [0], vary=vary, frames=2, jobs=0).compare("ate_rmse_m")
    differing = [set(each.variant.split()) - set(each.baseline.split()) for each in comparisons]
    fewer, sweeping = {"slam.landmarks_per_frame=5"}, {"gaze.policy=sweep"}
    assert differing == [fewer, sweeping, sweeping, fewer]


def test_a_missed_budget_shows_the_figure_the_seed_and_a_command_that_repeats_it(cli):
    options = {"frames": FRAMES, "jobs": 0, "settings": {"camera.mount_xyz_m": [0, 0, 1.1]}}
    with pytest.raises(AssertionError, match=r"seed 4: ate_rmse_m is .* at most 1e-06") as failure:
        gazeslam.assert_budget("room", [4], ate_rmse_m=1e-6, **options)
    repeated = cli(*shlex.split(str(failure.value).splitlines()[-1])[1:], "--json")
    assert f"is {repeated.json['ate_rmse_m']:.4g};" in str(failure.value)
    with pytest.raises(AssertionError, match=r"median ate_rmse_m .*\n.*by seed: 4: "):
        gazeslam.assert_budget("room", [4], ate_rmse_m={"median_max": 1e-6}, **options)


def test_a_test_without_limits_is_refused():
    with pytest.raises(gazeslam.InputError, match="no \\[budget\\]"):
        gazeslam.assert_budget("room", [0], settings={"budget": {}})


def test_the_example_test_passes(example, short_budget_runs):
    runpy.run_path(example("test_my_gaze.py"))["test_my_gaze_stays_accurate"]()
