"""Accuracy and CPU time beside other SLAM programs: `python scripts/peers [INPUT...] [--again PROGRAM]`."""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import gazeslam
from gazeslam.attention.images import to_grey
from gazeslam.base.files import write_text
from gazeslam.recordings.opening import open_recording
from gazeslam.scores.alignment import align, rmse
from gazeslam.slam.base.geometry import Array, lift
from gazeslam.slam.base.sensors import Command

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DATA = Path(os.environ.get("GAZESLAM_DATA", ROOT.parent / "shared" / "data"))
PAGE = ROOT / "docs" / "peers.md"
PACKAGES = ("opencv-contrib-python-headless==5.1.0.95", "pycolmap==4.2.1", "gtsam==4.3.0")
SEED, MOST_CPU_S = 11, 240
INPUTS = {
    "office": "`office`",
    "realistic": "`office --settings realistic`",
    "kitti07": "KITTI 07",
    "hololens": "HoloLens walk",
}
OURS = "gazeslam_smoothed"
# Each with its name, and whether its world is the robot's, so that it needs no alignment.
PROGRAMS = {
    OURS: ("gazeslam `--smooth`", True),
    "klt_gtsam": ("KLT and GTSAM", True),
    "colmap_priors": ("pycolmap with priors", True),
    "opencv_slam": ("`cv2.slam`", False),
}
_SIGMAS = {
    "camera": ("focal_error_sigma", "centre_error_sigma_px", "mount_error_sigma_rad"),
    "head": ("encoder_sigma_rad",),
    "odometry": (
        *("turn_scale_sigma", "drift_sigma_rad_per_m", "distance_noise_m_per_sqrt_m"),
        *("heading_noise_rad_per_sqrt_m", "turn_noise_rad_per_sqrt_rad"),
    ),
}


def prepare(name: str, folder: Path) -> None:
    """Links or makes the recording, and writes what it holds in the plain form that peers read."""
    if (folder / "truth.npy").exists():
        return
    (folder / "images").mkdir(parents=True, exist_ok=True)
    recording = folder / "run" / "recording" if name in ("office", "realistic") else DATA / name
    if not recording.exists() and name in ("office", "realistic"):
        settings = "realistic" if name == "realistic" else None
        gazeslam.run("office", SEED, settings=settings, record=True, out=recording.parent, overwrite=True)
        # Without the estimator's own tables, a later replay takes the defaults of its day.
        stated = (recording / "recording.toml").read_text("utf-8")
        write_text(
            recording / "recording.toml", re.sub(r"(?ms)^\[(slam|attention)\b.*?(?=^\[|\Z)", "", stated)
        )
    write_text(folder / "recording.txt", str(recording.resolve()))
    bodies, mounts, truth_m = [], [], []
    with closing(open_recording(recording, {}, None)) as source:
        settings, camera = source.settings, source.settings.camera.pinhole
        mask = np.full((camera.height, camera.width), 255, np.uint8)
        while (frame := source.step(Command())) and frame.image is not None:
            cv2.imwrite(str(folder / "images" / f"{len(bodies):06}.png"), to_grey(frame.image))
            if frame.hidden is not None:
                mask[frame.hidden] = 0
            bodies.append(lift(frame.odometry_pose))
            mounts.append(camera.body_from_camera(frame.head))
            truth_m.append((lift(source.true_pose()) @ mounts[-1])[:3, 3])
    cv2.imwrite(str(folder / "mask.png"), mask)
    sigmas = {key: getattr(getattr(settings, table), key) for table, keys in _SIGMAS.items() for key in keys}
    np.savez(
        folder / "sensors.npz",
        matrix=camera.matrix,
        world_from_body=bodies,
        body_from_camera=mounts,
        **sigmas,
    )
    np.save(folder / "truth.npy", truth_m)


def peer_python(cache: Path) -> Path:
    python = cache / "environment" / "bin" / "python"
    if not (ready := cache / "environment" / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", ready.parent], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
        ready.touch()
    return python


def measure(program: str, folder: Path, python: Path) -> dict[str, Any]:
    """One whole process on one thread: start-up and reading the images count for everyone."""
    result = folder / f"{program}.npz"
    result.unlink(missing_ok=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [python, HERE / "programs" / f"{program}.py", folder, result],
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_S, MOST_CPU_S)),
        stdout=subprocess.DEVNULL,
        check=False,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    if not result.exists():
        if cpu_s < 0.98 * MOST_CPU_S:
            sys.exit(f"{program} failed on {folder.name}")
        return {"cpu_s": cpu_s}
    with np.load(result) as posed:
        errors = score(posed["positions_m"], np.load(folder / "truth.npy")[posed["frames"]])
        return {"cpu_s": cpu_s, "posed": len(posed["frames"]) / int(posed["offered"]), **errors}


def score(positions_m: Array, truth_m: Array) -> dict[str, float]:
    """Across the floor only, since the truths have no height."""
    if len(truth_m) < 3:
        return {}
    fit = align(truth_m, positions_m, "sim3")
    fitted_m = fit.scale * positions_m @ fit.rotation.T + fit.translation_m
    errors = {"unaligned_m": positions_m - truth_m, "aligned_m": fitted_m - truth_m}
    return {name: rmse(np.hypot(*errors_m[:, :2].T)) for name, errors_m in errors.items()}


def row(name: str, program: str, figures: dict[str, Any]) -> str:
    title, is_metric = PROGRAMS[program]
    cells = [f"{figures['posed']:.0%}" if "posed" in figures else "stopped"]
    for key, applies in ("unaligned_m", is_metric), ("aligned_m", True):
        cells.append(f"{figures[key]:.3f}" if applies and key in figures else "")
    return f"| {INPUTS[name]} | {title} | {' | '.join(cells)} | {figures['cpu_s']:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help=f"default: {', '.join(INPUTS)}")
    parser.add_argument("--only", action="append", choices=PROGRAMS, help="leave the other programs out")
    parser.add_argument(
        "--again", action="append", choices=PROGRAMS, default=[], help="ignore its kept results"
    )
    parser.add_argument(
        "--cache", type=Path, default=ROOT / "runs" / "peers", help="keeps inputs and results"
    )
    parser.add_argument("--write", action="store_true", help="put the table into docs/peers.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.inputs) - set(INPUTS):
        parser.error(f"no input {', '.join(sorted(unknown))}; choose from {', '.join(INPUTS)}")
    lines = [
        "| Input | Program | Posed | ATE, unaligned (m) | ATE, Sim(3) (m) | CPU (s) |",
        "|---|---|--:|--:|--:|--:|",
    ]
    for name in arguments.inputs or INPUTS:
        prepare(name, folder := arguments.cache / name)
        for program in arguments.only or PROGRAMS:
            kept = folder / f"{program}.json"
            if program in arguments.again or not kept.exists():
                python = Path(sys.executable) if program == OURS else peer_python(arguments.cache)
                write_text(kept, json.dumps(measure(program, folder, python)))
            lines.append(row(name, program, json.loads(kept.read_text())))
            print(lines[-1], flush=True)
    if arguments.write:
        table = "\n".join(lines) + "\n"
        write_text(PAGE, re.sub(r"\| Input \| Program .*\n(\|.*\n)+", table, PAGE.read_text("utf-8")))


if __name__ == "__main__":
    main()
