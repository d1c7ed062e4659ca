"""The `[budget]` table: limits on a run's metrics, by the metric's name."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gazeslam.base.settings import Settings


class Limits(Settings):
    """`min` and `max` bind every run. The others bind the seeds of a sweep or a test taken together."""

    min: float | None = None
    max: float | None = None
    median_min: float | None = None
    median_max: float | None = None
    mean_min: float | None = None
    mean_max: float | None = None
    allowance: float | None = Field(None, ge=0, lt=1)
    """The share of a sweep's runs that may miss `min` or `max`. Limits with the same allowance share it."""


def _bare_number_is_max(limits: Any) -> Any:
    return limits if isinstance(limits, dict | Limits) else {"max": limits}


Budget = dict[str, Annotated[Limits, BeforeValidator(_bare_number_is_max)]]
