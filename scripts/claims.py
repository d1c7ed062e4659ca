"""Runs the experiments of docs/results.md, prints their tables and draws the map of the gains.

python scripts/claims.py [TABLE ...] [--seeds 200-209] [--out sweeps/claims]
"""

import argparse
from pathlib import Path

import numpy as np
from claim_map import draw_map, map_rows
from claim_runs import Case, run_all

import gazeslam
from gazeslam.base.errors import GazeslamError
from gazeslam.base.files import write_text
from gazeslam.experiments.plan import parse_seeds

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
OFFICE, REALISTIC = Case("office"), gazeslam.read_settings("realistic")
NARROW = {"camera.horizontal_fov_deg": 40, "world.furnishing": 0.3}
GAZE_CASES = {
    **{f"`{name}`, narrow": Case(name, NARROW) for name in ("office", "return-trip")},
    **{f"`{name}`": Case(name) for name in ("bare-corridor", "return-trip", "office")},
}
TILTS_RAD = (0.0, -0.1, -0.25, -0.35, -0.45)
ABLATIONS = {
    "No self-calibration": {"slam.calibrate": False},
    "No floor": {"slam.floor.enabled": False},
    "No slip, knocks or rough ride": {
        f"slam.motion.{name}": 0 for name in ("slip_per_s", "knock_per_s", "roughness_rate")
    },
    "No test of planarity": {"slam.belief.non_planar": 0},
    "No test of residual bias": {"slam.belief.bias_sigmas": 100},
    "No loop closure": {"slam.loop_closure": False},
}
ACCURACY = ["", "Median ATE", "Aim", "Worst", "Odometry", "NEES", "Lost", "Failed"]
CLOSURES = ["Runs that close", "False closures", "Recall"]
COMPARISON = ["", "Control", "Ours", "Control's", "Ratio", "Ratio of heading errors", "Failed"]


def cell(summary, figures, digits):
    return f"{summary(figures[np.isfinite(figures)]):.{digits}f}" if np.isfinite(figures).any() else "-"


def ratio(case, control, metric="ate_rmse_m"):
    if not (found := case.over(control, metric)):
        return "-"
    value, low, high = found.ratio
    return f"{value:.2f}" + ("" if np.isnan(low) else f" [{low:.2f}, {high:.2f}]")


def accuracy(label, case):
    ate_m, closures, false = map(case.figures, ("ate_rmse_m", "loop_closures", "false_loop_closures"))
    return [
        label,
        cell(np.median, ate_m, 3),
        cell(np.median, np.maximum(0.007 * case.figures("rms_distance_from_start_m"), 0.05), 3),
        cell(np.max, ate_m, 3),
        cell(np.median, case.figures("odometry_ate_rmse_m"), 2),
        cell(np.mean, case.figures("nees_per_dof"), 2),
        cell(np.max, case.figures("lost_frames"), 0),
        f"{case.failed} of {len(ate_m)}",
        f"{(closures > 0).sum()} of {len(ate_m)}",
        f"{np.nansum(false):.0f} of {np.nansum(closures):.0f}" if np.isfinite(false).any() else "-",
        cell(np.mean, case.figures("loop_recall"), 2),
    ]


def comparison(label, name, case, control, metric="ate_rmse_m"):
    medians = [cell(np.median, each.figures(metric), 3) for each in (case, control)]
    ratios = [ratio(case, control, each) for each in (metric, "heading_rmse_rad")]
    return [label, name, *medians, *ratios, f"{case.failed} and {control.failed}"]


def survival(label, case, control):
    return comparison(label, "`corners`", case, control, "found_again_share")[:5]


def ablation(label, case, whole):
    return [*accuracy(label, case)[:2], ratio(case, whole), *(accuracy(label, case)[i] for i in (3, 5, 7, 9))]


def hindsight(label, case):
    running_m, smoothed_m = case.figures("ate_rmse_m"), case.figures("smoothed_ate_rmse_m")
    added = case.figures("smoothing_ms") / case.figures("loop_ms")
    figures = [cell(np.median, each, 3) for each in (running_m, smoothed_m)]
    return [label, *figures, f"{np.median(smoothed_m) / np.median(running_m):.2f}", f"{np.median(added):.0%}"]


def medians(label, *cases):
    return [label, *(cell(np.median, case.figures("ate_rmse_m"), 3) for case in cases)]


def gain(axis, value, name, case, control):
    return [f"{axis}: {value}", name, ratio(control, case), f"{case.failed} and {control.failed}"]


def against(label, case, key, *values):
    return [(label, f"`{value}`", case, case | {key: value}) for value in values]


