"""Maps a building, then starts in that map from another place, with other sensor errors and noise.

python scripts/examples/relocalise_in_saved_maps.py SCENARIO FIRST_SEED LAST_SEED
"""

import sys

import numpy as np

import gazeslam

FRAMES = 100
ONE_LAP = {"route.laps": 1}
SCORES = ("relocalise_s", "relocalised_in_time", "confidently_wrong_frames")


def main(scenario: str, first_seed: int, last_seed: int) -> None:
    print("seed", "start_m", *SCORES, sep=",")
    for seed in range(first_seed, last_seed + 1):
        mapped = gazeslam.run(scenario, seed, settings=ONE_LAP)
        start_m = round(np.random.default_rng(seed).uniform(0, mapped.metrics["travel_m"] - 3), 1)
        settings = {**ONE_LAP, "world.seed": seed, "route.start_m": start_m}
        run = gazeslam.run(scenario, seed + 100, settings=settings, saved_map=mapped.saved_map, frames=FRAMES)
        print(seed, start_m, *(run.metrics[name] for name in SCORES), sep=",", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
