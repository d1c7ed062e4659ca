"""Learning a route and locating frames on it, each beside two peers."""

import tempfile
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path

import numpy as np
from harness import Row, gazeslam, median_ms, shared_data
from route_peers import OrbMatcher, ThumbnailFilter

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import list_images, read_image, to_grey, write_image
from gazeslam.attention.settings import AttentionSettings
from gazeslam.slam.routes.learner import RouteLearner
from gazeslam.slam.routes.localiser import RouteLocaliser
from gazeslam.slam.routes.views import ATTENTION

LAP = 40
LONG_ROUTE_LAPS = 25
PEERS = {
    "whole-frame ORB, ratio test and RANSAC": OrbMatcher,
    "thumbnails and a Markov filter": ThumbnailFilter,
}


class OurRoute:
    """The product, with the peers' interface."""

    def __init__(self, images: list[np.ndarray]) -> None:
        attention = Attention(AttentionSettings.model_validate(ATTENTION))
        learner = RouteLearner(attention)
        for number, image in enumerate(images):
            learner.add(str(number), image)
        route = learner.finish()
        assert route is not None
        self.localiser = RouteLocaliser(route, attention)

    def locate(self, image: np.ndarray) -> int:
        return int(self.localiser.locate(image).learned_frame)


def rows() -> Iterable[Row]:
    if folder := shared_data("rtabmap-samples"):
        images = [read_image(path) for path in list_images(folder / "samples")]
        yield from _lap_rows(images[:LAP], images[LAP:], to_grey(read_image(folder / "samples_GT.bmp"))[LAP:])
        yield from _locating_rows(images[:LAP] * LONG_ROUTE_LAPS, images[LAP:], [""] * len(PEERS))
        yield from _command_rows(images)


def _lap_rows(first: list[np.ndarray], later: list[np.ndarray], revisits: np.ndarray) -> Iterable[Row]:
    methods = (OurRoute, *PEERS.values())
    ours_ms, *peers_ms = median_ms(*(lambda method=method: method(first) for method in methods))
    for peer, peer_ms in zip(PEERS, peers_ms, strict=True):
        yield Row("Learn a route, a frame", "512x384", ours_ms / len(first), peer, peer_ms / len(first))
    ours, *theirs = (
        np.count_nonzero(revisits[range(len(later)), list(map(method(first).locate, later))])
        for method in methods
    )
    yield from _locating_rows(first, later, [f"{ours} and {each} of {len(later)} right" for each in theirs])


def _locating_rows(first: list[np.ndarray], later: list[np.ndarray], notes: list[str]) -> Iterable[Row]:
    passes = [map(method(first).locate, cycle(later)) for method in (OurRoute, *PEERS.values())]
    ours_ms, *peers_ms = median_ms(*(each.__next__ for each in passes), seconds=5)
    for peer, peer_ms, note in zip(PEERS, peers_ms, notes, strict=True):
        yield Row(
            "Locate on a route", f"512x384, {len(first):,} learned frames", ours_ms, peer, peer_ms, note
        )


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
