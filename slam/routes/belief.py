"""A Markov filter over the place on a route, the pace along it, and the possibility of being off it."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gazeslam.slam.base.geometry import Array

# Learned frames passed in one step. Each is as likely as any other, so no speed or direction is assumed.
PACES = np.array([-4, -2, -1, -0.5, 0, 0.25, 0.5, 0.75, 1, 1.4, 2, 2.8, 4, 5.6, 8, 11, 16])
# With odometry the pace is a multiple of what it reports, each with its chance.
ODOMETRY_PACES = {-1.0: 0.03, 0.0: 0.03, 0.6: 0.04, 0.85: 0.12, 1.0: 0.6, 1.15: 0.12, 1.5: 0.04, 2.5: 0.02}
SLIP_FRAMES, SLIP_SHARE = 0.65, 0.12  # the sigma of a step: a fixed part, and a share of its length
NEW_PACE, JUMP, LEAVE, REJOIN = 0.03, 0.006, 0.005, 0.0005  # chances in one step
MOST_FORGOTTEN = 0.2  # of the place, in one step that seems off the route; a bare stretch looks just the same
MOST_AGAINST = (
    -1.6
)  # the least log-likelihood of being on the route, since a view may show a passer-by or a wall
NEXT_LAP = 0.5  # the chance that passing the route's end leads to its start


class RouteBelief:
    def __init__(self, frames: int, travel_m: Array | None = None) -> None:
        """`travel_m` is the odometry at each learned frame. With it, steps are in metres."""
        if travel_m is None:
            self._places = np.arange(frames, dtype=float)
            self._paces, self._pace_chances = PACES, np.full((len(PACES), 1), 1 / len(PACES))
        else:
            self._places = travel_m
            self._paces = np.array(list(ODOMETRY_PACES))
            self._pace_chances = np.array(list(ODOMETRY_PACES.values()))[:, None]
        self._joint = self._pace_chances * np.full(frames, 1 / frames)  # (paces, frames), if on the route
        self.on_route = 0.25

    @property
    def frames(self) -> Array:
        """The probability of each learned frame, given that the camera is on the route."""
        return self._joint.sum(axis=0)

    def move(self, step: float) -> None:
        """One step, which is 1 without odometry."""
        joint = (1 - NEW_PACE) * self._joint + NEW_PACE * self._pace_chances * self.frames
        count = len(self._places)
        spacing = max(np.ptp(self._places) / max(count - 1, 1), 1e-9)
        for belief, pace in zip(joint, self._paces, strict=True):
            frames_passed = min(abs(pace * step) / spacing, count)
            sigma = np.hypot(SLIP_FRAMES * min(step / spacing, 1), SLIP_SHARE * frames_passed)
            belief[:] = _moved(belief, self._places, spacing, pace * step, sigma)
        joint += 1e-12 * self._pace_chances  # for a step that takes everything off the route's ends
        self.on_route *= min(float(joint.sum()), 1.0)
        self._joint = joint / joint.sum()

    def stray(self, share: float) -> None:
        """Allow for a jump, for leaving the route and for coming back, by this share of a step's chances."""
        anywhere = share * (JUMP * self.on_route + REJOIN * (1 - self.on_route))
        self.on_route = self.on_route * (1 - share * (JUMP + LEAVE)) + anywhere
        forgotten = min(anywhere / self.on_route, share * MOST_FORGOTTEN)
        self._joint = (1 - forgotten) * self._joint + forgotten * self._pace_chances / len(self._places)

    def weigh(self, evidence: Array, place_weight: float, route_weight: float) -> None:
        """`evidence`: the log of how much likelier the view is at each learned frame than off the route."""
        odds_on = self.on_route * float(
            self.frames @ np.exp(route_weight * np.logaddexp(evidence, MOST_AGAINST))
        )
        self.on_route = odds_on / (odds_on + 1 - self.on_route)
        joint = self._joint * np.exp(place_weight * (evidence - evidence.max()))
        self._joint = joint / joint.sum()


def _moved(belief: Array, places: Array, spacing: float, distance: float, sigma_frames: float) -> Array:
    """Each share is split between the frames on either side of where it lands, and then spread."""
    count = len(places)
    ends = np.concatenate([[places[0] - spacing], places, [places[-1] + spacing]])
    index = np.interp(places + distance, ends, np.arange(count + 2))
    before = index.astype(int)
    beyond = belief * (index - before)
    padded = np.bincount(before, belief - beyond, count + 3) + np.bincount(before + 1, beyond, count + 3)
    padded[1] += NEXT_LAP * padded[count + 1]
    return gaussian_filter1d(padded[1 : count + 1], max(sigma_frames, 0.1))
