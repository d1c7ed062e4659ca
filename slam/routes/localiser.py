"""The later pass: a Markov filter over the key frames and the possibility of being off the route."""

import math
from typing import NamedTuple

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.routes.route import Route
from gazeslam.slam.routes.views import REGIONS, STILL, RouteView, change_between, look_at

NEARBY_KEY_FRAMES = 2
# Without odometry: the chance of moving on by so many key frames, when the view has changed wholly.
STEPS = {-1: 0.04, 0: 0.2, 1: 0.44, 2: 0.18, 3: 0.08, 4: 0.04, 5: 0.02}
# With it: the chance of moving on by such a multiple of what it reports.
ODOMETRY_STEPS = {-1.0: 0.02, 0.0: 0.05, 0.6: 0.15, 1.0: 0.6, 1.4: 0.15, 2.5: 0.03}
JUMP, LEAVE, REJOIN = 0.02, 0.01, 0.05
# Votes that speak neither for nor against a key frame, and the log-likelihood of their square root.
EVEN_VOTES = 10.0
EVIDENCE_PER_ROOT_VOTE = 4.0
MOST_AGAINST = -3.5  # one frame may show a passer-by or a wall


class Fix(NamedTuple):
    learned_frame: str
    confidence: float
    """The probability of being on the route, within `NEARBY_KEY_FRAMES` of that frame's key frame."""
    off_route: float
    """The probability of being nowhere on it."""
    belief: Array
    """The probability of each key frame."""


class RouteLocaliser:
    def __init__(self, route: Route, attention: Attention) -> None:
        self._route = route
        self._attention = attention
        self._belief = np.full(route.key_frames, 0.5 / route.key_frames)
        self._off_route = 0.5
        self._last_view: RouteView | None = None
        self._last_travel_m = math.nan

    def locate(self, image: Array, travel_m: float = math.nan) -> Fix:
        """Where the next frame was taken. `travel_m` is the odometry's account of the way so far."""
        view = look_at(image, self._attention)
        # Near-identical frames are one piece of evidence, however many of them the camera delivers.
        change = 1.0 if self._last_view is None else change_between(view, self._last_view)
        change *= change >= STILL
        if self._last_view is not None:
            self._predict(change, travel_m - self._last_travel_m)
        self._last_travel_m = travel_m
        if change:
            self._update(self._route.votes(view), change * len(view.regions) / REGIONS)
            self._last_view = view
        best = int(self._belief.argmax())
        confidence = self._belief[max(best - NEARBY_KEY_FRAMES, 0) : best + NEARBY_KEY_FRAMES + 1].sum()
        name = self._route.frame_names[self._route.nearest_frame(view, best)]
        return Fix(str(name), float(confidence), self._off_route, self._belief)

    def _predict(self, change: float, step_m: float) -> None:
        if np.isfinite(step_m + self._route.travel_m[0]):
            places = self._route.travel_m
            steps = [(share * step_m, chance) for share, chance in ODOMETRY_STEPS.items()]
        else:
            places = np.arange(self._route.key_frames, dtype=float)
            steps = [(change * step, chance) for step, chance in STEPS.items()]
        moved = np.sum([chance * _shifted(self._belief, places, step) for step, chance in steps], axis=0)
        past_the_ends = max(self._belief.sum() - moved.sum(), 0.0)  # perhaps into another lap
        anywhere = change * (JUMP * moved.sum() + REJOIN * self._off_route) + past_the_ends / 2
        self._belief = moved * (1 - change * (JUMP + LEAVE)) + anywhere / len(places)
        self._off_route = max(1 - float(self._belief.sum()), 0.0)

    def _update(self, votes: Array, weight: float) -> None:
        evidence = EVIDENCE_PER_ROOT_VOTE * (np.sqrt(votes) - math.sqrt(EVEN_VOTES))
        belief = self._belief * np.exp(weight * np.logaddexp(evidence, MOST_AGAINST))
        total = float(belief.sum()) + self._off_route
        self._belief, self._off_route = belief / total, self._off_route / total


def _shifted(belief: Array, places: Array, step: float) -> Array:
    """The belief moved along the route, each share split between the key frames on either side of it."""
    count = len(places)
    spacing = max((places[-1] - places[0]) / count, abs(step), 1e-9)
    index = np.interp(
        places + step, [places[0] - spacing, *places, places[-1] + spacing], np.arange(count + 2)
    )
    before = index.astype(int)
    beyond = belief * (index - before)
    padded = np.bincount(before, belief - beyond, count + 3) + np.bincount(before + 1, beyond, count + 3)
    return padded[1 : count + 1]
