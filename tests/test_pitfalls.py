"""Faults that users of comparable software have reported, and that no one module's tests can rule out."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gazeslam
from gazeslam.base.errors import GazeslamError
from gazeslam.base.files import write_text
from gazeslam.slam.base.camera import Camera, HeadAngles

ROOT = Path(__file__).parents[1]
KERNEL = """
from gazeslam.base.jit import compiled
@compiled
def double(x):
    return 2 * x
print(double(21))
"""
# Drives along -x, where the heading wraps, and turns once on the spot halfway.
WESTWARD = """
[world]
walls = [[[0, 0], [7, 0], [7, 5], [0, 5], [0, 0]]]
[route]
waypoints = [[5.5, 2.5], [3.5, 2.5], [1.5, 2.5]]
manoeuvres = [{ at = [3.5, 2.5], spin_rad = 6.2832 }]
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and resource limits")


def python(*arguments, **environment):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    return subprocess.run(
        [sys.executable, *map(str, arguments)], env=environment, capture_output=True, text=True
    )


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def westward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("westward")
    (folder / "westward.toml").write_text(WESTWARD)
    return gazeslam.run(folder / "westward.toml", 0, out=folder / "run")


def test_code_compiles_where_no_cache_can_be_written_and_says_so(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    blocker = tmp_path / "__pycache__"
    blocker.touch()  # a file in each cache folder's way stops root too, which permissions do not
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "LOCALAPPDATA"), str(blocker))
    done = python(tmp_path / "kernel.py", **places)
    assert done.stdout == "42\n" and "Compiling" in done.stderr
    assert not list(tmp_path.rglob("*.nbc"))


def test_turning_on_the_spot_gives_no_point_a_depth_and_loses_nothing(westward):
    truth = westward.paths.truth
    spin = np.flatnonzero(np.linalg.norm(truth[:, :2] - (3.5, 2.5), axis=1) < 0.005)
    assert np.ptp(np.unwrap(truth[spin, 2])) > 6
    spun = gazeslam.run(westward.folder / "scenario.toml", frames=int(spin[-1]))
    begun = spun.sightings.landmark_ids[spun.sightings.is_first & (spun.sightings.frames >= spin[0])]
    assert (spun.landmarks.distance_sigmas_m[np.isin(spun.landmarks.ids, begun)] > 1).all()
    assert westward.metrics["ate_max_m"] < 0.1 and westward.metrics["lost_frames"] == 0


def test_driving_along_the_seam_of_the_heading_does_no_harm(westward):
    assert (np.abs(westward.paths.estimate[:, 2] - westward.paths.truth[:, 2]) > 6).any()
    assert westward.metrics["heading_rmse_rad"] < 0.03 and westward.metrics["nees_per_dof"] < 5


def test_every_reported_covariance_is_symmetric_and_has_no_negative_variance(westward):
    covariances = westward.paths.covariance
    np.testing.assert_allclose(covariances, covariances.transpose(0, 2, 1), atol=1e-15)
    assert np.linalg.eigvalsh(covariances).min() > -1e-15


def test_optical_axes_are_not_body_axes():
    camera = Camera(mount_xyz_m=(0, 0, 1))
    camera_from_body = np.linalg.inv(camera.body_from_camera(HeadAngles()))
    u, v = camera.project((camera_from_body @ (4, 1, 1.5, 1))[:3])  # ahead, to the left and above
    assert u < camera.width / 2 - 20 and v < camera.height / 2 - 20


def test_a_map_saved_while_lost_loads_and_is_saved_again(westward, tmp_path):
    scenario, blind = (
        westward.folder / "scenario.toml",
        {"events": [{"kind": "blind", "at_s": 0, "duration_s": 9}]},
    )
    lost = gazeslam.run(
        scenario, settings=blind, frames=5, saved_map=westward.folder / "map.npz", out=tmp_path / "a"
    )
    assert lost.metrics["lost_frames"] == 5
    again = gazeslam.run(scenario, frames=5, saved_map=lost.folder / "map.npz")
    assert again.metrics["landmarks"] >= westward.metrics["landmarks"]


@posix
def test_a_kill_in_the_middle_of_a_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "result.txt"
    write_text(path, "earlier")
    code = (
        "import os, pathlib, signal, sys; from gazeslam.base.files import atomic_path\n"
        "with atomic_path(pathlib.Path(sys.argv[1])) as scratch:\n"
        "    scratch.write_text('half'); os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert python("-c", code, path).returncode == -signal.SIGKILL
    assert path.read_text() == "earlier"


@posix
@pytest.mark.parametrize("extra", [{}, {"record": True}, {"bag": True}], ids=["run", "record", "bag"])
def test_a_full_disk_is_named_and_spares_earlier_results(westward, extra):
    resource = pytest.importorskip("resource")
    if "bag" in extra:
        pytest.importorskip("rosbags")
    earlier, limits = files_in(westward.folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))  # writes past this fail, as on a full disk
    try:
        with pytest.raises(GazeslamError, match="cannot write"):
            gazeslam.run("room", frames=8, out=westward.folder, overwrite=True, **extra)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files_in(westward.folder) == earlier


def test_a_first_run_and_a_saliency_map_need_no_network(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        pytest.fail(f"asked for {arguments}")

    for name in ("socket.socket.connect", "socket.getaddrinfo"):
        monkeypatch.setattr(name, refuse)
    gazeslam.run("room", 1, frames=2, record=True, out=tmp_path / "run")
    gazeslam.write_saliency_maps(tmp_path / "run" / "recording" / "rgb", out=tmp_path / "maps")
    assert len(list((tmp_path / "maps").glob("*.png"))) == 2
