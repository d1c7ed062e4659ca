"""The `[budget]` table: limits on a run's metrics, by the metric's name."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from gazeslam.base.settings import Settings


class Limits(Settings):
    """`min` and `max` bind every run. The others bind the seeds of a sweep or a test taken together."""

    min: float | None = None
    max: float | None = None
    median_min: float | None = None
    median_max: float | None = None
    mean_min: float | None = None
    mean_max: float | None = None


def _bare_number_is_max(limits: Any) -> Any:
    return limits if isinstance(limits, dict | Limits) else {"max": limits}


Budget = dict[str, Annotated[Limits, BeforeValidator(_bare_number_is_max)]]
