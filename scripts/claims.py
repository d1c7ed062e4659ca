"""Runs the comparisons of docs/results.md and prints its tables. Finished runs are kept under sweeps/claims.

python scripts/claims.py [TABLE ...] [--seeds 60-79] [--data FOLDER]
"""

import argparse
import functools
from pathlib import Path

import numpy as np

import gazeslam
from gazeslam.experiments.comparison import compare_seeds
from gazeslam.results.folder import slug

HARD = [
    "return-trip",
    "bare-corridor",
    "twin-corridors",
    "clutter",
    "spin",
    "lights-out",
    "slip",
    "apartment",
]
RING = str(Path(__file__).parent / "examples" / "ring.toml")
FIVE = {"slam.landmarks_per_frame": 5}


@functools.cache
def _sweep(scenario, settings):
    name = slug(" ".join([Path(scenario).stem, *(Path(str(value)).name for _, value in settings)]))
    chosen = dict(settings) | {"budget": {}}
    result = gazeslam.sweep(scenario, ARGS.seeds, settings=chosen, out=Path("sweeps", "claims", name))
    if result.problems:
        raise SystemExit("\n".join(result.problems))
    return result.rows


def column(scenario, settings, metric):
    return {row["seed"]: row.get(metric) for row in _sweep(scenario, tuple(settings.items()))}


def accuracy_row(label, scenario, settings):
    def values(metric):
        return np.array(list(column(scenario, settings, metric).values()), float)

    ate_m, recall, false = values("ate_rmse_m"), values("loop_recall"), values("false_loop_closures").sum()
    return [
        label,
        f"{np.median(ate_m):.3f}",
        f"{max(0.007 * np.median(values('rms_distance_from_start_m')), 0.05):.3f}",
        f"{ate_m.max():.3f}",
        f"{np.median(values('odometry_ate_rmse_m')):.2f}",
        f"{values('nees_per_dof').mean():.2f}",
        f"{values('lost_frames').max():.0f}",
        f"{np.count_nonzero(values('loop_closures'))} of {len(ate_m)}",
        f"{false:.0f} of {values('loop_closures').sum():.0f}" if np.isfinite(false) else "-",
        f"{np.nanmean(recall):.2f}" if np.isfinite(recall).any() else "-",
    ]


def accuracy(*cases):
    yield [
        "",
        "Median ATE",
        "Aim",
        "Worst",
        "Odometry",
        "NEES",
        "Lost",
        "Runs that close",
        "False closures",
        "Recall",
    ]
    for case in cases:
        yield accuracy_row(*case)


def comparison(*cases, metric="ate_rmse_m"):
    """Each case is a scenario, a label, the control's settings and those that both sides share."""
    yield ["", "Control", "Default", "Control's", "Ratio", "Ratio of heading errors"]
    for scenario, label, control, shared in cases:
        main, heading = (
            compare_seeds(("",) * 4, column(scenario, shared, each), column(scenario, shared | control, each))
            for each in (metric, "heading_rmse_rad")
        )
        ratios = [f"{r.value:.2f} [{r.low:.2f}, {r.high:.2f}]" for r in (main.ratio, heading.ratio)]
        yield [f"`{scenario}`", label, f"{main.median:.3f}", f"{main.baseline_median:.3f}", *ratios]


def control(scenario, key, value, shared=None):
    return scenario, f"`{value}`", {key: value}, shared or {}


def photographs():
    return {"world.pictures": str(ARGS.data / "posters"), "world.textures": str(ARGS.data / "textures")}


TABLES = {
    "scenarios": lambda: accuracy(*((f"`{name}`", name, {}) for name in ["office", *HARD])),
    "worlds": lambda: accuracy(
        ("Walls and waypoints", RING, {}), ("`office`, photographs", "office", photographs())
    ),
    "loops": lambda: comparison(control("office", "slam.loop_closure", False), metric="final_error_m"),
    "gaze": lambda: comparison(
        *(control(name, "gaze.policy", policy) for policy in ("fixed", "sweep") for name in HARD[:2]),
        control("office", "gaze.policy", "fixed"),
    ),
    "gaze-elsewhere": lambda: comparison(
        *(control(name, "gaze.policy", "fixed") for name in HARD[2:]),
        *(control(name, "gaze.policy", "behaviours") for name in HARD[:2]),
    ),
    "attention": lambda: comparison(
        *(control("clutter", "attention.model", model, FIVE) for model in ("corners", "random")),
        control("office", "attention.model", "corners"),
    ),
    "attention-elsewhere": lambda: comparison(
        *(control(name, "attention.model", "corners") for name in HARD)
    ),
    "front-ends": lambda: accuracy(
        ("Plain tracker", "office", {"slam.tracker": "plain"}),
        ("Ideal sightings", "office", {"slam.sightings": "ideal"}),
    ),
    "pybullet": lambda: accuracy(
        ("`office`, PyBullet's renderer", "office", {"camera.renderer": "pybullet"})
    ),
    "warehouse": lambda: accuracy(("`warehouse`", "warehouse", {})),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"some of: {', '.join(TABLES)}")
    parser.add_argument("--seeds", default="60-79")
    parser.add_argument(
        "--data", type=Path, default=Path("../shared/data"), help="holds posters/ and textures/"
    )
    ARGS = parser.parse_args()
    for table in ARGS.tables or TABLES:
        print(f"\n{table}\n")
        for number, cells in enumerate(TABLES[table]()):
            print("| " + " | ".join(cells) + " |", flush=True)
            if number == 0:
                print("|---" * len(cells) + "|")
