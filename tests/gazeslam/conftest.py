import json
from typing import NamedTuple

import pytest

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
