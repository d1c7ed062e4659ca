"""Whole runs, held to budgets. A few seeds cannot judge a median, so each run gets a looser limit of its own.

The scenarios' own budgets are for 20 seeds: `gazeslam sweep NAME`.
"""

import pytest

import gazeslam

SOUND = {"nees_per_dof": {"min": 0.2, "max": 4}, "false_loop_closures": 0, "collisions": 0, "lost_frames": 0}
CLOSED = {"loop_closures": {"min": 10}, "final_error_m": 0.06}


def test_office():
    result = gazeslam.assert_budget("office", [100, 101], jobs=0, ate_rmse_m=0.1, **SOUND | CLOSED)
    assert all(row["odometry_ate_rmse_m"] > 5 * row["ate_rmse_m"] for row in result.rows)


@pytest.mark.parametrize("scenario", ["twin-corridors", "spin", "slip", "lights-out"])
def test_hard_scenarios(scenario):
    gazeslam.assert_budget(scenario, [100], jobs=0, ate_rmse_m=0.15, **SOUND | {"lost_frames": 20})


def test_on_the_way_back_active_gaze_recognises_more_than_a_fixed_camera():
    active = gazeslam.assert_budget("return-trip", [100], jobs=0, ate_rmse_m=0.1, **SOUND | CLOSED).rows[0]
    fixed = gazeslam.run("return-trip", 100, settings={"gaze.policy": "fixed"}).metrics
    assert active["loop_recall"] > fixed["loop_recall"] + 0.2


def test_loop_closure_can_be_forbidden():
    settings = {"slam.loop_closure": False}
    gazeslam.assert_budget("room", [100], settings=settings, jobs=0, loop_closures=0, matches={"min": 2000})
