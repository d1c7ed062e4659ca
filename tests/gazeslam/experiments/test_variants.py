"""Variants that share their frames, that differ in options, or that are judged by another metric."""

from functools import partial

import numpy as np
import pytest

import gazeslam
from gazeslam.experiments.execution.dispatch import batches
from gazeslam.experiments.plan import PlannedRun, plan_variants
from gazeslam.sim.simulator import Simulator

FIXED = {"gaze.policy": "fixed", "world.furnishing": 0.2}


class Vandal:
    """Spoils what it is given, and fails early."""

    def step(self, frame):
        frame.image[:], frame.odometry_pose[:] = 0, 0
        return gazeslam.Estimate(frame.odometry_pose, np.eye(3)) if frame.time_s < 0.5 else None


class Aside:
    def __init__(self, pan_rad=0.0, weights=""):
        self.pan_rad = pan_rad

    def choose(self, view):
        return self.pan_rad, 0


def untimed(metrics):
    return {name: value for name, value in metrics.items() if not name.endswith("_ms")}


@pytest.mark.parametrize(("max_bytes", "steps"), [(2**31, 14), (10**6, 28)])
def test_variants_that_see_the_same_share_one_simulation_and_give_their_own_figures(
    monkeypatch, max_bytes, steps
):
    vary, stepped, step = {"attention.model": ["four-cue", "corners"]}, [], Simulator.step
    with monkeypatch.context() as patch:
        patch.setattr("gazeslam.running.tape._MAX_BYTES", max_bytes)
        patch.setattr(Simulator, "step", lambda *arguments: stepped.append(1) or step(*arguments))
        swept = gazeslam.sweep("room", [3], vary=vary, settings=FIXED, frames=14, jobs=0)
    assert len(stepped) == steps
    alone = gazeslam.run("room", 3, settings=FIXED | {"attention.model": "corners"}, frames=14)
    first, second = (run.metrics for run in swept.runs)
    assert untimed(second) == untimed(alone.metrics) != untimed(first)
    assert second["loop_ms"] > second["estimator_ms"] + second["stage_ms"]["render"] > second["estimator_ms"]


def test_a_variant_that_spoils_its_frames_and_fails_leaves_the_next_one_whole():
    def careful(camera, odometry, head, attention, settings):
        return gazeslam.Estimator(camera, odometry, head, attention, settings)

    swept = gazeslam.sweep(
        "room", [3], vary={"slam.estimator": [Vandal, careful]}, settings=FIXED, frames=14, jobs=0
    )
    alone = gazeslam.run("room", 3, settings=FIXED | {"slam.estimator": careful}, frames=14)
    assert "frame 5" in swept.runs[0].error
    assert untimed(swept.runs[1].metrics) == untimed(alone.metrics)
    assert swept.compare("failed")[0].difference.value == -1


@pytest.mark.parametrize(
    ("vary", "workers", "sizes"),
    [
        ({"gaze.policy": ["fixed", "active"]}, 1, [2, 1, 1]),
        ({"gaze.tilt_rad": [0, 0.1]}, 1, [2, 2]),
        ({"camera.horizontal_fov_deg": [40, 70]}, 1, [2, 2]),
        ({"attention.model": ["vocus", "corners"]}, 1, [4]),
        ({"attention.model": ["vocus", "corners"]}, 2, [2, 2]),
        ({"slam.detect_movers": [False, True]}, 1, [2, 1, 1]),
    ],
)
def test_only_runs_with_the_same_frames_go_together(vary, workers, sizes):
    variants = plan_variants(["room"], vary | {"slam.loop_closure": [True, False]}, FIXED, None, 1)
    runs = [PlannedRun(variant, 0) for variant in variants]
    assert [len(batch) for batch in batches(runs, workers)] == sizes


def test_an_option_is_varied_only_for_the_part_that_takes_it_and_a_metric_rules_the_summary(tmp_path):
    result = gazeslam.sweep(
        "room",
        [0],
        vary={"gaze.policy": ["behaviours", Aside], "gaze.options.pan_rad": [0.1, 0.2]},
        settings={"slam.sightings": "ideal", "metrics.pan_rad": lambda run: run.timeline["pan_rad"][-1]},
        metrics=["pan_rad"],
        frames=3,
        jobs=0,
        out=tmp_path,
    )
    assert [row["gaze.options.pan_rad"] for row in result.rows] == ["", "0.1", "0.2"]
    assert [row["median_pan_rad"] for row in result.summary[1:]] == pytest.approx([0.1, 0.2], abs=0.005)
    assert [each.baseline.split("=")[-1] for each in result.comparisons] == [
        "behaviours",
        "behaviours",
        "0.1",
    ]
    assert "pan (rad)" in (tmp_path / "summary.tex").read_text()
    assert "| pan (rad) |" in gazeslam.plot(tmp_path, tmp_path / "t.md").read_text()
    assert len(list(tmp_path.glob("runs/*/timeline.csv"))) == 3
    with pytest.raises(gazeslam.InputError, match=r"pan is not an option of .*Aside; did you mean 'pan_rad'"):
        gazeslam.sweep("room", [0], vary={"gaze.policy": ["behaviours", Aside], "gaze.options.pan": [0, 1]})


def test_a_partials_arguments_decide_reuse():
    def fingerprint(policy):
        return plan_variants(["room"], {}, {"gaze.policy": policy}, None, 1)[0].fingerprint

    assert fingerprint(partial(Aside, pan_rad=1)) != fingerprint(partial(Aside, pan_rad=2))
