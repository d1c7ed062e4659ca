"""Saliency maps and salient regions of photographs."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gazeslam.attention.attend import Attention, Region
from gazeslam.attention.fixation import fixation_map
from gazeslam.attention.images import read_image
from gazeslam.attention.maps.peaks import unit_range
from gazeslam.attention.maps.pyramid import resize, size_of
from gazeslam.base.destinations import guarded
from gazeslam.base.text import Progress
from gazeslam.overrides import SettingsLike
from gazeslam.saliency.batch import Batch
from gazeslam.saliency.choice import Model, choose_attention
from gazeslam.saliency.drawing import draw_saliency

_OVERLAY_REGIONS = 5


def saliency_map(
    image: np.ndarray | Path | str, model: Model = None, settings: SettingsLike = None, *, raw: bool = False
) -> np.ndarray:
    """Where people would look: float32 in 0-1, at the image's size.

    `raw` gives the map that regions come from instead, with no blur and no centre bias.
    """
    pixels = _pixels(image)
    return resize(predict(choose_attention(model, settings), pixels, raw), size_of(pixels))


def salient_regions(
    image: np.ndarray | Path | str, count: int = 10, model: Model = None, settings: SettingsLike = None
) -> list[Region]:
    """Up to `count` regions, strongest first, as SLAM would choose them."""
    return choose_attention(model, settings, "four-cue").regions(_pixels(image), count)


@guarded("saliency")
def write_saliency_maps(
    images: Path | str,
    model: Model = None,
    settings: SettingsLike = None,
    *,
    out: Path | str | None = None,
    overwrite: bool = False,
    raw: bool = False,
    overlay: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write `<stem>.png` for an image, a folder or a video. Damaged files are listed under `failed`."""
    attention = choose_attention(model, settings)
    batch = Batch(Path(images), out, Path("saliency"), overwrite)
    written = []
    for _, image, path in batch.frames(progress):
        values = predict(attention, image, raw)
        levels = resize(cv2.convertScaleAbs(values, alpha=255), size_of(image))
        batch.write(path, levels)
        if overlay:
            picture = draw_saliency(image, levels, attention.regions(image, _OVERLAY_REGIONS))
            batch.write(path.parent / "overlays" / path.name, picture)
        written.append(str(path))
    return {"model": attention.settings.model, "out": str(batch.out), "maps": written, "failed": batch.failed}


def predict(attention: Attention, image: np.ndarray, raw: bool = False) -> np.ndarray:
    """The map in 0-1, at the model's own size."""
    values = attention.native_map(image)
    return unit_range(values) if raw else fixation_map(values, attention.settings.model_settings)


def _pixels(image: np.ndarray | Path | str) -> np.ndarray:
    return image if isinstance(image, np.ndarray) else read_image(image)
