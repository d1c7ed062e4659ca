"""The accuracy figures of docs/attention.md: `python scripts/attention_quality.py DATA [--only PART]`."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from fixation_splits import split

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import list_images, read_image
from gazeslam.attention.maps.pyramid import blur, size_of
from gazeslam.attention.search.recognition import UNIT_SQUARE, transform
from gazeslam.attention.search.target import Target
from gazeslam.attention.search.top_down import Example
from gazeslam.attention.settings import MODEL_NAMES, AttentionSettings
from gazeslam.saliency.fixations.scoring import SCORES, score_stimuli

POINTS, SPACING_PX = 10, 40


def fixations(data: Path) -> None:
    for name in ("osie", "mit1003"):
        print(f"| Model, on {name} | AUC-Judd | sAUC | NSS | CC | SIM | KL | Standard error of NSS |")
        stimuli = split(data, name).held_out
        for model in MODEL_NAMES[1:6]:
            scores, _ = score_stimuli(Attention(AttentionSettings(model=model)), stimuli)
            figures = [*(scores[key] for key in SCORES), scores["standard_error"]["nss"]]
            print("|", " | ".join([model, *(f"{figure:.3f}" for figure in figures)]), "|")
        print("|", " | ".join(["centre only", *(f"{scores['centre'][key]:.3f}" for key in SCORES)]), "|")


def shared_centres(model: str, image: np.ndarray, other_from_image: np.ndarray) -> np.ndarray:
    """The strongest region centres in the area that the other image shows too."""
    spacing = SPACING_PX / np.sqrt(np.prod(size_of(image)))
    regions = Attention(AttentionSettings(model=model, region_spacing=spacing)).regions(image, 200)
    centres_uv = np.array([region.centre_uv for region in regions])
    there_uv = transform(other_from_image, centres_uv)
    return centres_uv[((there_uv >= 0) & (there_uv < size_of(image))).all(axis=1)][:POINTS]


def repeatability(data: Path) -> None:
    """The share of image 1's ten strongest regions that lie near one of the ten in images 2, 3 and 4."""
    print("| Model | within 5 px | within 10 px | within 20 px |")
    for model in MODEL_NAMES:
        gaps_px = []
        for scene in (data / "oxford-affine" / name for name in ("graf", "boat", "leuven")):
            for number in (2, 3, 4):
                later_from_first = np.loadtxt(scene / f"H1to{number}p")
                first_uv = shared_centres(model, read_image(scene / "img1.png"), later_from_first)
                later_uv = shared_centres(
                    model, read_image(scene / f"img{number}.png"), np.linalg.inv(later_from_first)
                )
                offsets_px = transform(later_from_first, first_uv)[:, None] - later_uv
                gaps_px += list(np.linalg.norm(offsets_px, axis=2).min(axis=1))
        print("|", " | ".join([model, *(f"{np.mean(np.less(gaps_px, px)):.2f}" for px in (5, 10, 20))]), "|")


def paste(
    poster: np.ndarray, photograph: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The poster at 80 to 400 px, turned, foreshortened and relit, in a 1280x960 scene; and its centre."""
    scene = cv2.resize(photograph, (1280, 960), interpolation=cv2.INTER_CUBIC)
    side_px, centre_uv = np.exp(random.uniform(np.log(80), np.log(400))), random.uniform(200, (1080, 760))
    scale = side_px / np.sqrt(np.prod(size_of(poster)))
    sides_px = np.multiply(size_of(poster), (scale * random.uniform(0.6, 1), scale))
    turn = cv2.getRotationMatrix2D((0, 0), random.uniform(-30, 30), 1)[:, :2]
    corners_uv = centre_uv + (UNIT_SQUARE - 0.5) * sides_px @ turn + random.normal(0, 0.02 * side_px, (4, 2))
    warp = cv2.getPerspectiveTransform(np.float32(UNIT_SQUARE * size_of(poster)), np.float32(corners_uv))
    light = np.diag(random.uniform(0.6, 1.15) * random.uniform(0.93, 1.07, 3))
    lit = cv2.transform(blur(poster, 0.45 / scale), light)
    cv2.warpPerspective(lit, warp, (1280, 960), scene, borderMode=cv2.BORDER_TRANSPARENT)
    return scene, corners_uv.mean(axis=0)


def recognition(data: Path) -> None:
    """Posters pasted into OSIE 1126-1250. Each scene is also searched for a poster that it lacks."""
    posters = [read_image(path) for path in list_images(data / "posters")]
    targets = [Target([Example(poster)]) for poster in posters]
    random = np.random.default_rng(0)
    results: dict[str, list[tuple[bool, float]]] = {
        "attention": [],
        "attention, absent": [],
        "whole frame": [],
    }
    for index, path in enumerate(list_images(data / "osie" / "images")[125:]):
        scene, centre_uv = paste(posters[index % len(posters)], read_image(path), random)
        present, absent = targets[index % len(posters)], targets[(index + 9) % len(posters)]
        for name, search in zip(results, (present.search, absent.search, present.search_whole), strict=True):
            start_s = time.process_time()
            found = search(scene).recognition
            counts = found and (
                "absent" in name or np.linalg.norm(found.outline_uv.mean(axis=0) - centre_uv) < 20
            )
            results[name].append((bool(counts), time.process_time() - start_s))
    for name, rows in results.items():
        share, mean_s = np.mean(rows, axis=0)
        print(f"{name}: reported in {share:.1%} of {len(rows)} scenes, {1e3 * mean_s:.0f} ms of CPU each")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fixations, repeatability, recognition)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that holds osie, mit1003, oxford-affine and posters"
    )
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.data)
