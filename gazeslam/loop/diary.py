"""Numbers that a plug-in logs into the timeline."""

import math
from array import array
from contextvars import ContextVar

import numpy as np

from gazeslam.base.errors import GazeslamError
from gazeslam.results.timeline import BUILT_IN_COLUMNS
from gazeslam.slam.base.geometry import Array

MAX_NAMES = 100


class Diary:
    def __init__(self) -> None:
        self.frame = 0
        self._columns: dict[str, array[float]] = {}

    def note(self, name: str, value: float) -> None:
        if name not in self._columns:
            if name in BUILT_IN_COLUMNS:
                raise GazeslamError(f"log({name}=...): the timeline has that column; choose another name")
            if len(self._columns) == MAX_NAMES:
                raise GazeslamError(f"log({name}=...): a run may log at most {MAX_NAMES} names")
            self._columns[name] = array("d")
        column = self._columns[name]
        column.extend([math.nan] * (self.frame + 1 - len(column)))
        column[self.frame] = value

    def columns(self, frames: int) -> dict[str, Array]:
        """NaN in the frames in which a name was not logged."""
        return {
            name: np.append(rows, np.full(frames, np.nan))[:frames] for name, rows in self._columns.items()
        }


OPEN_DIARY: ContextVar[Diary | None] = ContextVar("diary", default=None)


def log(**numbers: float) -> None:
    """Put numbers into the timeline at the present frame, as in `gazeslam.log(gain=0.3)`.

    Outside a run's frames it does nothing, so a plug-in can be tested alone.
    """
    diary = OPEN_DIARY.get()
    for name, value in numbers.items():
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise GazeslamError(f"log({name}=...) takes one number, not {value!r:.60}") from None
        if diary:
            diary.note(name, number)
