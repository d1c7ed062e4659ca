"""Evolving a model's settings against recorded fixations, or against the worth of the landmarks it picks."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import loky
import numpy as np
import tomli_w

from gazeslam.attention.models.protocol import TunableModel
from gazeslam.attention.models.registry import make_model
from gazeslam.attention.settings import AttentionSettings, FixationSettings
from gazeslam.base.destinations import choose_file, guarded, protect
from gazeslam.base.errors import InputError, suggest
from gazeslam.base.files import write_text
from gazeslam.base.text import Progress
from gazeslam.overrides import SettingsLike, as_overrides
from gazeslam.saliency.batch import output_file
from gazeslam.saliency.choice import Model, choose_attention
from gazeslam.saliency.fixations.datasets import Stimulus, read_dataset
from gazeslam.saliency.fixations.fitness import OBJECTIVES, mean_score, prepare
from gazeslam.saliency.landmarks.fitness import WorthExample, mean_worth
from gazeslam.saliency.landmarks.labels import label_drive
from gazeslam.saliency.tuning.evolution import evolve
from gazeslam.saliency.tuning.genome import Genome
from gazeslam.scenarios.loader import load_scenario, scenario_path
from gazeslam.scenarios.schema import Scenario

_MAX_POPULATION = _MAX_GENERATIONS = 10_000
_WORTH = "worth"


@dataclass(frozen=True)
class Fitness:
    attention: AttentionSettings
    examples: Sequence[Any]
    score: Callable[[Any, AttentionSettings, Sequence[Any]], float]

    def __call__(self, candidate: FixationSettings) -> float:
        settings = self.attention.model_copy(update={self.attention.model_table: candidate})
        return self.score(make_model(settings), settings, self.examples)


_worker_fitness: Fitness


@guarded("tune")
def tune(
    dataset: Path | str | None = None,
    model: Model = None,
    settings: SettingsLike = None,
    *,
    scenarios: Sequence[Path | str] = (),
    seeds: Sequence[int] | None = None,
    hold: Collection[str] = (),
    objective: str | None = None,
    first: str | None = None,
    last: str | None = None,
    validation: float = 0.2,
    population: int = 32,
    generations: int = 30,
    seed: int = 0,
    jobs: int | None = 1,
    out: Path | str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write a settings file and, beside it, a plot of the fitness. The result does not depend on `jobs`.

    Give a `dataset` of fixations, or `scenarios`, each of which is driven with each of the `seeds` (0-3).
    Evolution starts from `settings` and leaves the settings named in `hold` as they are. The `validation`
    share of the images, or of the drives, is scored but never steers it.
    """
    if (dataset is None) == (not scenarios):
        raise InputError("give either a data set of fixations, or --scenario")
    if dataset is not None and seeds is not None:
        raise InputError("--seeds are those of a --scenario, and a data set has none; did you mean --seed?")
    if scenarios and (first or last):
        raise InputError("--first and --last choose images of a data set, and a --scenario has none")
    overrides = as_overrides(settings)
    of_world = {k: v for k, v in overrides.items() if scenarios and k.split(".")[0] != "attention"}
    of_model = {key: value for key, value in overrides.items() if key not in of_world}
    attention = choose_attention(model, of_model, AttentionSettings().model if scenarios else "blend")
    chosen = attention.settings
    if not isinstance(attention.model, TunableModel):
        raise InputError(f"{chosen.model} has no settings to tune")
    objective = _objective(objective, [_WORTH] if scenarios else list(OBJECTIVES))
    _check_options(population, generations, seed, jobs)
    genome = _genome(chosen, [*hold, *(FixationSettings.model_fields if scenarios else ())])
    protect(dataset, *map(scenario_path, scenarios))
    path = output_file(out, Path(f"tuned-{chosen.model}.toml"), overwrite)
    plot = choose_file(None, path.with_name(f"{path.stem}-fitness.png"), overwrite)
    score: Callable[..., float]
    if dataset is None:
        seeds = range(4) if seeds is None else seeds
        drives = [load_scenario(name, of_world | {"seed": each}) for name in scenarios for each in seeds]
        score, parts = (
            mean_worth,
            [_label(attention.model, part) for part in _split(drives, validation, seed)],
        )
    else:
        examples = prepare(attention.model, _usable(read_dataset(Path(dataset), first, last), objective))
        score, parts = partial(mean_score, objective), list(_split(examples, validation, seed))
    training, checking = (Fitness(chosen, part, score) for part in parts)
    history = []
    with _scorer(training, min(jobs or loky.cpu_count(), population)) as score_all:
        for generation in evolve(
            lambda genes: score_all(list(map(genome.decode, genes))),
            genome.start_genes(),
            population,
            generations,
            seed,
        ):
            best = genome.decode(generation.best_genes)
            history.append((generation.best_fitness, generation.median_fitness, checking(best)))
            if progress:
                progress(len(history), generations + 1)
    result = {
        "model": chosen.model,
        "objective": objective,
        "seed": seed,
        "training": _summary(training, chosen.model_settings, best),
        "validation": _summary(checking, chosen.model_settings, best),
        "settings": {f"attention.{chosen.model_table}.{name}": value for name, value in best},
        "out": str(path),
        "plot": str(plot),
    }
    _write_settings(path, chosen, best, result)
    _plot_history(plot, history, chosen.model, objective)
    return result


