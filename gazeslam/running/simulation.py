"""Runs a scenario in the simulator."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from gazeslam.base.destinations import guarded, protect
from gazeslam.base.text import Progress
from gazeslam.drawing.shapes import Plan
from gazeslam.loop.runner import Loop
from gazeslam.missions.protocol import create_mission
from gazeslam.missions.relocalisation import RelocalisationJudge
from gazeslam.overrides import SettingsLike, as_overrides, with_smoothing
from gazeslam.plugins import plugins_in_use
from gazeslam.results.maps import read_map
from gazeslam.results.result import RunResult
from gazeslam.running.assembly import add_gaze, build_robot
from gazeslam.running.own_parts import load_own_metrics
from gazeslam.running.session import Session
from gazeslam.running.setup import ScenarioLike, Setup, prepare
from gazeslam.running.simulated import SimulatedSource
from gazeslam.running.tape import Tape
from gazeslam.running.writing.outputs import Outputs
from gazeslam.scenarios.loader import scenario_path
from gazeslam.scores.measurable import judges_detections
from gazeslam.slam.gaze.route import RouteProgress
from gazeslam.slam.mapping.saved import SavedMap


@guarded("run")
def run(
    scenario: ScenarioLike,
    seed: int | None = None,
    *,
    settings: SettingsLike = None,
    frames: int | None = None,
    smooth: bool = False,
    saved_map: Path | str | SavedMap | None = None,
    out: Path | str | bool = False,
    overwrite: bool = False,
    record: bool = False,
    bag: bool = False,
    depth: bool = False,
    scan: bool = False,
    video: bool = False,
    show: bool = False,
    sightings: bool = False,
    progress: Progress | None = None,
) -> RunResult:
    """Run a built-in scenario, a TOML file or a `Scenario`, and score it.

    `settings` changes values by dotted key, and takes plug-ins: `{"gaze.policy": MyPolicy()}`. It may also
    name a file of settings or the built-in set `"realistic"`, or list several of these to apply in order.
    Nothing is written or drawn unless `out` names a folder or is True, which chooses one under `runs/`. A
    missed budget raises nothing: see the result's `misses`. `depth` and `scan` add to a recording or a bag.
    `smooth` adds `paths.smoothed` and its score.
    """
    overrides = {**with_smoothing(as_overrides(settings), smooth), **({} if seed is None else {"seed": seed})}
    with plugins_in_use(overrides) as overrides:
        setup = prepare(scenario, overrides, frames, in_saved_map=saved_map is not None)
        protect(scenario_path(scenario) if isinstance(scenario, Path | str) else None)
        if isinstance(saved_map, Path | str):
            protect(saved_map, Path(saved_map, "map.npz"))
            saved_map = read_map(Path(saved_map))
        outputs = Outputs(
            out,
            f"{setup.scenario.name}-seed{setup.scenario.seed}",
            overwrite,
            record=record,
            bag=bag,
            depth=depth,
            scan=scan,
            video=video,
            show=show,
            sightings=sightings,
        )
        with open_session(setup, saved_map) as session:
            return session.conduct(outputs, frames, progress)


def simulate(setup: Setup, tape: Tape | None = None) -> RunResult:
    with open_session(setup, tape=tape) as session:
        return session.conduct(Outputs(), setup.max_frames, None)


@contextmanager
def open_session(
    setup: Setup, saved_map: SavedMap | None = None, tape: Tape | None = None
) -> Iterator[Session]:
    """Builds the world, unless a tape holds it, and the mission and the robot."""
    scenario = setup.scenario
    with nullcontext(tape) if tape else closing(SimulatedSource(scenario)) as source:
        mission = create_mission(scenario, source.simulator)
        missions = [mission] if scenario.mission.kind != "route" else []
        if saved_map and not isinstance(mission, RelocalisationJudge):
            missions.append(RelocalisationJudge(scenario, source.simulator))
        find_movers = mission.find_movers
        if judges_detections(scenario) and find_movers is None:
            from gazeslam.missions.judging.detections import MoverJudge

            missions.append(mover_judge := MoverJudge(scenario, source.simulator))
            find_movers = mover_judge.find_movers

        robot = build_robot(scenario.as_told, setup.plugins, saved_map, find_movers)
        add_gaze(robot, setup.plugins)
        robot.route = RouteProgress(source.simulator.route.poses, source.simulator.route.travel_m)
        robot.behaviour = mission.behaviour

        loop = Loop(source, robot, source.clock)
        loop.watchers += [partial(judge.watch, estimator=robot.estimator) for judge in missions]
        identity = {"scenario": scenario.name, "seed": scenario.seed}
        yield Session(
            loop,
            scenario,
            identity,
            source.metrics,
            source.label,
            source.true_landmarks_m,
            missions=missions,
            label_candidates=source.label_candidates,
            events=source.events,
            own_metrics=load_own_metrics(setup.plugins),
            starts_lost=saved_map is not None,
            extras=source.simulator.extras,
            plan=Plan.of(source.simulator.plan),
        )
