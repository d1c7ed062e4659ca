"""The accuracy figures of learned routes: `python scripts/route_quality.py DATA [--only PART] [--seed N]`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from benchmarks.route_passes import simulated_passes
from benchmarks.route_peers import ThumbnailFilter

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import list_images, read_image, to_grey
from gazeslam.attention.settings import AttentionSettings
from gazeslam.slam.routes.learner import RouteLearner
from gazeslam.slam.routes.localiser import NEARBY_FRAMES, RouteLocaliser
from gazeslam.slam.routes.views import ATTENTION

SURE = 0.9
CONFIDENCE_BINS = (0, 0.1, 0.5, SURE, 1)


class Case(NamedTuple):
    name: str
    learned: list[np.ndarray]
    later: list[np.ndarray]
    is_right: np.ndarray  # (later, learned); a frame off the route has no right answer


def case(name: str, learned: list[np.ndarray], later: list[np.ndarray], places: np.ndarray) -> Case:
    """`places` are the later frames' true positions, counted in learned frames."""
    return Case(
        name, learned, later, np.abs(places[:, None] - np.arange(len(learned))) <= NEARBY_FRAMES + 0.5
    )


def frames(folder: Path) -> list[np.ndarray]:
    return [read_image(path) for path in list_images(folder)]


def gardens_point(data: Path) -> list[list[np.ndarray]]:
    return [frames(data / "gardens-point" / name) for name in ("day_left", "day_right", "night_right")]


def tuned(data: Path, seed: int) -> Iterator[Case]:
    left, right, night = gardens_point(data)
    yield case("Gardens Point, `day_right` then `day_left`", right, left, np.arange(200))
    yield case("Gardens Point, `day_right` then `night_right`", right, night, np.arange(200))
    yield case("Gardens Point, `day_left` then `night_right`", left, night, np.arange(200))
    laps = frames(data / "rtabmap-samples" / "samples")
    revisits = to_grey(read_image(data / "rtabmap-samples" / "samples_GT.bmp")) > 127
    yield Case("RTAB-Map corridors, 1-40 then 41-84", laps[:40], laps[40:], revisits[40:, :40])


def real(data: Path, seed: int) -> Iterator[Case]:
    left, right, night = gardens_point(data)
    yield case("Gardens Point, `night_right` then `day_left`", night, left, np.arange(200))
    places = np.concatenate([np.arange(60, 120, 3), [120] * 8, np.arange(120, 90, -1), np.arange(90, 200, 2)])
    yield case("The same from midway, fast, halting and backing", night, [left[i] for i in places], places)
    for name, folder, stride in (("HoloLens", "hololens/rgb", 6), ("KITTI 07", "kitti07/image_0", 4)):
        walk = frames(data / folder)
        between = np.arange(stride // 2, len(walk) - stride, stride)
        title = f"{name}, every {stride}th frame then those halfway"
        yield case(title, walk[::stride], [walk[i] for i in between], between / stride)
        half = len(walk) // stride // 2
        yield case(
            f"{name}, with half of that learned",
            walk[::stride][:half],
            [walk[i] for i in between],
            between / stride,
        )
    yield case(
        "HoloLens on the Gardens Point route", right, frames(data / "hololens/rgb")[::6], np.full(63, np.inf)
    )


def simulated(data: Path, seed: int) -> Iterator[Case]:
    for name, step_m in (
        ("warehouse", 0.3),
        ("apartment", 0.2),
        ("bare-corridor", 0.3),
        ("twin-corridors", 0.1),
    ):
        learned, later, places = simulated_passes(name, seed, step_m)
        yield case(f"`{name}`, a frame every {step_m} m", learned, later, places)
        if name == "bare-corridor":
            small = [
                [cv2.resize(image, (160, 120), interpolation=cv2.INTER_AREA) for image in each]
                for each in (learned, later)
            ]
            yield case("The same at 160x120", *small, places)
        if name in ("warehouse", "bare-corridor"):
            yield case("The same with half of it learned", learned[: len(learned) // 2], later, places)


def locate(each: Case) -> tuple[np.ndarray, np.ndarray]:
    """For each later frame, whether it was placed rightly, and the confidence."""
    attention = Attention(AttentionSettings.model_validate(ATTENTION))
    learner = RouteLearner(attention)
    for number, image in enumerate(each.learned):
        learner.add(str(number), image)
    route = learner.finish()
    assert route is not None
    fixes = list(map(RouteLocaliser(route, attention).locate, each.later))
    found = [int(fix.learned_frame) for fix in fixes]
    return each.is_right[np.arange(len(found)), found], np.array([fix.confidence for fix in fixes])


def share(flags: np.ndarray) -> str:
    return f"{flags.mean():.3f}" if len(flags) else ""


def report(cases: Iterator[Case]) -> None:
    print("| Case | Frames | Right | Thumbnails | Sure | Right when sure | Sure off the route |")
    results = []
    for each in cases:
        right, confidence = locate(each)
        peer_right = each.is_right[
            np.arange(len(right)), list(map(ThumbnailFilter(each.learned).locate, each.later))
        ]
        on, sure = each.is_right.any(axis=1), confidence > SURE
        off = f"{sure[~on].sum()} of {np.sum(~on)}" if not on.all() else ""
        shares = map(share, (right[on], peer_right[on], sure[on], right[sure]))
        print("|", " | ".join([each.name, str(len(right)), *shares, off]), "|", flush=True)
        results.append((right, confidence))
    right, confidence = np.concatenate(results, axis=1)
    bins = np.digitize(confidence, CONFIDENCE_BINS[1:-1], right=True)
    for index in np.unique(bins):
        print(
            f"confidence {CONFIDENCE_BINS[index]} to {CONFIDENCE_BINS[index + 1]}:"
            f" {np.sum(bins == index)} frames, mean {share(confidence[bins == index])},"
            f" right {share(right[bins == index])}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tuned, real, simulated)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds gardens-point, rtabmap-samples, hololens and kitti07")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seed", type=int, default=60, help="of the simulated buildings")
    arguments = parser.parse_args()
    for part in [arguments.only] if arguments.only else parts:
        report(parts[part](arguments.data, arguments.seed))
