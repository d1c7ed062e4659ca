"""Moving objects in a video or a folder of frames."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from time import perf_counter
from typing import Any

import numpy as np

from gazeslam.attention.images import iter_frames, list_images, write_image
from gazeslam.attention.motion.detector import Motion, MotionDetector
from gazeslam.attention.motion.settings import MotionSettings
from gazeslam.base.destinations import choose_folder, guarded, protect, require_replaceable
from gazeslam.base.errors import InputError
from gazeslam.base.files import write_text
from gazeslam.base.text import Progress, to_csv
from gazeslam.motion.masks import mask_iou, read_mask
from gazeslam.motion.overlay import overlay_video
from gazeslam.scenarios.validation import validate

_TRACK_COLUMNS = (
    *("frame", "index", "track", "left_px", "top_px", "right_px", "bottom_px"),
    *("u_px_per_frame", "v_px_per_frame"),
)


@guarded("motion")
def detect_motion(
    frames: Path | str,
    out: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    truth: Path | str | None = None,
    video: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write a mask of the moving objects in each frame, and `tracks.csv`, and return a summary.

    `settings` has the keys of `MotionSettings`. `truth` is a folder of true masks, named like the
    frames, which adds `mean_iou` over all frames but the first and the last.
    """
    source = Path(frames)
    chosen = validate(MotionSettings, {}, "motion", settings)
    true_masks = {path.stem: path for path in list_images(Path(truth))} if truth else {}
    protect(source, truth)
    folder = choose_folder(out, Path("runs", f"motion-{source.resolve().stem}"), overwrite)
    require_replaceable(folder / "tracks.csv")
    if video:
        require_replaceable(folder / "video.mp4")
    total = len(list_images(source)) if source.is_dir() else None
    rows: list[list[Any]] = []
    times_s, ious = [], []
    with ExitStack() as stack:
        show = stack.enter_context(overlay_video(folder / "video.mp4")) if video else None
        for index, (name, image, motion, time_s) in enumerate(_detect(source, MotionDetector(chosen))):
            stem = Path(name).stem
            if truth:
                if stem not in true_masks:
                    raise InputError(f"{truth}: no true mask for the frame {name}")
                ious.append(mask_iou(motion.mask, read_mask(true_masks[stem], motion.mask.shape)))
            require_replaceable(folder / f"{stem}.png")
            write_image(folder / f"{stem}.png", motion.mask.view(np.uint8) * 255)
            if index == 0:  # whatever ends the loop, the tracks so far are kept
                stack.callback(lambda: write_text(folder / "tracks.csv", to_csv(_TRACK_COLUMNS, rows)))
            for mover in motion.objects:
                speeds = (round(speed, 2) for speed in mover.velocity_px_per_frame)
                rows.append([name, index, mover.track_id, *mover.box, *speeds])
            times_s.append(time_s)
            if show:
                show(image, motion)
            if progress:
                progress(index + 1, total)
    return {
        "out": str(folder),
        "method": chosen.method,
        "frames": len(times_s),
        "frames_with_movers": len({row[1] for row in rows}),
        "tracks": len({row[2] for row in rows}),
        "median_frame_ms": 1e3 * float(np.median(times_s)),
    } | ({"mean_iou": fmean(ious[1:-1] or ious[1:])} if truth else {})


def _detect(source: Path, detector: MotionDetector) -> Iterator[tuple[str, np.ndarray, Motion, float]]:
    """Each frame's name, image, movers and detection time."""
    names_by_stem: dict[str, str] = {}
    frames = iter_frames(source)
    first_two = list(islice(frames, 2))
    if len(first_two) < 2:
        raise InputError(f"{source}: motion needs at least two frames; give a video or a folder of frames")
    for name, image in chain(first_two, frames):
        if (other := names_by_stem.setdefault(Path(name).stem.casefold(), name)) != name:
            raise InputError(f"{source}: {other} and {name} would get the same mask file; remove one")
        start_s = perf_counter()
        try:
            motion = detector.step(image)
        except InputError as error:
            raise InputError(f"{source}: {name}: {error}") from None
        yield name, image, motion, perf_counter() - start_s
