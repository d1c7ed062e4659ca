"""The object sought: learning it, storing it, and telling it from other movers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field, ValidationError

from gazeslam.attention.motion.settings import MotionSettings
from gazeslam.attention.motion.target.colours import SalienceDescriptor
from gazeslam.attention.motion.target.contour import (
    WALKING_PERSON,
    fill,
    fit_contour,
    learn_contour,
    start_state,
)
from gazeslam.base.errors import InputError
from gazeslam.base.files import read_text, write_text
from gazeslam.base.settings import Settings

_LEAST_COLOUR_SHARE = 0.15  # a shirt covers about a third of a person
_LEAST_CONTOUR_IOU = 0.45

_Bounded = Annotated[float, Field(ge=-100, le=100)]
_Sigma = Annotated[float, Field(ge=1e-3, le=100)]


class _TargetFile(Settings):
    format: Literal["gazeslam motion target"]
    version: Literal[1]
    control_points: list[tuple[_Bounded, _Bounded]] = Field(min_length=4, max_length=256)
    colour_mean: tuple[_Bounded, _Bounded, _Bounded]
    colour_sigma: tuple[_Sigma, _Sigma, _Sigma]


@dataclass(frozen=True)
class MovingTarget:
    """What top-down bias knows. A part that is None gives no bias."""

    control_points: np.ndarray | None = None
    colours: SalienceDescriptor | None = None

    def accepts(self, image_rgb: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> bool:
        """Whether the object under a mask has the target's colours and outline."""
        if self.colours is not None and self.colours.matches(image_rgb[mask]).mean() < _LEAST_COLOUR_SHARE:
            return False
        if self.control_points is None:
            return True
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        outline = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2)))
        start = start_state((left + width / 2, top + height / 2), height)
        inside = fill(fit_contour(self.control_points, outline, start[None], rng).curve_uv, mask.shape)
        return bool((inside & mask).sum() >= _LEAST_CONTOUR_IOU * (inside | mask).sum())


def choose_target(settings: MotionSettings) -> MovingTarget:
    known = MovingTarget()
    if settings.target is not None:
        is_person = settings.target.lower() == "person"
        known = MovingTarget(WALKING_PERSON) if is_person else _read_target(Path(settings.target))
    colours = known.colours if settings.colour is None else SalienceDescriptor.of_colour(settings.colour)
    return MovingTarget(
        known.control_points if settings.contour_bias else None, colours if settings.colour_bias else None
    )


def write_target(path: Path, image_rgb: np.ndarray, mask: np.ndarray) -> None:
    """Learn the object under a mask, and store it as JSON."""
    colours = SalienceDescriptor.of_pixels(image_rgb[mask])
    stored = _TargetFile(
        format="gazeslam motion target",
        version=1,
        control_points=learn_contour(mask).round(4).tolist(),
        colour_mean=colours.mean.round(4).tolist(),
        colour_sigma=colours.sigma.round(4).tolist(),
    )
    write_text(path, stored.model_dump_json() + "\n")


def _read_target(path: Path) -> MovingTarget:
    if not path.is_file():
        raise InputError(f"{path}: no such file; a target is 'person' or a file from `gazeslam contour`")
    try:
        stored = _TargetFile.model_validate_json(read_text(path))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join([*map(str, fault["loc"][:1]), fault["msg"]])
        raise InputError(f"{path}: not a target from `gazeslam contour` ({cause})") from None
    colours = SalienceDescriptor(np.array(stored.colour_mean), np.array(stored.colour_sigma))
    return MovingTarget(np.array(stored.control_points), colours)