def tables(data):
    """Each has its heading, the function that makes a row's cells, and that function's arguments by row."""
    photographs = {"world.pictures": str(data / "posters"), "world.textures": str(data / "textures")}
    accuracies = {
        "scenarios": {
            **{f"`{name}`": Case(name) for name in ["office", *HARD]},
            "`office`, `realistic`": OFFICE | REALISTIC,
            "`office`, wheels 3% off": OFFICE | {"odometry.scale_sigma": 0.03},
        },
        "worlds": {"Walls and waypoints": Case(RING), "`office`, photographs": OFFICE | photographs},
        "front-ends": {
            "Plain tracker": OFFICE | {"slam.tracker": "plain"},
            "Ideal sightings": OFFICE | {"slam.sightings": "ideal"},
        },
        "pybullet": {"`office`, PyBullet's renderer": OFFICE | {"camera.renderer": "pybullet"}},
        "warehouse": {"`warehouse`": Case("warehouse")},
    }
    few, slip = Case("clutter", {"slam.landmarks_per_frame": 3}).fixed(), Case("slip", REALISTIC).fixed()
    comparisons = {
        "loops": [
            (f"`{name}`", "no closure", Case(name), Case(name, {"slam.loop_closure": False}))
            for name in ("office", "bare-corridor")
        ],
        "gaze": [(label, "`fixed`", case, case.fixed()) for label, case in GAZE_CASES.items()],
        "gaze-elsewhere": [
            *((f"`{name}`", "`fixed`", Case(name), Case(name).fixed()) for name in HARD[2:]),
            ("`office`, `realistic`", "`fixed`", OFFICE | REALISTIC, (OFFICE | REALISTIC).fixed()),
        ],
        "gaze-policies": [
            (f"`{name}`", f"`{policy}`", Case(name), Case(name).fixed() | {"gaze.policy": policy})
            for policy in ("sweep", "behaviours")
            for name in HARD[:2]
        ],
        "attention": [
            *against("`clutter`, 3 a frame", few, "attention.model", "corners", "random"),
            *against("`office`", OFFICE.fixed(), "attention.model", "corners"),
        ],
        "attention-elsewhere": [
            against(f"`{name}`", Case(name).fixed(), "attention.model", "corners")[0] for name in HARD
        ],
    }
    return {
        **{name: (ACCURACY + CLOSURES, accuracy, list(cases.items())) for name, cases in accuracies.items()},
        **{name: (COMPARISON, comparison, rows) for name, rows in comparisons.items()},
        "survival": (
            ["", "Control", "Share found again", "Control's", "Ratio"],
            survival,
            [
                (f"`{case.scenario}`", case, case | {"attention.model": "corners"})
                for case in (OFFICE.fixed(), Case("clutter").fixed())
            ],
        ),
        "ablations": (
            ["", "Median ATE", "Ratio", "Worst", "NEES", "Failed", "False closures"],
            ablation,
            [(label, slip | change, slip) for label, change in ({"Whole": {}} | ABLATIONS).items()],
        ),
        "smoothing": (
            ["", "Running", "Smoothed", "Ratio", "Time added"],
            hindsight,
            [
                (label, case | {"slam.smooth": True})
                for label, case in (("`office`", OFFICE), ("`office`, `realistic`", OFFICE | REALISTIC))
            ],
        ),
        "tilts": (
            ["Median ATE at a tilt (rad) of", *map(str, TILTS_RAD)],
            medians,
            [
                (label, *(case.fixed() | {"gaze.tilt_rad": tilt_rad} for tilt_rad in TILTS_RAD))
                for label, case in GAZE_CASES.items()
            ],
        ),
        "map": (["", "", "Gain", "Failed"], gain, list(map_rows())),
    }


def main():
    known = list(tables(Path()))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"by default all of: {', '.join(known)}")
    parser.add_argument("--seeds", default="200-209", help="seeds under 100 were used for tuning")
    parser.add_argument(
        "--out", type=Path, default=Path("sweeps/claims"), help="keeps the runs, tables and map"
    )
    parser.add_argument(
        "--data", type=Path, default=Path("../shared/data"), help="holds posters/ and textures/"
    )
    parser.add_argument("--frames", type=int, help="cut the runs short, to try the command")
    parser.add_argument("--jobs", type=int, help="worker processes; by default one per core")
    args = parser.parse_args()
    if unknown := set(args.tables) - set(known):
        parser.error(f"{min(unknown)} is not a table; choose from: {', '.join(known)}")
    chosen = {name: table for name, table in tables(args.data).items() if name in (args.tables or known)}
    cases = [part for *_, rows in chosen.values() for row in rows for part in row if isinstance(part, Case)]
    try:
        run_all(cases, parse_seeds(args.seeds), args.out, args.frames, args.jobs)
    except GazeslamError as error:
        parser.error(str(error))
    for name, (heading, cells_of, rows) in chosen.items():
        lines = [heading, ["---"] * len(heading), *(cells_of(*row) for row in rows)]
        text = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
        text = f"`{name}`, seeds {args.seeds}{f', {args.frames} frames' if args.frames else ''}\n\n{text}"
        print(text)
        write_text(args.out / f"{name}.md", text)
        if name == "map":
            draw_map(rows, args.out / "map.png")


if __name__ == "__main__":
    main()
