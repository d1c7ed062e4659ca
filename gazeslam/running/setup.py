"""All that defines a simulated run, checked and ready to be sent to a worker."""

import logging
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from gazeslam.base.errors import InputError
from gazeslam.overrides import format_assignment
from gazeslam.plugins import Plugin, note_plugins, split_plugins
from gazeslam.running.own_parts import own_metric_names, require_options_used
from gazeslam.scenarios.loader import load_scenario, with_overrides
from gazeslam.scenarios.schema import Scenario
from gazeslam.scores.glossary import DETECTION
from gazeslam.scores.measurable import metrics_of, require_budget

ScenarioLike = str | Path | Scenario


@dataclass(frozen=True)
class Setup:
    scenario: Scenario
    plugins: Mapping[str, Plugin]
    max_frames: int | None
    arguments: tuple[str, ...]  # of `gazeslam run`, but for the seed

    def with_seed(self, seed: int) -> Self:
        return replace(self, scenario=self.scenario.model_copy(update={"seed": seed}))

    @property
    def command(self) -> str:
        """The command line that repeats the run."""
        name, *options = self.arguments
        return shlex.join(["gazeslam", "run", name, "--seed", str(self.scenario.seed), *options])


def prepare(
    scenario: ScenarioLike,
    settings: Mapping[str, Any],
    max_frames: int | None = None,
    in_saved_map: bool = False,
    check_options: bool = True,
) -> Setup:
    check_frames(max_frames)
    overrides, plugins = split_plugins(settings)
    if isinstance(scenario, Scenario):
        name, loaded = "SCENARIO.toml", with_overrides(scenario, overrides)
    else:
        name, loaded = str(scenario), load_scenario(scenario, overrides)
    if check_options:
        require_options_used(loaded, plugins)
    given = metrics_of(loaded, in_saved_map) | {*own_metric_names(plugins)}
    if "slam.detect_movers" in overrides:
        loaded = _without_detection_limits(loaded, given, overrides)
    require_budget(loaded.budget, given, loaded.name)
    arguments = [name, *(["--frames", str(max_frames)] if max_frames else [])]
    for key, value in settings.items():
        sets_a_limit = key.split(".")[0] == "budget" and value != {}
        if key != "seed" and not sets_a_limit:
            arguments += ["--set", format_assignment(key, plugins[key].spec if key in plugins else value)]
    return Setup(note_plugins(loaded, plugins, settings, name), plugins, max_frames, tuple(arguments))


def _without_detection_limits(scenario: Scenario, given: set[str], overrides: Mapping[str, Any]) -> Scenario:
    """Whoever turns the detector off does not mean to hold it to the scenario's limits, only to their own."""
    own = {key.split(".")[1] for key in overrides if key.startswith("budget.")} | {
        *overrides.get("budget", ())
    }
    lifted = [name for name in scenario.budget if name in DETECTION and name not in given | own]
    if lifted:
        message = "%s: the detector is off, so the budget goes without %s"
        logging.getLogger(__name__).warning(message, scenario.name, " and ".join(lifted))
    kept = {name: limits for name, limits in scenario.budget.items() if name not in lifted}
    return scenario.model_copy(update={"budget": kept})


def check_frames(max_frames: int | None) -> None:
    if max_frames is not None and not (isinstance(max_frames, int) and max_frames >= 1):
        raise InputError(f"frames is {max_frames!r}; it should be a whole number, at least 1")
