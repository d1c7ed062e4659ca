"""Maps a building, then starts in that map from other places, with other sensor errors and noise.

python scripts/examples/relocalise_in_saved_maps.py SCENARIO FIRST_SEED LAST_SEED
"""

import sys

import numpy as np

import gazeslam

STARTS_PER_MAP = 2
FRAMES = 250
ONE_LAP = {"route.laps": 1}


def main(scenario: str, first_seed: int, last_seed: int) -> None:
    print("seed,start_m,relocalise_s,relocalised_in_time,confidently_wrong_frames")
    for seed in range(first_seed, last_seed + 1):
        mapped = gazeslam.run(scenario, seed, settings=ONE_LAP)
        starts_m = np.random.default_rng(seed).uniform(0, mapped.metrics["travel_m"] - 3, STARTS_PER_MAP)
        for number, start_m in enumerate(starts_m.round(1).tolist(), 1):
            settings = {**ONE_LAP, "world.seed": seed, "route.start_m": start_m}
            metrics = gazeslam.run(
                scenario, seed + 100 * number, settings=settings, saved_map=mapped.saved_map, frames=FRAMES
            ).metrics
            scores = (
                metrics[name] for name in ("relocalise_s", "relocalised_in_time", "confidently_wrong_frames")
            )
            print(seed, start_m, *scores, sep=",", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
