"""Settings of moving-object detection in a video."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from gazeslam.base.errors import suggest
from gazeslam.base.settings import Settings


def colour_rgb(colour: str) -> tuple[int, ...]:
    """The red, green and blue of a CSS colour name or of `#rrggbb`."""
    from PIL import ImageColor

    try:
        return ImageColor.getrgb(colour.replace(" ", ""))[:3]
    except ValueError:
        raise ValueError(f"{colour!r} is not a colour; {suggest(colour, ImageColor.colormap)}") from None


def _check_colour(colour: str) -> str:
    colour_rgb(colour)
    return colour


ColourName = Annotated[str, AfterValidator(_check_colour)]


class MotionSettings(Settings):
    method: Literal["residual", "paper"] = "residual"
    """`residual` looks for flow that the background leaves unexplained; `paper` is the four-module model."""
    target: str | None = Field(None, min_length=1)
    """What to look for: `person`, or a learned target's file. Without one, any shape counts."""
    colour: ColourName | None = None
    """Look for a mover that wears this colour, a CSS name or `#rrggbb`. It replaces a target's colours."""
    contour_bias: bool = True
    """Use the target's contour."""
    colour_bias: bool = True
    """Use `colour`, or the target's colours."""
