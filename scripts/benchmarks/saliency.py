"""The saliency models, the commands on photographs and recognition, each beside its peer."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from harness import Row, gazeslam, in_peer_environment, median_ms, shared_data

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import read_image, to_grey, write_image
from gazeslam.attention.search.target import Target
from gazeslam.attention.search.top_down import Example
from gazeslam.attention.settings import AttentionSettings
from gazeslam.attention.sift import describe_points

FINE_GRAINED, RESIDUAL, BOOLEAN_MAPS = (
    "OpenCV fine-grained",
    "OpenCV spectral residual",
    "Boolean Map Saliency",
)
PEER_OF = {
    "four-cue": FINE_GRAINED,
    "vocus": FINE_GRAINED,
    "statistical": BOOLEAN_MAPS,
    "blend": BOOLEAN_MAPS,
    "spectral": RESIDUAL,
}
OPENCV_TIMES = """
import json, sys, timeit, cv2
cv2.setNumThreads(1)
image = cv2.imread(sys.argv[1])
def median_ms(model):
    times_s = timeit.repeat(lambda: model.computeSaliency(image), number=1, repeat=int(sys.argv[2]))
    return 1e3 * sorted(times_s)[len(times_s) // 2]
kinds = cv2.saliency.StaticSaliencyFineGrained_create, cv2.saliency.StaticSaliencySpectralResidual_create
print(json.dumps([median_ms(kind()) for kind in kinds]))
"""
OPENCV_FOLDER = """
import pathlib, sys, cv2
model = cv2.saliency.StaticSaliencyFineGrained_create()
for path in pathlib.Path(sys.argv[1]).iterdir():
    levels = cv2.convertScaleAbs(model.computeSaliency(cv2.imread(str(path)))[1], alpha=255)
    cv2.imwrite(f"{sys.argv[2]}/{path.stem}.png", levels)
"""


def boolean_map_saliency(rgb: np.ndarray) -> np.ndarray:
    """After Zhang and Sclaroff: threshold whitened Lab every 8 levels; sum what the border cannot reach."""
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).reshape(-1, 3).astype(np.float32)
    variances, axes = np.linalg.eigh(np.cov(lab.T) + np.eye(3))
    whitened = (lab @ (axes / np.sqrt(variances)).astype(np.float32)).reshape(rgb.shape)
    total = np.zeros(rgb.shape[:2], np.float32)
    for channel in cv2.split(whitened):
        levels = cv2.normalize(channel, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        for threshold in range(0, 255, 8):
            for polarity in (cv2.THRESH_BINARY, cv2.THRESH_BINARY_INV):
                mask = cv2.threshold(levels, threshold, 1, polarity)[1]
                mask = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1)
                cv2.floodFill(mask, None, (0, 0), 0)
                mask = cv2.dilate(mask[1:-1, 1:-1], np.ones((7, 7), np.uint8))
                if area := cv2.countNonZero(mask):
                    cv2.add(total, area**-0.5, total, mask)
    return total


def model_rows(photograph: np.ndarray, size: tuple[int, int], folder: Path) -> Iterator[Row]:
    image, is_small = cv2.resize(photograph, size, interpolation=cv2.INTER_AREA), size[0] <= 320
    write_image(folder / "image.bmp", image)
    opencv_ms = json.loads(in_peer_environment(OPENCV_TIMES, folder / "image.bmp", 101 if is_small else 1))
    peers_ms = dict(zip((FINE_GRAINED, RESIDUAL), opencv_ms, strict=True))
    if is_small:
        peers_ms[BOOLEAN_MAPS] = median_ms(partial(boolean_map_saliency, image), seconds=0.5)[0]
    for model, peer in PEER_OF.items():
        peer = peer if peer in peers_ms else FINE_GRAINED
        [ours_ms] = median_ms(
            partial(Attention(AttentionSettings(model=model)).saliency_map, image), seconds=0.3
        )
        note = "the peer is grey only" if peer == RESIDUAL else ""
        yield Row(f"saliency map, {model}", "{}x{}".format(*size), ours_ms, peer, peers_ms[peer], note)


def region_row(photograph: np.ndarray) -> Row:
    image, attention, sift = cv2.resize(photograph, (320, 240)), Attention(), cv2.SIFT_create(10)

    def ours() -> None:
        describe_points(
            to_grey(image), np.array([each.centre_uv for each in attention.regions(image, 10)]), 32
        )

    ours_ms, peer_ms = median_ms(ours, lambda: sift.detectAndCompute(to_grey(image), None), seconds=0.5)
    return Row("10 regions with SIFT descriptors", "320x240", ours_ms, "OpenCV SIFT, 10 points", peer_ms)


def recognition_rows(oxford: Path) -> Iterator[Row]:
    image = cv2.resize(read_image(oxford / "graf" / "img3.png"), (1280, 960))
    for state, scene in (("present", "graf"), ("absent", "boat")):
        target = Target([Example(read_image(oxford / scene / "img1.png"), (300, 200, 500, 400))])
        ours_ms, peer_ms = median_ms(partial(target.search, image), partial(target.search_whole, image))
        yield Row(f"find, target {state}", "1280x960", ours_ms, "SIFT on the whole frame", peer_ms)


def command_rows(osie: Path, folder: Path) -> Iterator[Row]:
    photographs = folder / "photographs"
    photographs.mkdir()
    for path in sorted((osie / "images").iterdir())[:50]:
        (photographs / path.name).write_bytes(path.read_bytes())
    ours_ms, peer_ms = median_ms(
        partial(gazeslam, "saliency", photographs, "--out", folder / "maps", "--overwrite"),
        partial(in_peer_environment, OPENCV_FOLDER, photographs, folder),
    )
    yield Row(
        "`gazeslam saliency`", "50 photographs, 800x600", ours_ms, f"a script with {FINE_GRAINED}", peer_ms
    )


def rows() -> Iterator[Row]:
    osie, oxford = shared_data("osie"), shared_data("oxford-affine")
    if osie:
        photograph = read_image(osie / "images" / "1126.jpg")
        with tempfile.TemporaryDirectory() as folder:
            for size in ((320, 240), (4000, 3000)):
                yield from model_rows(photograph, size, Path(folder))
            yield region_row(photograph)
            yield from command_rows(osie, Path(folder))
    if oxford:
        yield from recognition_rows(oxford)
