"""Replays KITTI 07 with other draws of its synthetic odometry's noise.

python scripts/kitti_draws.py FOLDER [FIRST_SEED LAST_SEED]
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import gazeslam


def draw_odometry(truth, seed):
    """As the recording's own was made, with seed 7: 2% too long, drifting 0.05 degrees a metre, and noisy."""
    poses = np.c_[truth[:, 1:3], 2 * np.arctan2(truth[:, 6], truth[:, 7])]
    drawn = [poses[0]]
    for index, noise in enumerate(np.random.default_rng(seed).standard_normal(len(poses) - 1)):
        step = gazeslam.between(poses[index], poses[index + 1])
        length_m = np.hypot(*step[:2])
        step[2] += np.radians(0.05 * length_m + 0.3 * np.sqrt(length_m) * noise)
        drawn.append(gazeslam.compose(drawn[-1], step * (1.02, 1.02, 1.0)))
    x, y, yaw = np.transpose(drawn)
    return np.c_[truth[:, 0], x, y, np.zeros((len(x), 3)), np.sin(yaw / 2), np.cos(yaw / 2)]


def main(source, first=0, last=19):
    truth, rows = np.loadtxt(Path(source, "groundtruth.tum")), []
    names = [
        "heading_rmse_rad",
        "odometry_heading_rmse_rad",
        "ate_rmse_m",
        "odometry_ate_rmse_m",
        "nees_per_dof",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("rgb.txt", "recording.toml", "groundtruth.tum"):
            shutil.copyfile(Path(source, name), Path(scratch, name))
        Path(scratch, "image_0").symlink_to(Path(source, "image_0").resolve())
        for seed in range(int(first), int(last) + 1):
            np.savetxt(Path(scratch, "odometry.tum"), draw_odometry(truth, seed), "%.9f")
            metrics = gazeslam.replay(scratch).metrics
            rows.append([metrics[name] for name in names])
    rows = np.array(rows)
    rows[:, :2] = np.degrees(rows[:, :2])
    for name, values in zip(names, rows.T, strict=True):
        print(f"{name.replace('_rad', '_deg')}: median {np.median(values):.2f}, worst {values.max():.2f}")
    print(f"heading error halved on {(rows[:, 0] <= rows[:, 1] / 2).sum()} of {len(rows)} draws")


if __name__ == "__main__":
    main(*sys.argv[1:])
