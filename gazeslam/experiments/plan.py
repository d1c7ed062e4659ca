"""From scenarios, varied settings and seeds to the list of runs."""

import hashlib
import inspect
import itertools
import math
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from gazeslam.base.errors import InputError
from gazeslam.experiments.execution.parcel import Parcel, pack
from gazeslam.overrides import format_setting, merge_overrides
from gazeslam.plugins import name_of, plugins_in_use
from gazeslam.results.folder import slug
from gazeslam.running.own_parts import unused_options
from gazeslam.running.setup import ScenarioLike, Setup, prepare
from gazeslam.scenarios.loader import dump_toml
from gazeslam.scenarios.validation import parse_value
from gazeslam.scores.budget import LOST_METRICS

MAX_RUNS = 20_000
_SEED_LIMIT = 2**63


@dataclass(frozen=True)
class Variant:
    """One scenario with one value for each varied setting."""

    setup: Setup
    values: dict[str, str]  # by key, as they would be typed; empty for an option that its part does not take
    parcel: Parcel  # packed once, so that what runs is what the fingerprint stands for

    @cached_property
    def fingerprint(self) -> str:
        """Of its title, and of all that is known to decide a result before it runs, but for the seed."""
        scenario, parcel = self.setup.scenario, self.parcel
        # Most limits only judge a result afterwards. These also decide a run's own verdict.
        budget = {metric: limits for metric, limits in scenario.budget.items() if metric in LOST_METRICS}
        settings = dump_toml(scenario.model_copy(update={"seed": 0, "budget": budget}))
        surroundings = sorted(parcel.surroundings.items())
        parts = self.title, settings, self.setup.max_frames, surroundings, parcel.plugin_digest
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:10]

    @property
    def scenario(self) -> str:
        return self.setup.scenario.name

    @property
    def label(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.values.items() if value)

    @property
    def title(self) -> str:
        return f"{self.scenario} {self.label}".strip()

    def run_name(self, seed: int) -> str:
        return f"{slug(' '.join([self.scenario, *self.values.values()]))}-{self.fingerprint}-seed{seed}"


class PlannedRun(NamedTuple):
    variant: Variant
    seed: int

    @property
    def name(self) -> str:
        return self.variant.run_name(self.seed)


def plan_variants(
    scenarios: Sequence[ScenarioLike],
    vary: Mapping[str, Sequence[Any]],
    settings: Mapping[str, Any],
    max_frames: int | None,
    seed_count: int,
) -> list[Variant]:
    """Every combination, each loaded and checked before any run starts."""
    if "seed" in vary or "seed" in settings:
        raise InputError("a sweep's seeds are given with --seeds")
    for key, values in vary.items():
        if isinstance(values, str) or not len(values):
            raise InputError(f"cannot vary {key} over {values!r}; give a list of values")
    _check_size(len(scenarios) * math.prod(map(len, vary.values())) * seed_count)
    variants: list[Variant] = []
    unused_by_variant = []
    combinations = itertools.product(*(range(len(values)) for values in vary.values()))
    for scenario, choices in itertools.product(scenarios, combinations):
        chosen = {key: values[choice] for (key, values), choice in zip(vary.items(), choices, strict=True)}
        with plugins_in_use(merge_overrides(settings, chosen)) as overrides:
            setup, unused = _without_unused_options(scenario, overrides, max_frames)
            _check_plugins(setup)
        unused_by_variant.append(unused)
        # A part that does not take a varied option runs once, in the place of that option's first value.
        if not any(choice and key in unused for key, choice in zip(vary, choices, strict=True)):
            labels = {
                key: "" if key in unused else _label(setup, key, vary[key], choice)
                for key, choice in zip(vary, choices, strict=True)
            }
            variants.append(Variant(setup, labels, pack(setup)))
    for key, complaint in unused_by_variant[-1].items():
        if all(key in unused for unused in unused_by_variant):
            raise InputError(complaint)
    titles = [variant.title for variant in variants]
    if len(set(titles)) < len(titles):
        twice = max(titles, key=titles.count)
        raise InputError(f"{twice} is in the sweep twice; scenarios need different names, and values too")
    return variants


def _without_unused_options(
    scenario: ScenarioLike, settings: dict[str, Any], max_frames: int | None
) -> tuple[Setup, dict[str, str]]:
    setup = prepare(scenario, settings, max_frames, check_options=False)
    if not (unused := unused_options(setup.scenario, setup.plugins)):
        return setup, unused
    for table in {key.partition(".")[0] for key in unused}:
        options, prefix = getattr(setup.scenario, table).options, f"{table}.options"
        settings = {key: value for key, value in settings.items() if not key.startswith(prefix)}
        settings[prefix] = {
            name: value for name, value in options.items() if f"{prefix}.{name}" not in unused
        }
    return prepare(scenario, settings, max_frames), unused


def _check_plugins(setup: Setup) -> None:
    """Once, rather than in every run."""
    for plugin in setup.plugins.values():
        part = plugin.load()
        if inspect.isclass(part) or not plugin.is_factory(part):
            plugin.check(part)


def _label(setup: Setup, key: str, values: Sequence[Any], choice: int) -> str:
    """Objects of one class are told apart by their place in the list."""
    if key not in setup.plugins:
        return format_setting(values[choice])
    spec = setup.plugins[key].spec
    has_twin = sum(not isinstance(value, str) and name_of(value) == spec for value in values) > 1
    return spec + (f"#{choice + 1}" if has_twin else "")


def parse_seeds(seeds: str | Iterable[int]) -> list[int]:
    """From `"0-19"`, `"1,4,7-9"` or whole numbers. Both ends of a range count."""
    if isinstance(seeds, str):
        seeds = itertools.chain.from_iterable(map(_seed_range, seeds.split(",")))
    try:
        numbers = itertools.islice(seeds, MAX_RUNS + 1)
        listed = [operator.index(seed) for seed in numbers]
    except TypeError:
        raise InputError(f"seeds are whole numbers, as in range(20) or '0-19'; got {seeds!r}") from None
    _check_size(len(listed))
    if not all(0 <= seed < _SEED_LIMIT for seed in listed):
        raise InputError(f"a seed lies between 0 and {_SEED_LIMIT - 1}")
    return list(dict.fromkeys(listed))


def _seed_range(text: str) -> range:
    found = re.fullmatch(r"\s*(\d{1,20})\s*(?:[-\N{EN DASH}]\s*(\d{1,20})\s*)?", text)
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise InputError(
            f"{text!r} is not a seed or a rising range; write for example --seeds 0-19 or 1,4,7-9"
        )
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def parse_variations(texts: Iterable[str]) -> dict[str, list[Any]]:
    """From texts such as `gaze.policy=active,fixed` or `camera.mount_xyz_m=[0,0,0.5],[0,0,1]`."""
    vary: dict[str, list[Any]] = {}
    for text in texts:
        key, _, values = (part.strip() for part in text.partition("="))
        if not (key and values.strip(", ")):
            raise InputError(f"{text!r} is not KEY=A,B; write for example gaze.policy=active,fixed")
        parsed = parse_value(f"[{values}]")
        if not isinstance(parsed, list):
            parsed = [parse_value(value) for value in values.split(",") if value.strip()]
        vary.setdefault(key, []).extend(parsed)
    return vary


def _check_size(runs: int) -> None:
    if not runs:
        raise InputError("a sweep needs at least one scenario and one seed")
    if runs > MAX_RUNS:
        raise InputError(f"a sweep may have at most {MAX_RUNS:,} runs; split this one")
