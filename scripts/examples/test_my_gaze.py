"""A regression test: pytest scripts/examples/test_my_gaze.py"""

from pathlib import Path

import gazeslam

POLICY = f"{Path(__file__).parent / 'my_gaze.py'}:LookAtOldest"


def test_my_gaze_stays_accurate():
    gazeslam.assert_budget("room", range(2), settings={"gaze.policy": POLICY}, ate_rmse_m=0.1)
