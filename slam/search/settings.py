"""Settings of the search for known objects."""

from typing import Literal

from pydantic import Field

from gazeslam.base.settings import Settings


class SearchSettings(Settings):
    recognition: Literal["attention", "whole-frame"] = "attention"
    """Where SIFT runs: in attended close-ups, or on the whole high-resolution frame."""
    close_ups_per_look: int = Field(3, ge=1, le=16)
    scan: bool = True
    """Turn the head from side to side, pausing to look. False leaves the head to `gaze.policy`."""
