"""All that defines a simulated run, checked and ready to be sent to a worker."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from attention.base.errors import InputError
from gazeslam.overrides import format_assignment
from gazeslam.plugins import Plugin, note_plugins, split_plugins
from scenarios.loader import load_scenario, with_overrides
from scenarios.schema import Scenario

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


def prepare(scenario: ScenarioLike, settings: Mapping[str, Any], max_frames: int | None = None) -> Setup:
    check_frames(max_frames)
    overrides, plugins = split_plugins(settings)
    if isinstance(scenario, Scenario):
        name, loaded = "SCENARIO.toml", with_overrides(scenario, overrides)
    else:
        name, loaded = str(scenario), load_scenario(scenario, overrides)
    arguments = [name, *(["--frames", str(max_frames)] if max_frames else [])]
    for key, value in settings.items():
        if key != "seed" and key.split(".")[0] != "budget":
            arguments += ["--set", format_assignment(key, plugins[key].spec if key in plugins else value)]
    return Setup(note_plugins(loaded, plugins, settings, name), plugins, max_frames, tuple(arguments))


def check_frames(max_frames: int | None) -> None:
    if max_frames is not None and not (isinstance(max_frames, int) and max_frames >= 1):
        raise InputError(f"frames is {max_frames!r}; it should be a whole number, at least 1")
