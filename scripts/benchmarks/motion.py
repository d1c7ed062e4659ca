"""Moving-object detection beside a flow-residual baseline on DAVIS, and the loop with and without it.

Run as a script, it prints the IoU table of docs/motion.md.
"""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import numpy as np
from harness import Row, gazeslam, median_ms, shared_data
from threadpoolctl import threadpool_limits

from gazeslam import MotionDetector, MotionSettings, run
from gazeslam.attention.images import list_images, read_image, to_grey
from gazeslam.motion.masks import mask_iou, read_mask

CLIPS = ("camel", "car-shadow", "parkour")
BASELINE = "DIS flow (medium) less a homography"
Method = Callable[[np.ndarray], np.ndarray]
# The camera follows the object, so these crops of 600x340 px push it towards each corner in turn.
CROPS = [np.s_[:, top : top + 340, left : left + 600] for top in (0, 140) for left in (0, 254)]


def ours(**settings: str) -> Method:
    detector = MotionDetector(MotionSettings(**settings))
    return lambda image: detector.step(image).mask


def baseline() -> Method:
    """At 320 px wide: the flow that a homography leaves, Otsu's threshold, and the largest part."""
    flow, frames = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM), []
    grid = np.dstack(np.mgrid[:180, :320][::-1]).astype(np.float32)

    def step(image: np.ndarray) -> np.ndarray:
        frames[:] = [*frames[-1:], cv2.resize(to_grey(image), (320, 180), interpolation=cv2.INTER_AREA)]
        places = grid + flow.calc(frames[-1], frames[0], None)
        samples = (field[4::8, 4::8].reshape(-1, 2) for field in (grid, places))
        unexplained = places - cv2.perspectiveTransform(grid, cv2.findHomography(*samples, cv2.RANSAC, 1)[0])
        levels = cv2.normalize(
            cv2.magnitude(*cv2.split(unexplained)), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U
        )
        _, labels, stats, _ = cv2.connectedComponentsWithStats(
            cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1]
        )
        largest = labels == 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA] if len(stats) > 1 else 0)
        return cv2.resize(largest.view(np.uint8), image.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0

    return step


def read_clip(davis: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    images = np.array([read_image(path) for path in list_images(davis / "JPEGImages/480p" / name)])
    masks = [read_mask(path, images[0].shape) for path in list_images(davis / "Annotations/480p" / name)]
    return images, np.array(masks)


def mean_iou(method: Method, images: np.ndarray, masks: np.ndarray) -> float:
    ious = [
        mask_iou(method(np.ascontiguousarray(image)), mask) for image, mask in zip(images, masks, strict=True)
    ]
    return float(np.mean(ious[1:-1]))


def rows() -> Iterable[Row]:
    if davis := shared_data("davis"):
        threads = cv2.getNumThreads()
        cv2.setNumThreads(1)
        with threadpool_limits(1):
            yield from _clip_rows(davis)
        cv2.setNumThreads(threads)
        with tempfile.TemporaryDirectory() as folder:
            arguments = ("motion", davis / "JPEGImages/480p/parkour", "--out", folder, "--overwrite")
            yield Row("`gazeslam motion`", "100 frames of 854x480", *median_ms(lambda: gazeslam(*arguments)))
    loop_ms = []
    for detect in (True, False):
        run("crowd", settings={"slam.detect_movers": detect, "budget": {}}, frames=30)
        loop_ms.append(
            run("crowd", settings={"slam.detect_movers": detect, "budget": {}}, frames=500).metrics["loop_ms"]
        )
    yield Row("Loop with mover detection, per frame", "`crowd`", loop_ms[0], "the loop without", loop_ms[1])


def _clip_rows(davis: Path) -> Iterable[Row]:
    images = np.concatenate([read_clip(davis, name)[0][:15] for name in CLIPS])
    for size in ((320, 180), (854, 480)):
        frames = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
        calls = [lambda make=make, frames=frames: list(map(make(), frames)) for make in (ours, baseline)]
        ours_ms, peer_ms = (time_ms / len(frames) for time_ms in median_ms(*calls, seconds=2))
        yield Row(
            "Moving objects, per frame",
            "DAVIS, {}x{}".format(*size),
            ours_ms,
            BASELINE,
            peer_ms,
            "one thread",
        )


def main() -> None:
    if not (davis := shared_data("davis")):
        return
    clips = [read_clip(davis, name) for name in CLIPS]
    print(f"| Method | {' | '.join(CLIPS)} | Mean | Played backwards | Corner crops |\n|---|{'--:|' * 6}")
    for name, make in {
        "`residual`": ours,
        "`paper`": lambda: ours(method="paper"),
        BASELINE: baseline,
    }.items():
        ious = [mean_iou(make(), *clip) for clip in clips]
        backwards = [mean_iou(make(), images[::-1], masks[::-1]) for images, masks in clips]
        cropped = [mean_iou(make(), images[crop], masks[crop]) for images, masks in clips for crop in CROPS]
        figures = [*ious, *map(np.mean, (ious, backwards, cropped))]
        print(f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
