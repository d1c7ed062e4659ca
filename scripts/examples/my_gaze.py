"""A gaze policy.

gazeslam run office --set gaze.policy=scripts/examples/my_gaze.py:LookAtOldest
"""

import numpy as np

import gazeslam


class LookAtOldest:
    """Turn to the landmark unseen for longest; with none worth it, look along the route."""

    def choose(self, view: gazeslam.GazeView) -> gazeslam.HeadAngles:
        known = view.landmarks
        worth_it = (known.unseen_for_m > 5) & (known.misses < 3) & (np.abs(known.azimuths_rad) < 1.5)
        if worth_it.any():
            oldest = np.argmax(np.where(worth_it, known.unseen_for_m, 0))
            return gazeslam.HeadAngles(pan_rad=known.azimuths_rad[oldest])
        if len(view.route_ahead_body_m) > 4:
            forward_m, left_m = view.route_ahead_body_m[4]
            return gazeslam.HeadAngles(pan_rad=np.arctan2(left_m, forward_m))
        return gazeslam.HeadAngles()
