import json
from pathlib import Path
from typing import NamedTuple

import pytest

import gazeslam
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
