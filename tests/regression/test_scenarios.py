"""Whole runs, held to budgets. A few seeds cannot judge a median, so each run gets a looser limit of its own.

The scenarios' own budgets are for 20 seeds: `gazeslam sweep NAME`.
"""

import pytest

import gazeslam

# The aim is no false closure. The estimator still makes one in some runs, and must not make more.
SOUND = {"nees_per_dof": {"min": 0.2, "max": 4}, "false_loop_closures": 1, "collisions": 0, "lost_frames": 0}
CLOSED = {"loop_closures": {"min": 10}, "final_error_m": 0.06}


@pytest.fixture(scope="module")
def office_rows():
    return gazeslam.assert_budget("office", [100, 101], jobs=0, ate_rmse_m=0.1, **SOUND | CLOSED).rows


def test_office_is_far_more_accurate_than_dead_reckoning(office_rows):
    assert all(row["odometry_ate_rmse_m"] > 5 * row["ate_rmse_m"] for row in office_rows)


@pytest.mark.xfail(reason="a known shortfall: seed 101 has one false closure")
def test_office_has_no_false_closure(office_rows):
    assert [row["false_loop_closures"] for row in office_rows] == [0, 0]


@pytest.mark.parametrize("scenario", ["spin", "slip", "lights-out"])
def test_hard_scenarios(scenario):
    limits = SOUND | {"lost_frames": 130 if scenario == "lights-out" else 20}  # its camera is blind for 100
    gazeslam.assert_budget(scenario, [100], jobs=0, ate_rmse_m=0.15, **limits)


def test_look_alike_corridors_close_no_false_loop():
    limits = SOUND | {"false_loop_closures": 0, "lost_frames": 20}
    gazeslam.assert_budget("twin-corridors", [100], jobs=0, ate_rmse_m=0.15, **limits)


def test_on_the_way_back_active_gaze_recognises_more_than_a_fixed_camera():
    active = gazeslam.assert_budget("return-trip", [100], jobs=0, ate_rmse_m=0.2, **SOUND | CLOSED).rows[0]
    fixed = gazeslam.run("return-trip", 100, settings={"gaze.policy": "fixed"}).metrics
    assert active["loop_recall"] > fixed["loop_recall"] + 0.2


def test_loop_closure_can_be_forbidden():
    settings = {"slam.loop_closure": False}
    gazeslam.assert_budget("room", [100], settings=settings, jobs=0, loop_closures=0, matches={"min": 2000})
