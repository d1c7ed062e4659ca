import importlib
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import gazeslam
from gazeslam.base.files import write_text
from gazeslam.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd, caplog, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. `err` includes what was logged."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        caplog.clear()
        with pytest.raises(SystemExit) as exit_:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return Done(exit_.value.code, out, caplog.text + err)

    return run


@pytest.fixture(scope="session")
def example():
    """A function from a file of `scripts/examples`, or `file.py:Name`, to its full name."""
    return lambda name: str(Path(__file__).parents[2] / "scripts" / "examples" / name)


@pytest.fixture(scope="session")
def room_run(tmp_path_factory):
    """One whole run of `room` with every file, under a name that a page or a spreadsheet could misread."""
    folder = tmp_path_factory.mktemp("room") / "run"
    return gazeslam.run("room", 1, settings={"name": "<b>=1+1 $x$"}, out=folder, sightings=True)


@pytest.fixture
def short_budget_runs(monkeypatch):
    """Cuts the runs of `assert_budget` short, for examples that are tested as they stand."""
    monkeypatch.setattr(
        "gazeslam.experiments.testing.sweep",
        lambda *arguments, **options: gazeslam.sweep(*arguments, **options | {"frames": 40, "jobs": 0}),
    )


class DeadReckoning:
    def step(self, frame):
        return gazeslam.Estimate(frame.odometry_pose, np.eye(3))


@pytest.fixture
def quick(monkeypatch):
    """Settings of a cheap run: a bare room, small images, no vision and blank figures."""
    importlib.import_module("gazeslam.figures.plotting")  # or it would import the stand-in, and keep it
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


@pytest.fixture
def blank_sweep_reports(monkeypatch):
    """Drawing a sweep's report takes longer than its short runs."""
    monkeypatch.setattr(
        "gazeslam.experiments.reporting.report.write_sweep_report",
        lambda folder, result: write_text(folder / "report.html", result.headline),
    )
