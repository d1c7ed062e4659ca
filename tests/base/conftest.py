import importlib
import sys

import pytest
from numba import config

KERNELS = """
import numpy
from gazeslam.base.jit import compiled
@compiled
def pick(values, k):
    return values[k]
@compiled
def ends(values):
    return pick(values, 0) + pick(values, 2)
@compiled
def double(x):
    return 2 * x
@compiled
def triple(x):
    return 3 * x
@compiled
def after_a_while(values, steps):
    for _ in range(steps):
        values[0] = numpy.cos(values[0]) + 1
    return values[:1], values[1:]
"""


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    """Where compiled code is kept. It does not exist yet."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", config.CACHE_DIR)
    return tmp_path / "cache" / "compiled"


@pytest.fixture
def install(cache_folder, tmp_path, monkeypatch):
    """Imports the kernels afresh, as a new process would, from a folder of the given name."""

    def load(name="only"):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        (folder / "kernels.py").write_text(KERNELS)
        monkeypatch.syspath_prepend(folder)
        sys.modules.pop("kernels", None)
        return importlib.import_module("kernels")

    yield load
    del sys.modules["kernels"]
