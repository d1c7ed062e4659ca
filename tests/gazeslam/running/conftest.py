import numpy as np
import pytest

import gazeslam
from gazeslam.base.files import write_text


class DeadReckoning:
    def step(self, frame):
        return gazeslam.Estimate(frame.odometry_pose, np.eye(3))


@pytest.fixture
def quick(monkeypatch):
    """Settings of a cheap run: a bare room, small images, no vision and blank figures."""
    monkeypatch.setattr(
        "gazeslam.drawing.run_figure.save_run_figure", lambda path, *_: write_text(path, " " * 30_000)
    )
    monkeypatch.setattr("gazeslam.reports.run_report.TimelineFigure.png", lambda *_: b"")
    small = {"camera.width": 64, "camera.height": 48, "world.furnishing": 0, "budget": {}}
    return small | {"slam.estimator": DeadReckoning}


@pytest.fixture(scope="session")
def files_in():
    """A function from a folder to the content of every file under it."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
