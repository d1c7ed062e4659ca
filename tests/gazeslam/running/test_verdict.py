"""A run says whether it can be believed, and gains nothing by calling itself lost."""

import csv
from pathlib import Path

import numpy as np
import pytest

import gazeslam
from gazeslam.results.paths import Paths
from gazeslam.scores.verdict import pose_findings

FRAMES = 40
PLUGIN = '''
import numpy as np, gazeslam
class Sly:
    """Is a metre off in the frames of SPAN, and says there that it is lost."""
    SPAN, ADMITS, SIGMA = (0, 0), True, 0.01
    def step(self, frame):
        is_off = self.SPAN[0] <= round(10 * frame.time_s) < self.SPAN[1]
        pose = frame.odometry_pose + (is_off, 0, 0)
        return gazeslam.Estimate(pose, self.SIGMA**2 * np.eye(3), is_off and self.ADMITS)
class Briefly(Sly): SPAN = (10, 12)
class Often(Sly): SPAN = (10, 20)
class Mostly(Sly): SPAN = (5, 40)
class AtTheEnd(Sly): SPAN = (39, 40)
class Sure(Often): ADMITS = False
class Unsure(Sure): SIGMA = 0.3
class Vague(Sly): SIGMA = 0.5
class Exact(Sly): SIGMA = 0
class Worried(Briefly):
    def findings(self):
        return [gazeslam.Finding(3.0, "doubtful", "A knock."),
                gazeslam.Finding(None, "failed", "<b>Mirrored.")]
class Mapless(Sly):
    def landmarks(self): raise ValueError("no map")
'''


@pytest.fixture
def run(cli, quick):
    Path("sly.py").write_text(PLUGIN)
    return lambda name, budget, **options: gazeslam.run(
        "room",
        frames=FRAMES,
        settings=quick | {"slam.estimator": f"sly.py:{name}", "budget": budget},
        **options,
    )


@pytest.mark.parametrize(
    ("name", "stated", "trust", "missed", "words"),
    [
        ("Briefly", {}, "good", [], "lost in 2 of 40 frames (5%): from 1.0 to 1.2 s."),
        ("Often", {}, "doubtful", ["lost_share"], "from 1.0 to 2.0 s."),
        ("Often", {"lost_share": 0.3}, "good", [], "(25%)"),
        ("Often", {"lost_frames": 10}, "good", [], "(25%)"),
        ("Often", {"lost_share": 0.2}, "doubtful", ["lost_share"], "(25%)"),
        ("AtTheEnd", {}, "doubtful", [], "from 3.9 s to the end"),
        ("Mostly", {}, "failed", ["lost_share"], "from 0.5 s to the end"),
        ("Vague", {}, "doubtful", [], "unsure of its position in 40 of 40 frames"),
        ("Exact", {}, "doubtful", [], "a variance of zero"),
    ],
)
def test_lost_time_is_judged(name, stated, trust, missed, words, run):
    result = run(name, {"ate_rmse_m": 0.1, **stated})
    assert (result.metrics["trust"], [miss.metric for miss in result.misses]) == (trust, missed)
    assert words in result.metrics["findings"][0]
    assert result.metrics["unscored_share"] == result.metrics["lost_share"] == result.paths.lost.mean()


@pytest.mark.parametrize(("name", "frames"), [("Sure", 10), ("Unsure", 0), ("Often", 0)])
def test_only_a_sure_robot_far_from_the_truth_is_confidently_wrong(name, frames, run):
    metrics = run(name, {}).metrics
    assert (metrics["confidently_wrong_frames"], metrics["confidently_wrong_s"]) == (frames, frames / 10)


@pytest.mark.parametrize(
    ("reach_m", "sigmas", "frames", "words"),
    [
        (8, (0.25, 0.02), slice(None), None),
        (8, (1.0, 0.02), slice(50, None), "position in 50 of 100 frames, first at 5.0 s"),
        (800, (6.0, 0.02), slice(50, None), None),  # a car
        (800, (6.0, 0.02), slice(0, 20), "reached 6.00 m"),
        (8, (1.0, 0.02), slice(50, 53), None),
        (8, (1.0, 0.02), slice(99, None), "position in 1 of 100"),
        (8, (0.1, 0.5), slice(50, None), "heading"),
    ],
)
def test_good_says_that_the_uncertainty_stayed_small_for_the_way_driven(reach_m, sigmas, frames, words):
    poses, covariances = np.linspace(0, (reach_m, 0, 0), 100), np.tile(1e-4 * np.eye(3), (100, 1, 1))
    covariances[frames] = np.diag([0.01, *sigmas]) ** 2
    lost = np.zeros(100, bool)
    paths = Paths(np.arange(100) / 10, poses, poses, poses, covariances, lost)
    findings = list(pose_findings(paths, lost, {}))
    assert [(each.trust, words in each.text) for each in findings] == [("doubtful", True)] * bool(words)


def test_a_start_in_a_saved_map_is_a_staged_loss():
    stored = Path(__file__).parents[2] / "stored" / "0.2.0" / "run"
    result = gazeslam.run(stored, frames=2, saved_map=stored, settings={"route.start_m": 6})
    assert result.metrics["staged_lost_share"] == result.metrics["lost_share"] >= 0.5
    assert (result.metrics["trust"], result.misses) == ("good", ())


def test_the_verdict_stands_first_and_a_failed_one_exits_with_1(run, cli):
    done = cli("run", "room", "--frames", FRAMES, "--set", "slam.estimator=sly.py:Worried", "--out", "run")
    assert done.out.startswith("trust: failed\n  - <b>Mirrored.\n  - A knock.\n  - The robot was lost")
    assert (done.status, done.err) == (1, "error: the run failed: <b>Mirrored.\n")
    assert Path("run/metrics.json").read_text().startswith('{\n  "trust": "failed"')
    report = Path("run/report.html").read_text()
    assert (
        report.index("Trust: failed") < report.index("&lt;b&gt;Mirrored.") < report.index("leaves out 2 of")
    )
    assert "The budget was met" not in report


def test_an_estimator_that_fails_at_the_end_keeps_its_poses(run):
    with pytest.raises(gazeslam.GazeslamError, match="after the last frame: ValueError: no map"):
        run("Mapless", {}, out="run")
    assert len(np.loadtxt("run/estimate.tum")) == FRAMES


def test_a_sweep_counts_lost_runs_as_failures_and_scores_all_their_frames(run, quick, monkeypatch):
    monkeypatch.setattr("gazeslam.experiments.reporting.report.write_sweep_report", lambda *_: None)
    del quick["slam.estimator"]
    vary = {"slam.estimator": ["sly.py:Briefly", "sly.py:Often", "sly.py:Worried"]}
    swept = gazeslam.sweep("room", [0], vary=vary, settings=quick, frames=FRAMES, jobs=0, out="sweep")
    with Path("sweep/results.csv").open() as file:
        rows = [(row["status"], row["trust"], row["unscored_share"]) for row in csv.DictReader(file)]
    assert rows == [("ok", "good", "0.05"), ("failed", "doubtful", "0.25"), ("failed", "failed", "0.05")]
    assert [row["failed"] for row in swept.summary] == [0, 1, 1]
    assert swept.rows[1]["ate_rmse_m"] < 0.05
    assert swept.summary[1]["median_ate_m"] == pytest.approx(0.5, abs=0.02)
    with pytest.raises(AssertionError, match="failed: <b>Mirrored"):
        settings = quick | {"slam.estimator": "sly.py:Worried"}
        gazeslam.assert_budget("room", [0], settings=settings, frames=FRAMES, jobs=0, collisions=0)
