"""The saliency models, the commands on photographs and recognition, each beside its peer."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from harness import Row, gazeslam, in_peer_environment, median_ms, shared_data

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import read_image, to_grey, write_image
from gazeslam.attention.maps.pyramid import resize, size_of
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
    "landmark": FINE_GRAINED,
    "four-cue": FINE_GRAINED,
    "vocus": FINE_GRAINED,
    "statistical": BOOLEAN_MAPS,
    "blend": BOOLEAN_MAPS,
    "spectral": RESIDUAL,
}
MAP_SIZE = (80, 60)
# `at_map_size` for the peers' environment, which lacks gazeslam. It makes the same fast halvings.
OPENCV_MAP = f"""
import json, pathlib, sys, timeit, cv2
cv2.setNumThreads(1)
fine_grained = cv2.saliency.StaticSaliencyFineGrained_create()
residual = cv2.saliency.StaticSaliencySpectralResidual_create()
residual.setImageWidth({MAP_SIZE[0]})
residual.setImageHeight({MAP_SIZE[1]})
def saliency(model, image):
    small = image
    while small.shape[1] >= 2 * {MAP_SIZE[0]}:
        small = cv2.resize(small, (small.shape[1] // 2, small.shape[0] // 2))
    return cv2.resize(model.computeSaliency(cv2.resize(small, {MAP_SIZE}))[1], image.shape[1::-1])
"""
OPENCV_TIMES = f"""{OPENCV_MAP}
image = cv2.imread(sys.argv[1])
def median_ms(model):
    times_s = timeit.repeat(lambda: saliency(model, image), number=1, repeat=int(sys.argv[2]))
    return 1e3 * sorted(times_s)[len(times_s) // 2]
print(json.dumps([median_ms(fine_grained), median_ms(residual)]))
"""
OPENCV_FOLDER = f"""{OPENCV_MAP}
for path in pathlib.Path(sys.argv[1]).iterdir():
    levels = cv2.convertScaleAbs(saliency(fine_grained, cv2.imread(str(path))), alpha=255)
    cv2.imwrite(str(pathlib.Path(sys.argv[2], path.stem + ".png")), levels)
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
                mask = cv2.dilate(mask[1:-1, 1:-1], None)  # 7x7 at 320x240
                if area := cv2.countNonZero(mask):
                    cv2.add(total, area**-0.5, total, mask)
    return total


def at_map_size(compute: Callable[[np.ndarray], np.ndarray], image: np.ndarray) -> np.ndarray:
    """A peer's map, made as ours are: from a reduced copy, and enlarged again."""
    return resize(compute(resize(image, MAP_SIZE)), size_of(image))


def model_rows(photograph: np.ndarray, size: tuple[int, int], folder: Path) -> Iterator[Row]:
    image = cv2.resize(photograph, size, interpolation=cv2.INTER_AREA)
    write_image(folder / "image.bmp", image)
    opencv_ms = json.loads(
        in_peer_environment(OPENCV_TIMES, folder / "image.bmp", 101 if size[0] <= 320 else 11)
    )
    peers_ms = dict(zip((FINE_GRAINED, RESIDUAL), opencv_ms, strict=True))
    [peers_ms[BOOLEAN_MAPS]] = median_ms(partial(at_map_size, boolean_map_saliency, image), seconds=0.3)
    for model, peer in PEER_OF.items():
        [ours_ms] = median_ms(
            partial(Attention(AttentionSettings(model=model)).saliency_map, image), seconds=0.3
        )
        note = "both at 80x60, then enlarged" + ("" if peer == BOOLEAN_MAPS else "; the peer is grey only")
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
        "`gazeslam saliency`",
        "50 photographs, 800x600",
        ours_ms,
        f"a script with {FINE_GRAINED}",
        peer_ms,
        "both at 80x60; start-up included",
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
