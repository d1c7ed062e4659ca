"""A limit of a budget that a run, or a sweep, did not keep."""

from typing import NamedTuple

from gazeslam.base.text import format_value


class Miss(NamedTuple):
    metric: str
    value: float | None
    bound: str  # min or max
    limit: float
    summary: str = ""  # mean or median over seeds; empty for one run

    def __str__(self) -> str:
        figure = f"{self.summary} {self.metric}".strip()
        wanted = f"at {'least' if self.bound == 'min' else 'most'} {format_value(self.limit)}"
        found = "could not be measured" if self.value is None else f"is {format_value(self.value)}"
        return f"{figure} {found}; the budget is {wanted}"
