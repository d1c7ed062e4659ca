"""Prints the share of picks found again in real pictures: python scripts/landmark_survival.py DATA

DATA holds gardens-point, rtabmap-samples, oxford-affine and hololens. The picks are the seeder's, for a
camera at rest. The geometry of each pair of pictures is fitted to SIFT matches, in which no model has a part.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import list_images, read_image, to_grey
from gazeslam.attention.maps.pyramid import shrink
from gazeslam.attention.settings import AttentionSettings
from gazeslam.slam.loops.settings import LoopSettings
from gazeslam.slam.mapping.database import SLANT_PRIOR
from gazeslam.slam.tracking.patch.corners import corner_of
from gazeslam.slam.tracking.patch.tracker import PatchTracker
from gazeslam.slam.tracking.protocol import DESCRIPTOR_SIZE, Searches, View
from gazeslam.slam.tracking.seeding import cut_seed

MODELS = ("landmark", "four-cue", "corners", "random")
PICKS, LEAST_INLIERS, SEARCH_SIGMA_PX, EPIPOLAR_PX = 10, 25, 5.0, 2.0
Pair = tuple[Path, Path]


def pairs_of(data: Path) -> dict[str, list[Pair]]:
    left, right = (list_images(data / "gardens-point" / name) for name in ("day_left", "day_right"))
    laps, walk = list_images(data / "rtabmap-samples" / "samples"), list_images(data / "hololens" / "rgb")
    scenes = [list_images(data / "oxford-affine" / name) for name in ("graf", "boat", "leuven")]
    return {
        "Gardens Point, the other side of the path": list(zip(right, left, strict=True)),
        "RTAB-Map corridors, the next lap": list(zip(laps, laps[40:], strict=False)),
        "HoloLens walk, a second later": list(zip(walk[::4], walk[5::4], strict=False)),
        "Oxford, images 2 to 4": [(scene[0], later) for scene in scenes for later in scene[1:4]],
    }


def fit_geometry(first: np.ndarray, later: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The homography that says where to search, and the fundamental matrix that checks what is found."""
    sift = cv2.SIFT_create(500)
    (points, described), (later_points, later_described) = (
        sift.detectAndCompute(x, None) for x in (first, later)
    )
    if min(len(points), len(later_points)) < LEAST_INLIERS:
        return None
    nearest = cv2.BFMatcher().knnMatch(described, later_described, 2)
    matches = [
        (points[a.queryIdx].pt, later_points[a.trainIdx].pt)
        for a, b in nearest
        if a.distance < 0.8 * b.distance
    ]
    if len(matches) < LEAST_INLIERS:
        return None
    ends = np.float32(matches).swapaxes(0, 1).copy()
    fundamental, agree = cv2.findFundamentalMat(*ends, cv2.USAC_DEFAULT, EPIPOLAR_PX)
    if fundamental is None or agree.sum() < LEAST_INLIERS:
        return None
    homography = cv2.findHomography(*ends[:, agree.ravel() > 0], cv2.RANSAC, 2 * SEARCH_SIGMA_PX)[0]
    return None if homography is None else (homography, fundamental)


def picks(attention: Attention, view: View) -> Iterator[tuple[tuple[float, float], np.ndarray]]:
    seeds, taken_uv = [], np.zeros((0, 2))
    for region in attention.regions(view.image, 3 * PICKS + 4):
        if pixel := corner_of(view.grey, region, taken_uv, 0.07 * np.sqrt(view.grey.size)):
            seeds.append(cut_seed(view, region, pixel))
            taken_uv = np.vstack([taken_uv, pixel])
    return ((seed.pixel_uv, seed.patch) for seed in sorted(seeds, key=lambda seed: seed.flaws)[:PICKS])


def found_again(
    attention: Attention, first: View, later: View, homography: np.ndarray, fundamental: np.ndarray
) -> tuple[int, int]:
    """How many picks pass the loop closer's tests on their epipolar line, and how many should be in view."""
    if not (chosen := list(picks(attention, first))):
        return 0, 0
    pixels_uv, patches = map(np.array, zip(*chosen, strict=True))
    count, points = len(chosen), np.column_stack([pixels_uv, np.ones(len(chosen))])
    mapped = points @ homography.T
    expected_uv, warps = mapped[:, :2] / mapped[:, 2:], np.zeros((count, 3, 3))
    warps[:, :2, :2] = (homography[:2, :2] - expected_uv[:, :, None] * homography[2, :2]) / mapped[
        :, 2:, None
    ]
    is_in_view = ((expected_uv > 5) & (expected_uv < np.subtract(later.grey.shape[::-1], 5))).all(axis=1)
    is_in_view &= np.abs(np.log(np.maximum(np.linalg.det(warps[:, :2, :2]), 1e-9))) < 2
    searches = Searches(
        expected_uv,
        np.tile(SEARCH_SIGMA_PX**2 * np.eye(2), (count, 1, 1)),
        patches,
        warps,
        np.tile(SLANT_PRIOR, (count, 1, 1)),
        np.zeros((count, 2)),
        np.zeros(count, bool),
        np.zeros((count, DESCRIPTOR_SIZE)),
    )
    found = PatchTracker().find(later, Searches._make(column[is_in_view] for column in searches))
    lines, loops = points[is_in_view] @ fundamental.T, LoopSettings()
    off_px = np.abs((lines[:, :2] * found.pixels_uv).sum(axis=1) + lines[:, 2]) / np.hypot(*lines[:, :2].T)
    is_found = (found.scores > loops.least_score) & (found.scores - found.rival_scores > loops.least_lead)
    return int((is_found & (off_px < EPIPOLAR_PX)).sum()), int(is_in_view.sum())


def view_of(path: Path) -> View:
    image = shrink(read_image(path), 480 * 272)
    return View(image, to_grey(image), np.zeros(2))


def main(data: Path) -> None:
    models = [Attention(AttentionSettings(model=name)) for name in MODELS]
    print(f"| Pictures | Pairs | {' | '.join(f'`{name}`' for name in MODELS)} | `landmark` over `corners` |")
    print("|---" + "|--:" * (len(MODELS) + 2) + "|")
    for name, pairs in pairs_of(data).items():
        rows = []
        for first, later in (map(view_of, pair) for pair in pairs):
            if geometry := fit_geometry(first.grey, later.grey):
                rows.append([found_again(model, first, later, *geometry) for model in models])
        counts = np.array(rows)
        shares = np.divide(*counts.sum(axis=0).T)
        drawn = np.divide(
            *counts[np.random.default_rng(0).integers(len(rows), size=(2000, len(rows)))].sum(axis=1).T
        )
        low, high = np.percentile(drawn[0] / drawn[2], (2.5, 97.5))
        cells = " | ".join(f"{share:.2f}" for share in shares)
        print(f"| {name} | {len(rows)} | {cells} | {shares[0] / shares[2]:.2f} ({low:.2f} to {high:.2f}) |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
