"""A real-coded genetic algorithm on the unit cube."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

_ELITE_SHARE = 0.1
_TOURNAMENT = 4
_BLEND_REACH = 0.4  # how far beyond its parents a child's gene may fall, as a share of their difference
_MUTATION_SIGMAS = (0.15, 0.03)  # in the first generation and in the last


@dataclass(frozen=True, slots=True)
class Generation:
    best_genes: np.ndarray
    best_fitness: float
    median_fitness: float


def evolve(
    fitness_of: Callable[[np.ndarray], np.ndarray], start: np.ndarray, size: int, generations: int, seed: int
) -> Iterator[Generation]:
    """Yield the founders, `start` among them, then each generation. The best is never lost.

    `fitness_of` scores a whole (individuals, genes) array, so that it can work in parallel.
    """
    generator = np.random.default_rng(seed)
    population = np.clip(start + generator.normal(0, _MUTATION_SIGMAS[0], (size, len(start))), 0, 1)
    population[0] = start
    fitness = fitness_of(population)
    elite = max(round(_ELITE_SHARE * size), 1)
    for sigma in [*np.geomspace(*_MUTATION_SIGMAS, generations), None]:
        order = np.argsort(-fitness, kind="stable")
        population, fitness = population[order], fitness[order]
        yield Generation(population[0], float(fitness[0]), float(np.median(fitness)))
        if sigma is not None:
            children = _breed(population, size - elite, sigma, generator)
            population = np.concatenate([population[:elite], children])
            fitness = np.concatenate([fitness[:elite], fitness_of(children)])


def _breed(ranked: np.ndarray, count: int, sigma: float, generator: np.random.Generator) -> np.ndarray:
    """Tournament selection, blend crossover, and a Gaussian mutation of about two genes."""
    mothers, fathers = ranked[generator.integers(len(ranked), size=(2, count, _TOURNAMENT)).min(axis=2)]
    children = mothers + generator.uniform(-_BLEND_REACH, 1 + _BLEND_REACH, mothers.shape) * (
        fathers - mothers
    )
    mutated = generator.random(children.shape) < 2 / children.shape[1]
    return np.clip(children + mutated * generator.normal(0, sigma, children.shape), 0, 1)
