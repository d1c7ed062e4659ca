"""Learn a gaze policy for a 40 degree lens by the cross-entropy method: python scripts/examples/learn_gaze.py

The head is pulled toward five cues, and the five pulls and a tilt are learned. All zeros hold it straight.
"""

import gymnasium
import numpy as np

GENERATIONS, CANDIDATES, ELITE = 4, 12, 3
TRAINING_FRAMES, TEST_FRAMES, TEST_SEEDS = 200, 400, range(1000, 1010)
SECTORS_RAD = (np.arange(24) + 0.5) * np.pi / 12 - np.pi
PAN_LIMIT_RAD = 2.9


def act(weights, seen):
    """For a batch of observations."""
    pans_rad, route_m = seen["head_rad"][:, :1], seen["route_ahead_m"][:, [3, 11]]

    def toward(shares):
        return (shares * (SECTORS_RAD - pans_rad)).sum(axis=1) / (shares.sum(axis=1) + 1e-6)

    along_route = np.arctan2(route_m[..., 1], route_m[..., 0]) - pans_rad  # 1 m and 3 m ahead
    tracked, informative = toward(seen["landmarks"][:, 0]), toward(seen["information_nats"] ** 2)
    cues_rad = np.column_stack([-pans_rad, along_route, tracked, informative])
    targets_rad = pans_rad[:, 0] + cues_rad @ weights[:5]
    return np.column_stack([targets_rad / PAN_LIMIT_RAD, np.full(len(cues_rad), weights[5])])


def play(environments, weights, seeds):
    """Each environment's mean reward, and its ATE."""
    (seen, info), rewards = environments.reset(seed=list(seeds)), []
    while "metrics" not in info:
        seen, reward, _, _, info = environments.step(act(weights, seen))
        rewards.append(reward)
    return np.mean(rewards, axis=0), info["metrics"]["ate_rmse_m"]


def open_environments(frames):
    settings = {"camera.horizontal_fov_deg": 40}
    return gymnasium.make_vec(
        "gazeslam.environment:Gaze-v0", 2, "async", scenario="apartment", settings=settings, frames=frames
    )


def learn():
    environments, random = open_environments(TRAINING_FRAMES), np.random.default_rng(0)
    mean, spread = np.zeros(6), np.array([0.08, 0.08, 0.08, 0.3, 0.3, 0.2])
    for generation in range(GENERATIONS):
        candidates = random.normal(mean, spread, (CANDIDATES, 6))
        candidates[:, :5] = np.abs(candidates[:, :5])  # a pull, never a push
        seeds = 2 * generation, 2 * generation + 1  # all the candidates meet the same two buildings
        scores = np.array([play(environments, weights, seeds)[0].mean() for weights in candidates])
        elite = candidates[np.argsort(-scores)[:ELITE]]
        mean, spread = elite.mean(axis=0), (spread + elite.std(axis=0)) / 2
        print(
            f"generation {generation}: mean reward {scores.mean():.3f}, weights {mean.round(2)}", flush=True
        )
    environments.close()
    return mean


def examine(weights):
    """Mean rewards and ATEs, in buildings that learning never met."""
    environments = open_environments(TEST_FRAMES)
    results = np.hstack(
        [play(environments, weights, pair) for pair in zip(TEST_SEEDS[::2], TEST_SEEDS[1::2], strict=True)]
    )
    environments.close()
    return results


if __name__ == "__main__":
    learned, straight = examine(learn()), examine(np.zeros(6))
    for name, (rewards, errors_m) in (("learned", learned), ("straight", straight)):
        print(f"{name}: mean reward {rewards.mean():.3f}, median ATE {np.median(errors_m):.3f} m")
    higher, lower = (learned[0] > straight[0]).sum(), (learned[1] < straight[1]).sum()
    print(f"Of {len(TEST_SEEDS)} unseen buildings, {higher} have a higher reward and {lower} a lower ATE.")
