"""The default reward of `active`, a straight head and a random one.

python scripts/rewards.py [SCENARIO] [KEY=VALUE]...
"""

import sys

import numpy as np

import gazeslam
from gazeslam.experiments.comparison import compare_seeds
from gazeslam.overrides import gather_settings

SEEDS = range(10)
HEADS = {
    "active": lambda environment: environment.policy_action(),
    "straight": lambda environment: np.zeros(2),
    "random": lambda environment: environment.action_space.sample(),
}


def mean_reward(environment: gazeslam.GazeEnv, head: str, seed: int) -> float:
    environment.action_space.seed(seed)
    (_, info), rewards = environment.reset(seed=seed), []
    while "metrics" not in info:
        _, reward, _, _, info = environment.step(HEADS[head](environment))
        rewards.append(reward)
    return float(np.mean(rewards))


def main() -> None:
    scenario, *assignments = sys.argv[1:] or ["office"]
    with gazeslam.GazeEnv(scenario, gather_settings(None, assignments)) as environment:
        means = {head: {seed: mean_reward(environment, head, seed) for seed in SEEDS} for head in HEADS}
    for head in ("straight", "random"):
        found = compare_seeds((scenario, "reward", "active", head), means["active"], means[head])
        assert found
        print(
            f"{scenario}: active {found.median:.3f}, {head} {found.baseline_median:.3f}; difference "
            f"{found.difference}; active is lower on {found.lower_on_seeds} of {found.seeds} seeds"
        )


if __name__ == "__main__":
    main()
