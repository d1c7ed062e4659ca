"""The later pass: each view's gist and votes become evidence of its place on the route."""

import math
from typing import NamedTuple

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.gist import GistGallery, gist_change, gist_likeness
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.routes.belief import RouteBelief
from gazeslam.slam.routes.route import Route
from gazeslam.slam.routes.views import STILL, RouteView, look_at

NEARBY_FRAMES = 2
# Evidence is a log-likelihood ratio against being off the route.
PER_LIKENESS, PER_CHANCE_LIKENESS, PER_ROOT_VOTE, OFFSET = 22.0, -25.8, 1.45, 0.3
PER_ROOT_VOTE_ALONE, OFFSET_ALONE = 2.6, -4.0  # for a route without gists
MOST_RELIEF, RELIEF_NOVELTIES = 0.65, (0.3, 0.6)
# Where the route has been matching well, a look-alike must match nearly as well. This share of the usual
# evidence is asked of every place, and the usual level follows the latest at this rate.
USUAL_SHARE, USUAL_RATE = 0.42, 0.3
FRESH_CHANGE = 0.35  # the change of gist at which a view is wholly new evidence


class Fix(NamedTuple):
    learned_frame: str
    confidence: float
    """The probability of being on the route, within `NEARBY_FRAMES` learned frames of that one."""
    off_route: float
    """The probability of being nowhere on it."""
    belief: Array
    """The probability of each key frame."""


class RouteLocaliser:
    def __init__(self, route: Route, attention: Attention, *, has_odometry: bool = False) -> None:
        self._route = route
        self._attention = attention
        self._has_odometry = has_odometry
        self._gallery = GistGallery(route.frame_gists) if route.frame_gists.any() else None
        self._belief = RouteBelief(len(route.frame_names), route.frame_travel_m if has_odometry else None)
        self._usual_evidence = 0.0
        self._last_gist: Array | None = None
        self._last_travel_m = math.nan

    def locate(self, image: Array, travel_m: float = math.nan) -> Fix:
        """Where the next frame was taken. `travel_m` is the odometry's account of the way so far."""
        view = look_at(image, self._attention)
        change = 1.0 if self._last_gist is None else gist_change(view.gist, self._last_gist)
        if self._last_gist is not None:
            step = travel_m - self._last_travel_m if self._has_odometry else float(change >= STILL)
            if step:
                self._belief.move(step)
        self._last_travel_m = travel_m
        # Near-identical frames are one piece of evidence, however many of them the camera delivers.
        if change >= STILL:
            if view.gist.any():
                self._weigh(view, change)
            self._last_gist = view.gist
        return self._fix()

    def _weigh(self, view: RouteView, change: float) -> None:
        """A view that has only shifted says more of the place, but no more of whether this is the route."""
        last = self._last_gist
        novelty = 1.0 if last is None else 1 - float(gist_likeness(view.gist, last[None])[0])
        place_weight, route_weight = (min(max(each / FRESH_CHANGE, 0.03), 1.0) for each in (change, novelty))
        evidence = self._evidence(view, 0.0 if last is None else novelty)
        self._belief.stray(route_weight)
        self._belief.weigh(evidence - USUAL_SHARE * self._usual_evidence, place_weight, route_weight)
        on_route = self._belief.on_route
        latest = on_route * max(float(evidence[self._belief.frames.argmax()]), 0.0)
        # Off the route the level fades slowly, or a change of light would never be forgiven.
        self._usual_evidence += (
            route_weight * USUAL_RATE * (on_route + 0.02) * (latest - self._usual_evidence)
        )

    def _evidence(self, view: RouteView, novelty: float) -> Array:
        root_votes = np.sqrt(self._route.votes(view))
        if self._gallery is None:
            return PER_ROOT_VOTE_ALONE * root_votes + OFFSET_ALONE
        likeness, chance = self._gallery.likeness(view.gist), self._gallery.chance_likeness(view.gist)
        # A lucky match lasts as long as the views overlap. Where they hardly do, a run of fair ones is proof.
        relief = np.interp(novelty, RELIEF_NOVELTIES, (0, MOST_RELIEF)) * (chance - np.median(likeness))
        return (
            PER_LIKENESS * (likeness + relief)
            + PER_CHANCE_LIKENESS * chance
            + PER_ROOT_VOTE * root_votes
            + OFFSET
        )

    def _fix(self) -> Fix:
        belief = self._belief.on_route * self._belief.frames
        nearby = np.convolve(belief, np.ones(2 * NEARBY_FRAMES + 1))[NEARBY_FRAMES:-NEARBY_FRAMES]
        best = int(
            (nearby + 0.3 * belief).argmax()
        )  # of neighbourhoods that are nearly as likely, the peak's
        return Fix(
            str(self._route.frame_names[best]),
            min(float(nearby[best]), 1.0),
            1 - self._belief.on_route,
            np.bincount(self._route.frame_portions, belief),
        )
