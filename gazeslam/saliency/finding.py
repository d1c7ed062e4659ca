"""Finding a pictured target in photographs."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.attention.images import IMAGE_SUFFIXES, iter_frames, list_images
from gazeslam.attention.search.target import Search, Target
from gazeslam.attention.search.top_down import Box, Example
from gazeslam.base.destinations import guarded, protect, require_replaceable
from gazeslam.base.errors import InputError
from gazeslam.base.files import write_text
from gazeslam.base.text import Progress, to_csv
from gazeslam.saliency.batch import Batch
from gazeslam.saliency.drawing import draw_search

MAX_TARGET_PICTURES = 20
_BOX_COLUMNS = ("left", "top", "right", "bottom")


@guarded("find")
def find(
    target: Path | str,
    images: Path | str,
    *,
    box: Box | None = None,
    looks: int = 6,
    whole: bool = False,
    out: Path | str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Search each image for the target, which is one picture or a folder of a few.

    `box` says where the target lies in a single picture that shows more. `whole` runs SIFT everywhere
    instead of in up to `looks` attended places. `out` is a folder for the table and drawings,
    or a CSV file for the table alone; without it nothing is written.
    """
    if not 1 <= looks <= 100:
        raise InputError(f"looks is {looks}; it should lie between 1 and 100")
    learnt = _learn(Path(target), box)
    protect(target, *(list_images(Path(target)) if Path(target).is_dir() else ()))
    batch = Batch(
        Path(images), out, Path("found") if out is not None else None, overwrite, {*IMAGE_SUFFIXES, ".csv"}
    )
    is_table = batch.out.suffix.lower() == ".csv" and not batch.out.is_dir()
    if out is not None:
        require_replaceable(batch.out / "matches.csv")
    rows = []
    for name, image, path in batch.frames(progress):
        search = learnt.search_whole(image) if whole else learnt.search(image, looks)
        rows.append({"image": name, **_describe(search)})
        if out is not None and not is_table:
            batch.write(path, draw_search(image, search))
    if out is not None and (is_table or batch.out.is_dir()):
        _write_table(batch.out if is_table else batch.out / "matches.csv", rows)
    return {"found": sum(row["found"] for row in rows), "images": rows, "failed": batch.failed}


def _learn(target: Path, box: Box | None) -> Target:
    pictures = [image for _, image in islice(iter_frames(target), MAX_TARGET_PICTURES + 1)]
    if len(pictures) > MAX_TARGET_PICTURES:
        raise InputError(f"{target}: a target may have at most {MAX_TARGET_PICTURES} pictures")
    if box is not None:
        height, width = pictures[0].shape[:2]
        if len(pictures) > 1:
            raise InputError(
                f"{target}: a box applies to one picture; crop each of these to the target instead"
            )
        if not (0 <= box[0] < box[2] <= width and 0 <= box[1] < box[3] <= height):
            raise InputError(
                f"{target}: the box {box} is not left, top, right, bottom within {width}x{height}"
            )
    learnt = Target([Example(picture, box) for picture in pictures])
    if not any(picture.can_be_recognised for picture in learnt.pictures):
        logging.getLogger(__name__).warning(
            "%s has too little detail for SIFT to confirm; see the attended places instead", target
        )
    return learnt


def _describe(search: Search) -> dict[str, Any]:
    found = search.recognition
    attended = [{"box": list(box), "score": round(score, 3)} for box, score in search.candidates]
    if found is None:
        return {
            "found": False,
            "box": None,
            "outline": None,
            "likeness": None,
            "inliers": 0,
            "attended": attended,
        }
    edges_uv = found.outline_uv + 0.5
    return {
        "found": True,
        "box": np.rint([*edges_uv.min(axis=0), *edges_uv.max(axis=0)]).astype(int).tolist(),
        "outline": found.outline_uv.round(1).tolist(),
        "likeness": round(found.likeness, 3),
        "inliers": found.inliers,
        "attended": attended,
    }


def _write_table(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    cells = (
        [row["image"], int(row["found"]), *(row["box"] or [None] * 4), row["likeness"], row["inliers"]]
        for row in rows
    )
    write_text(path, to_csv(["image", "found", *_BOX_COLUMNS, "likeness", "inliers"], cells))
