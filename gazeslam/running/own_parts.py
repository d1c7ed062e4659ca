"""What users add to a run besides the parts themselves: options for them, and metrics of their own."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gazeslam.base.errors import GazeslamError, InputError, no_exit
from gazeslam.base.text import describe_error
from gazeslam.plugins import METRIC_PREFIX, Plugin, options_not_taken
from gazeslam.results.result import RunResult
from gazeslam.scores.glossary import ALL_MEANINGS, OTHER_NAMES
from gazeslam.slam.gaze.policies import GAZE_POLICIES

OwnMetrics = Mapping[str, Callable[[RunResult], Any]]


def gaze_plugin(settings: Any, plugins: Mapping[str, Plugin]) -> Plugin:
    """A built-in policy is made just as a user's is."""
    name = settings.gaze.policy
    return plugins.get("gaze.policy") or Plugin("gaze.policy", name, target=GAZE_POLICIES[name])


def unused_options(settings: Any, plugins: Mapping[str, Plugin]) -> dict[str, str]:
    """The options that no part takes, by dotted key, each with its complaint."""
    if hasattr(settings, "gaze"):
        plugins = {**plugins, "gaze.policy": gaze_plugin(settings, plugins)}
    tables = [name for name in ("attention", "gaze", "slam") if hasattr(settings, name)]
    return {
        key: complaint
        for table in tables
        for key, complaint in options_not_taken(table, getattr(settings, table).options, plugins).items()
    }


def require_options_used(settings: Any, plugins: Mapping[str, Plugin]) -> None:
    if unused := unused_options(settings, plugins):
        raise InputError("\n".join(unused.values()))


def own_metric_names(plugins: Mapping[str, Plugin]) -> list[str]:
    names = [key.removeprefix(METRIC_PREFIX) for key in plugins if key.startswith(METRIC_PREFIX)]
    for name in names:
        if not name.isidentifier():
            raise InputError(f"{METRIC_PREFIX}{name}: a metric's name is letters, digits and underscores")
        if name in ALL_MEANINGS or name in OTHER_NAMES:
            raise InputError(f"{METRIC_PREFIX}{name}: the results already have {name}; choose another name")
    return names


def load_own_metrics(plugins: Mapping[str, Plugin]) -> OwnMetrics:
    functions = {name: plugins[METRIC_PREFIX + name].load() for name in own_metric_names(plugins)}
    for name, function in functions.items():
        plugins[METRIC_PREFIX + name].check(function)
    return functions


def add_own_metrics(functions: OwnMetrics, result: RunResult) -> None:
    """One that raises fails the run, but does not cost it its other results."""
    for name, function in functions.items():
        result.metrics.setdefault("own_metrics", []).append(name)
        try:
            with no_exit():
                result.metrics[name] = _as_figure(function(result))
        except Exception as error:
            result.metrics.update({name: None, "status": "failed"})
            result.metrics.setdefault("error", f"{METRIC_PREFIX}{name}: {describe_error(error)}")


def _as_figure(value: Any) -> float | None:
    if value is not None and not isinstance(value, numbers.Real | np.bool_):
        raise GazeslamError(f"it returned {value!r:.60}; a metric is one number, or None")
    return None if value is None or not np.isfinite(float(value)) else float(value)
