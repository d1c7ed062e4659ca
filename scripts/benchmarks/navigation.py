"""Locating a frame on a learned route, and the navigator's share of a frame."""

import tempfile
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from harness import Row, gazeslam, median_ms, shared_data

from gazeslam import run
from gazeslam.attention.attend import Attention
from gazeslam.attention.images import list_images, read_image, to_grey, write_image
from gazeslam.attention.settings import AttentionSettings
from gazeslam.slam.routes.learner import RouteLearner
from gazeslam.slam.routes.localiser import RouteLocaliser
from gazeslam.slam.routes.views import REGION_SPACING

LAP = 40
LONG_ROUTE_LAPS = 25


def rows() -> Iterable[Row]:
    if folder := shared_data("rtabmap-samples"):
        paths = list_images(folder / "samples")
        yield from _route_rows(
            [read_image(path) for path in paths], to_grey(read_image(folder / "samples_GT.bmp"))
        )
    for scenario in ("delivery", "explore"):
        metrics = run(scenario, frames=600).metrics
        note = f"of {metrics['loop_ms']:.1f} ms for the whole loop"
        yield Row(
            "Grid, planner and steering",
            f"`{scenario}`, a frame",
            metrics["stage_ms"]["behaviour"],
            note=note,
        )


def _route_rows(images: list[np.ndarray], revisits: np.ndarray) -> Iterable[Row]:
    localiser, orb = _localiser(images[:LAP]), OrbMatcher(images[:LAP])
    ours, theirs = [], []

    def locate_ours() -> None:
        ours.append(int(localiser.locate(next(our_frames)).learned_frame))

    our_frames, their_frames = cycle(images[LAP:]), cycle(images[LAP:])
    times_ms = median_ms(locate_ours, lambda: theirs.append(orb.locate(next(their_frames))), seconds=5)
    later = range(LAP, len(images))
    while len(ours) < len(later):
        locate_ours()
        theirs.append(orb.locate(next(their_frames)))
    right = [np.count_nonzero(revisits[later, answers[: len(later)]]) for answers in (ours, theirs)]
    note = f"{right[0]} and {right[1]} of {len(later)} right"
    peer = "whole-frame ORB, ratio test and RANSAC"
    yield Row("Locate on a route", f"512x384, {LAP} key frames", times_ms[0], peer, times_ms[1], note)

    long_route = _localiser(images[:LAP] * LONG_ROUTE_LAPS)
    (long_ms,) = median_ms(lambda: long_route.locate(next(our_frames)))
    yield Row("Locate on a route", f"512x384, {LAP * LONG_ROUTE_LAPS:,} key frames", long_ms)
    yield from _command_rows(images)


def _command_rows(images: list[np.ndarray]) -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        first, later, route = (Path(scratch, name) for name in ("first", "later", "route.npz"))
        for number, image in enumerate(images):
            write_image((first if number < LAP else later) / f"{number}.jpg", image)
        learn = ("route", "learn", first, "--out", route, "--overwrite")
        locate = ("route", "locate", route, later, "--out", Path(scratch, "found.csv"), "--overwrite")
        learn_ms, locate_ms = median_ms(lambda: gazeslam(*learn), lambda: gazeslam(*locate), seconds=0)
    yield Row("`gazeslam route learn`", f"{LAP} JPEG frames", learn_ms)
    yield Row(
        "`gazeslam route locate`", f"{len(images) - LAP} JPEG frames", locate_ms, note="picture included"
    )


def _localiser(images: list[np.ndarray]) -> RouteLocaliser:
    attention = Attention(AttentionSettings(region_spacing=REGION_SPACING))
    learner = RouteLearner(attention)
    for number, image in enumerate(images):
        learner.add(str(number), image)
    route = learner.finish()
    assert route is not None
    return RouteLocaliser(route, attention)


class OrbMatcher:
    """Answers with the learned frame that has most inliers to a fundamental matrix."""

    def __init__(self, images: list[np.ndarray]) -> None:
        self._orb, self._matcher = cv2.ORB_create(1000), cv2.BFMatcher(cv2.NORM_HAMMING)
        self._learned = [self._features(image) for image in images]

    def locate(self, image: np.ndarray) -> int:
        features = self._features(image)
        return int(np.argmax([self._inliers(*features, *learned) for learned in self._learned]))

    def _features(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points, descriptors = self._orb.detectAndCompute(to_grey(image), None)
        return np.array([point.pt for point in points]), descriptors

    def _inliers(self, uv: np.ndarray, bits: np.ndarray, other_uv: np.ndarray, other_bits: np.ndarray) -> int:
        if min(len(uv), len(other_uv)) < 8:
            return 0
        nearest = self._matcher.knnMatch(bits, other_bits, 2)
        pairs = {
            best.trainIdx: best.queryIdx for best, second in nearest if best.distance < 0.8 * second.distance
        }
        if len(pairs) < 8:
            return 0
        here_uv, there_uv = uv[list(pairs.values())], other_uv[list(pairs)]
        matrix, inliers = cv2.findFundamentalMat(here_uv, there_uv, cv2.FM_RANSAC, 3.0, 0.99, 500)
        return 0 if matrix is None else int(inliers.sum())
