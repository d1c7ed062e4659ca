"""Judge the estimator on `gauntlet`, and sort its failures by their causes.

python scripts/mishaps.py record FOLDER --seeds 1000-1099    # once, with a fixed level camera
python scripts/mishaps.py replay FOLDER                      # after each change to the estimator
python scripts/mishaps.py run --seeds 0-199                  # in the simulator, where closures are judged
"""

import argparse
import json
import os
import statistics
from collections import Counter
from pathlib import Path

import loky
import numpy as np

import gazeslam
from gazeslam.experiments.plan import parse_seeds
from gazeslam.overrides import gather_settings
from gazeslam.slam.base.geometry import between, compose

WRONG_FOR_S, LOST_SHARE, GOOD_ATE_M = 5.0, 0.2, 0.3
FOUND_WITHIN_S, FOUND_WITHIN_M = 2.0, 0.3
AFTERMATH_S = 3.0  # in which a mishap is still to blame for new error
LEVER_M = 5.0  # makes an error of heading into one of place
LEAST_BLAME_M = 0.2
ROW = (
    "{seed} {building}: ATE {ate_rmse_m:.2f}, NEES {nees_per_dof:.1f}, wrong {confidently_wrong_s:.0f} s, "
    "lost {lost_share:.0%}, {trust}, found {found_after_s}; {cause}; {mishaps}"
)


def record(seed, folder, settings):
    settings = [{"gaze.policy": "fixed"}, *settings]
    result = gazeslam.run("gauntlet", seed, settings=settings, record=True, out=folder / f"seed{seed}")
    return judge(seed, result, result.metrics["drawn"])


def replay(seed, folder, settings):
    run = folder / f"seed{seed}"
    drawn = json.loads((run / "metrics.json").read_text())["drawn"]
    return judge(seed, gazeslam.replay(run, settings=settings), drawn)


def run(seed, folder, settings):
    result = gazeslam.run("gauntlet", seed, settings=settings)
    return judge(seed, result, result.metrics["drawn"])


def judge(seed, result, drawn):
    metrics, paths = result.metrics, result.paths
    carries = [mishap for mishap in drawn["mishaps"] if mishap["kind"] == "carry"]
    return {
        "seed": seed,
        "building": f"{drawn['style']} {drawn['building']}",
        "is_bare": drawn["style"] == "bare",
        "mishaps": " ".join(f"{kind_of(mishap)}@{mishap['at_s']:.0f}" for mishap in drawn["mishaps"]),
        "cause": cause_of_error(paths, drawn["mishaps"]),
        "found_after_s": [seconds_to_be_found(paths, carry, drawn["mishaps"]) for carry in carries],
        **{name: metrics[name] or 0 for name in ("ate_rmse_m", "nees_per_dof", "confidently_wrong_s")},
        **{
            name: metrics[name]
            for name in ("lost_share", "false_loop_closures", "trust", "findings", "estimator_ms")
        },
    }


def kind_of(mishap):
    if mishap["kind"] == "slip":
        return "slip" if mishap["left"] == mishap["right"] else "one-wheel slip"
    if mishap["kind"] == "carry":
        return (
            ("open" if mishap["cover"] == "none" else "covered")
            + "-spinning" * mishap["wheels_spin"]
            + " carry"
        )
    return mishap["kind"]


def cause_of_error(paths, mishaps):
    """The mishap across which the estimated motion is most wrong, or else drift."""
    blames = {"drift": LEAST_BLAME_M}
    for mishap in mishaps:
        end_s = mishap["at_s"] + mishap.get("duration_s", 0) + AFTERMATH_S
        first, last = np.searchsorted(paths.times_s, [mishap["at_s"] - 0.2, end_s]).clip(max=len(paths) - 1)
        true_step, step = (between(path[first], path[last]) for path in (paths.truth, paths.estimate))
        error = between(true_step, step)
        blame_m = np.hypot(*error[:2]) + LEVER_M * abs(error[2])
        blames[kind_of(mishap)] = max(blames.get(kind_of(mishap), 0), blame_m)
    return max(blames, key=blames.get)


