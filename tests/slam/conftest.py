import shutil

import numpy as np
import pytest

import gazeslam


@pytest.fixture(scope="session")
def drive(tmp_path_factory):
    """A recorded lap of `room`, looking a little down."""
    folder = tmp_path_factory.mktemp("drive") / "run"
    gazeslam.run(
        "room",
        1001,
        settings={"gaze.policy": "fixed", "gaze.tilt_rad": -0.15},
        frames=250,
        record=True,
        out=folder,
    )
    return folder / "recording"


@pytest.fixture
def recording(drive, tmp_path):
    """A copy of it with only what a user would state, to be spoiled."""
    return Recording(drive, tmp_path / "recording")


class Recording:
    def __init__(self, source, folder):
        self.folder = shutil.copytree(source, folder)
        (folder / "recording.toml").write_text(
            "[camera]\nhorizontal_fov_deg = 70\nmount_xyz_m = [0, 0, 0.9]\n"
        )
        self.odometry = np.loadtxt(folder / "odometry.tum")
        self.images = [
            line.split() for line in (folder / "rgb.txt").read_text().splitlines() if line[0] != "#"
        ]

    def replay(self, frames=None, **camera):
        np.savetxt(self.folder / "odometry.tum", self.odometry)
        (self.folder / "rgb.txt").write_text("".join(f"{time_s} {file}\n" for time_s, file in self.images))
        settings = {f"camera.{key}": value for key, value in camera.items()}
        return gazeslam.replay(self.folder, settings=settings, frames=frames).metrics
