"""The base of every module's settings class."""

from pathlib import PurePath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict


class Settings(BaseModel):
    """Frozen, typed settings. A string under a field is its documentation."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    def __setstate__(self, state: dict[Any, Any]) -> None:
        type(self).model_rebuild()  # a worker may get a table whose class it has not yet had cause to build
        super().__setstate__(state)


def _storable(value: Any) -> Any:
    """As TOML will give it back, so that a run's saved settings repeat it."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(name): _storable(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    if not isinstance(value, int | float | str | PurePath):
        raise ValueError(f"an option holds numbers, text, true or false, lists and tables; not {value!r:.60}")
    return str(value) if isinstance(value, PurePath) else value


Options = Annotated[dict[str, Any], AfterValidator(_storable)]