def seconds_to_be_found(paths, carry, mishaps):
    """From seeing again until the estimate agrees with the one that the robot had there before."""
    seeing_s = carry["at_s"] + carry["duration_s"]
    for mishap in mishaps:
        if mishap["kind"] == "blind" and mishap["at_s"] <= seeing_s:
            seeing_s = max(seeing_s, mishap["at_s"] + mishap["duration_s"])
    before = np.flatnonzero((paths.times_s < carry["at_s"] - 0.2) & ~paths.lost)
    for frame in np.flatnonzero((paths.times_s >= seeing_s - 1e-6) & ~paths.lost):
        earlier = before[np.hypot(*(paths.truth[before, :2] - paths.truth[frame, :2]).T).argmin()]
        mapped = compose(paths.estimate[earlier], between(paths.truth[earlier], paths.truth[frame]))
        gaps_m = (np.hypot(*(paths.estimate[frame] - pose)[:2]) for pose in (mapped, paths.truth[frame]))
        if min(gaps_m) < FOUND_WITHIN_M:
            return round(float(abs(paths.times_s[frame] - seeing_s)), 1)
    return float("inf")


def faults_of(row):
    faults = {
        "confidently wrong": row["confidently_wrong_s"] > WRONG_FOR_S,
        "lost": row["lost_share"] >= LOST_SHARE,
        "false closure": bool(row["false_loop_closures"]),
        "large error": row["ate_rmse_m"] >= GOOD_ATE_M,
        "found late": any(after_s > FOUND_WITHIN_S for after_s in row["found_after_s"]),
    }
    return [name for name, is_there in faults.items() if is_there]


def report(rows):
    causes = {}
    for row in rows:
        for fault in faults_of(row):
            causes.setdefault(fault, Counter())[row["cause"]] += 1
        if faults_of(row):
            print(ROW.format(**row))
    print(f"\nOf {len(rows)} runs:")
    for fault, counts in sorted(causes.items()):
        print(f"  {fault}: {counts.total()} ({', '.join(f'{name} {n}' for name, n in counts.most_common())})")
    for name, is_bare in (("furnished", False), ("bare", True)):
        waits_s = [each for row in rows if row["is_bare"] == is_bare for each in row["found_after_s"]]
        print(
            f"  carries found in time, {name}: {sum(s <= FOUND_WITHIN_S for s in waits_s)} of {len(waits_s)}"
        )
    for name in ("ate_rmse_m", "nees_per_dof", "estimator_ms"):
        print(f"  median {name}: {statistics.median(row[name] for row in rows):.3f}")
    print("  trust:", dict(Counter(row["trust"] for row in rows)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["record", "replay", "run"])
    parser.add_argument("folder", type=Path, nargs="?", help="of the recordings")
    parser.add_argument("--seeds", help="by default 0-99, or all that are recorded")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE", help="as for gazeslam run")
    parser.add_argument("--jobs", type=int, help="worker processes; by default one per core")
    parser.add_argument("--rows", type=Path, help="also write every run's figures to this JSON file")
    args = parser.parse_args()
    if args.action != "run" and not args.folder:
        parser.error(f"{args.action} needs a folder")
    seeds = parse_seeds(args.seeds or "0-99")
    if args.action == "replay" and not args.seeds:
        seeds = sorted(int(path.parent.name[4:]) for path in args.folder.glob("seed*/metrics.json"))
    action, settings = (
        {"record": record, "replay": replay, "run": run}[args.action],
        gather_settings((), args.set),
    )
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    with loky.ProcessPoolExecutor(args.jobs) as workers:
        futures = [workers.submit(action, seed, args.folder, settings) for seed in seeds]
        rows = [future.result() for future in futures]
    report(rows)
    if args.rows:
        args.rows.write_text(json.dumps(rows))


if __name__ == "__main__":
    main()
