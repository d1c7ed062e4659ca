"""Options of plug-ins, the timeline, and metrics of the user's own."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import gazeslam
from gazeslam.results.timeline import read_timeline
from gazeslam.running.setup import prepare

QUICK = {"slam.sightings": "ideal", "world.furnishing": 0}
PLUGIN = """
import gazeslam
class Aside:
    def __init__(self, pan_rad: float, seed):
        self.pan_rad = pan_rad
    def choose(self, view):
        if view.time_s > 0.25:
            gazeslam.log(doubled_s=2 * view.time_s)
        return self.pan_rad, 0.05
def last_pan(result): return result.timeline["pan_rad"][-1]
def broken(result): return "much"
"""


class Aside:
    def __init__(self, pan_rad=0.0, tilt_rad=0.0):
        self.head = pan_rad, tilt_rad

    def choose(self, view):
        return self.head

    @classmethod
    def make(cls, **options):
        return cls(**options)


class Maker:
    def __call__(self, pan_rad):
        return Aside(pan_rad)


def test_options_logs_events_and_own_metrics_reach_the_run_folder(cli):
    Path("p.py").write_text(PLUGIN)
    settings = (
        *("gaze.policy=p.py:Aside", "gaze.options.pan_rad=0.3", "gaze.tilt_rad=0.1"),
        *("metrics.last_pan_rad=p.py:last_pan", "budget={last_pan_rad=0.2}"),
        'events=[{kind="blind",at_s=0.8,duration_s=0.2}]',
    )
    done = cli("run", "room", "--frames", 12, "--out", "a", *(f"--set={text}" for text in settings))
    assert done.status == 1 and "last_pan_rad is 0.3" in done.err.replace("0.29", "0.3")
    timeline, metrics = read_timeline(Path("a")), json.loads(Path("a/metrics.json").read_text())
    np.testing.assert_allclose(timeline["doubled_s"], [np.nan] * 3 + list(np.arange(3, 12) / 5))
    assert timeline["tilt_rad"][-1] == pytest.approx(0.15, abs=0.005)
    assert timeline["event"].tolist() == [""] * 8 + ["blind"] + [""] * 3
    assert timeline["matches"].sum() == metrics["matches"] > 0
    assert np.sqrt(np.nanmean(timeline["error_m"] ** 2)) == pytest.approx(metrics["ate_rmse_m"])
    assert len(Path("a/candidates.csv").read_text().splitlines()) == 1 + metrics["candidates"] > 10
    assert "Timeline" in Path("a/report.html").read_text()


def test_a_faulty_metric_fails_the_run_and_keeps_its_results(tmp_path):
    (tmp_path / "p.py").write_text(PLUGIN)
    settings = QUICK | {"metrics.mine": f"{tmp_path}/p.py:broken"}
    with pytest.raises(gazeslam.GazeslamError, match=r"metrics\.mine: it returned 'much'"):
        gazeslam.run("room", frames=3, settings=settings, out=tmp_path / "a")
    assert json.loads((tmp_path / "a/metrics.json").read_text())["frames"] == 3


@pytest.mark.parametrize("factory", ["fixed", partial(Aside, tilt_rad=0), Aside.make, Maker()])
def test_any_callable_makes_a_part_with_its_options(factory):
    settings = QUICK | {"gaze.policy": factory, "gaze.options.pan_rad": np.float32(0.25)}
    result = gazeslam.run("room", frames=4, settings=settings)
    assert result.timeline["pan_rad"][-1] == pytest.approx(0.25, abs=0.005)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gaze.policy": Aside, "gaze.options.pan": 1}, "did you mean 'pan_rad'"),
        ({"gaze.policy": Aside(), "gaze.options.pan_rad": 1}, "pan_rad is not an option of .*Aside"),
        (
            {"gaze.policy": "fixed", "gaze.options.pan_rad": "0,5"},
            "pan_rad is '0,5'; it should be a valid number",
        ),
        ({"attention.options.blur": 1}, "add --set attention.options={}"),
        ({"slam.options.gate": None}, "an option holds numbers"),
        ({"metrics.matches": len}, "the results already have matches"),
    ],
)
def test_a_wrong_option_or_metric_is_refused_before_the_run(settings, message):
    with pytest.raises(gazeslam.InputError, match=message):
        prepare("room", settings)


@pytest.mark.parametrize("every_frame", [False, True])
def test_watching_changes_neither_a_run_nor_what_its_saliency_model_is_asked(every_frame, tmp_path):
    pytest.importorskip("imageio_ffmpeg")

    class Drifting:
        def __init__(self, times_s):
            self.times_s, self.random, self.every_frame = times_s, np.random.default_rng(0), every_frame

        def saliency(self, image, time_s):
            self.times_s.append(time_s)
            return self.random.random((30, 40))

    def run(**outputs):
        model = Drifting([])
        return model.times_s, gazeslam.run("room", frames=12, settings={"attention.model": model}, **outputs)

    (times_s, plain), (watched_s, watched) = run(), run(video=True, out=tmp_path / "a")
    assert times_s == watched_s and (times_s == plain.paths.times_s.tolist()) == every_frame
    np.testing.assert_array_equal(plain.paths.estimate, watched.paths.estimate)
