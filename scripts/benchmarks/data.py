"""Scoring trajectory files against evo, and replaying real logs."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from harness import Row, execute, median_ms, shared_data
from harness import gazeslam as command

import gazeslam
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import write_tum

LARGE_POSES = 50_000


def rows() -> Iterable[Row]:
    if folder := shared_data("trajectories"):
        files = folder / "freiburg1_xyz-groundtruth.txt", folder / "freiburg1_xyz-rgbdslam.txt"
        yield from _score_rows("TUM fr1/xyz, 788 poses", *files)
    with tempfile.TemporaryDirectory() as scratch:
        yield from _score_rows(
            f"{LARGE_POSES:,} poses against {LARGE_POSES // 10:,}", *_large_pair(Path(scratch))
        )
    if folder := shared_data("mrclam"):
        gazeslam.replay(folder, robot=3, frames=200)
        metrics = gazeslam.replay(folder, robot=3).metrics
        yield Row("Bearing log, per frame", "MR.CLAM robot 3, 15 minutes at 10 Hz", metrics["loop_ms"])


def _score_rows(name: str, truth: Path, estimate: Path) -> Iterable[Row]:
    if abs(gazeslam.score(truth, estimate, "se3")["ate_rmse_m"] - _evo_ape_m(truth, estimate)) > 1e-6:
        raise RuntimeError(f"gazeslam and evo disagree on {name}")
    note = "evo computes only the APE"
    ours_ms, evo_ms = median_ms(
        lambda: gazeslam.score(truth, estimate, "se3"), lambda: _evo_ape_m(truth, estimate)
    )
    yield Row("Score (API)", name, ours_ms, "evo", evo_ms, note)
    evo_ape = Path(sys.executable).with_name("evo_ape")
    ours_ms, evo_ms = median_ms(
        lambda: command("score", truth, estimate, "--align", "se3"),
        lambda: execute(evo_ape, "tum", truth, estimate, "--align"),
    )
    yield Row("`gazeslam score`", name, ours_ms, "`evo_ape`", evo_ms, note)


def _evo_ape_m(truth: Path, estimate: Path) -> float:
    from evo.core import metrics, sync
    from evo.tools.file_interface import read_tum_trajectory_file

    pair = sync.associate_trajectories(read_tum_trajectory_file(truth), read_tum_trajectory_file(estimate))
    pair[1].align(pair[0])
    ape = metrics.APE()
    ape.process_data(pair)
    return float(ape.get_statistic(metrics.StatisticsType.rmse))


def _large_pair(folder: Path) -> tuple[Path, Path]:
    random = np.random.default_rng(0)
    times_s = 1.7e9 + np.arange(LARGE_POSES) / 100
    poses = np.cumsum(random.normal(0, 0.01, (LARGE_POSES, 3)), axis=0)
    noisy = random.normal(poses[::10], 0.02)
    write_tum(folder / "truth.tum", Trajectory.from_planar(times_s, poses.round(6)))
    write_tum(folder / "estimate.tum", Trajectory.from_planar(times_s[::10], noisy.round(6)))
    return folder / "truth.tum", folder / "estimate.tum"
