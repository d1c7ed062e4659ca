"""Which metrics a run will give, so that a budget on any other is refused before the run starts."""

from collections.abc import Collection, Mapping

from gazeslam.base.errors import InputError, suggest
from gazeslam.scenarios.budget import Limits
from gazeslam.scenarios.schema import Scenario
from gazeslam.scores.glossary import ALL_MEANINGS, BY_MISSION, DETECTION, MEANINGS, RELOCALISATION, SMOOTHING
from gazeslam.slam.settings import SlamSettings


def judges_detections(scenario: Scenario) -> bool:
    return scenario.slam.detect_movers and scenario.slam.sightings == "camera"


def smoothing_metrics(slam: SlamSettings) -> Collection[str]:
    return SMOOTHING if slam.smooth else ()


def metrics_of(scenario: Scenario, in_saved_map: bool = False) -> set[str]:
    return {
        *MEANINGS,
        *smoothing_metrics(scenario.slam),
        *BY_MISSION.get(scenario.mission.kind, ()),
        *(DETECTION if judges_detections(scenario) else ()),
        *(RELOCALISATION if in_saved_map else ()),
    }


def require_metric(name: str, given: Collection[str], key: str, fix: str = "") -> None:
    """`key` is how the user named the metric, and `fix` is offered if it exists but is not `given`."""
    if name not in ALL_MEANINGS and name not in given:
        raise InputError(f"{key} is not a metric; {suggest(name, given)}")
    if name not in given:
        raise InputError(f"{key} cannot be measured here: it needs {_conditions(name)}{fix}")


def require_budget(budget: Mapping[str, Limits], given: Collection[str], where: str) -> None:
    limited = [name for name, limits in budget.items() if limits != Limits()]
    lifts = [f"--set budget.{name}={{}}" for name in limited if name in ALL_MEANINGS and name not in given]
    for name in limited:
        require_metric(name, given, f"{where}: budget.{name}", f". To go on without, add {' '.join(lifts)}")


def _conditions(name: str) -> str:
    if name in SMOOTHING:
        return "--smooth"
    ways = [f"mission.kind = {kind!r}" for kind, names in BY_MISSION.items() if name in names]
    if name in DETECTION:
        ways.insert(0, "slam.detect_movers = true and slam.sightings = 'camera'")
    if name in RELOCALISATION:
        ways.insert(0, "--map")
    return f"a simulated run with {', or '.join(ways)}"