def _objective(name: str | None, choices: list[str]) -> str:
    if name is not None and name not in choices:
        raise InputError(f"the objective is {name!r}; {suggest(name, choices)}")
    return name or choices[0]


def _label(model: TunableModel, drives: list[Scenario]) -> list[WorthExample]:
    return [WorthExample(model.features(each.image), each) for drive in drives for each in label_drive(drive)]


def _check_options(population: int, generations: int, seed: int, jobs: int | None) -> None:
    if not (4 <= population <= _MAX_POPULATION and 1 <= generations <= _MAX_GENERATIONS):
        raise InputError(
            f"give a population of 4 to {_MAX_POPULATION} and 1 to {_MAX_GENERATIONS} generations"
        )
    if seed < 0 or (jobs is not None and jobs < 1):
        raise InputError("the seed must be 0 or more, and jobs 1 or more")


def _genome(settings: AttentionSettings, hold: Collection[str]) -> Genome:
    names = type(settings.model_settings).model_fields
    held = {key.removeprefix(f"attention.{settings.model_table}.") for key in hold}
    for name in sorted(held - set(names)):
        raise InputError(f"{settings.model} has no setting {name!r} to hold; {suggest(name, names)}")
    if held == set(names):
        raise InputError(f"every setting of {settings.model} is held, so there is nothing to tune")
    return Genome(settings.model_settings, held)


def _usable(stimuli: list[Stimulus], objective: str) -> list[Stimulus]:
    for stimulus in stimuli:
        if stimulus.fixations is None and objective != "cc":
            raise InputError(f"{stimulus.name} has a density map but no fixation points; use --objective cc")
    return stimuli


def _split(examples: list[Any], validation: float, seed: int) -> tuple[list[Any], list[Any]]:
    if not 0 < validation < 1 or len(examples) < 2:
        raise InputError("tuning needs two images or drives at least, and a validation share between 0 and 1")
    shuffled = [examples[index] for index in np.random.default_rng(seed).permutation(len(examples))]
    held_out = min(max(round(validation * len(examples)), 1), len(examples) - 1)
    return shuffled[held_out:], shuffled[:held_out]


@contextmanager
def _scorer(fitness: Fitness, jobs: int) -> Iterator[Callable[[Sequence[FixationSettings]], np.ndarray]]:
    if jobs == 1:
        yield lambda candidates: np.array(list(map(fitness, candidates)))
        return
    one_thread = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    with loky.ProcessPoolExecutor(jobs, initializer=_keep, initargs=(fitness,), env=one_thread) as pool:
        yield lambda candidates: np.array(list(pool.map(_score_in_worker, candidates)))


def _keep(fitness: Fitness) -> None:
    global _worker_fitness
    _worker_fitness = fitness


def _score_in_worker(candidate: FixationSettings) -> float:
    return _worker_fitness(candidate)


def _summary(fitness: Fitness, start: FixationSettings, best: FixationSettings) -> dict[str, float]:
    return {"images": len(fitness.examples), "before": fitness(start), "after": fitness(best)}


def _write_settings(
    path: Path, start: AttentionSettings, best: FixationSettings, result: dict[str, Any]
) -> None:
    check = result["validation"]
    heading = (
        f"# Tuned with seed {result['seed']}. On {check['images']} validation images, "
        f"{result['objective']} went from {check['before']:.3f} to {check['after']:.3f}.\n"
    )
    table = start.model_dump(exclude_defaults=True) | {
        "model": start.model,
        start.model_table: best.model_dump(),
    }
    write_text(path, heading + tomli_w.dumps({"attention": table}))


def _plot_history(path: Path, history: list[tuple[float, float, float]], model: str, objective: str) -> None:
    from gazeslam.drawing.style import new_figure, save_figure

    labels = ["best, on training images", "median, on training images", "best, on validation images"]
    with new_figure(6.4, 4, layout="constrained") as figure:
        axes = figure.subplots()
        axes.plot(history, label=labels)
        axes.set(title=f"Tuning {model}", xlabel="generation", ylabel=f"fitness ({objective})")
        axes.locator_params("x", integer=True)
        axes.legend()
        save_figure(figure, path)
