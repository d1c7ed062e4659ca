"""Runs that are far off and sure of themselves count as failed, and lead a sweep's summary."""

import re
from pathlib import Path

import pytest

import gazeslam

# At seed 1 it is a metre off for 0.3 s, and at seed 2 for 0.5 s.
ESTIMATOR = """
import gazeslam, numpy
class Sure:
    def __init__(self, seed):
        self.wrong_frames = [0, 3, 5][seed]
    def step(self, frame):
        self.wrong_frames -= frame.time_s > 0
        is_wrong = frame.time_s > 0 and self.wrong_frames >= 0
        return gazeslam.Estimate(frame.odometry_pose + [is_wrong, 0, 0], 1e-3 * numpy.eye(3))
"""
CHEAP = ["slam.sightings=ideal", "world.furnishing=0", "budget={}", "slam.estimator=sure.py:Sure"]


@pytest.fixture
def sweep(cli):
    Path("sure.py").write_text(ESTIMATOR)
    command = ["sweep", "room", "--seeds", "0-2", "--frames", 8, "--jobs", 0, "--out", "out"]
    return lambda *more: cli(*command, *(word for each in CHEAP for word in ("--set", each)), *more)


def test_they_fail_the_sweep_and_lead_its_summary_and_its_report(sweep):
    done = sweep()
    assert done.status == 1
    assert done.out.startswith("2 of 3 runs were confidently wrong. In all, 2 failed.")
    assert re.findall(r"seed (\d): failed: confidently wrong for (\S+) s", done.err) == [
        ("2", "0.5"),
        ("1", "0.3"),
    ]
    page = Path("out/report.html").read_text()
    assert re.search(r'class="verdict bad">\s*<p><strong>\s*2 of 3 runs were confidently wrong', page)


def test_a_budget_may_tolerate_some_of_it_and_the_summary_still_says_so(sweep, blank_sweep_reports):
    done = sweep("--set", "budget.confidently_wrong_s=0.4", "--json")
    assert [row["status"] for row in done.json["runs"]] == ["ok", "ok", "failed"]
    assert done.json["headline"].startswith("2 of 3 runs were confidently wrong, 1 of them within")
    assert (done.json["summary"][0]["confidently_wrong"], done.json["summary"][0]["failed"]) == (2, 1)


def test_they_fail_a_regression_test_whose_limits_are_met(sweep):
    settings = {"slam.sightings": "ideal", "slam.estimator": "sure.py:Sure"}
    with pytest.raises(AssertionError, match="seed 1: failed: confidently wrong"):
        gazeslam.assert_budget("room", [1], settings=settings, frames=8, jobs=0, ate_rmse_m=5)
