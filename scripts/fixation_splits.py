"""Which pictures the shipped saliency models learn from, and which they are only scored on."""

from pathlib import Path
from typing import NamedTuple

from gazeslam.saliency.fixations.datasets import Stimulus, read_dataset


class Split(NamedTuple):
    training: list[Stimulus]
    held_out: list[Stimulus]


def split(data: Path, name: str) -> Split:
    """Of `osie`, 1126 onwards is held out. Of `mit1003`, whose names group like pictures, every third."""
    stimuli = read_dataset(data / name)
    if name == "osie":
        return Split(stimuli[:125], stimuli[125:])
    return Split([each for index, each in enumerate(stimuli) if index % 3 != 2], stimuli[2::3])
