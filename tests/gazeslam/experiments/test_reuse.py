"""A sweep reuses a run only when it is provably the same."""

import functools
import importlib
import json
import os
import subprocess
import sys
import tempfile
import types
from pathlib import Path
from unittest.mock import ANY

import pytest

import gazeslam

CHEAP = {
    "slam.sightings": "ideal",
    "world.furnishing": 0,
    "camera.width": 64,
    "camera.height": 48,
    "budget": {},
}


def put(name, text):
    """With the same time stamp at every edit, so that only the content can tell."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    os.utime(name, (1e9, 1e9))


@pytest.fixture
def measure(tmp_path, monkeypatch, blank_sweep_reports):
    """Sweeps a metric plug-in into one folder. Gives the metric's value, and whether the run was reused."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def sweep(plugin="mine/plugin.py:score", **options):
        settings = CHEAP | {"metrics.mine": plugin}
        result = gazeslam.sweep("room", [0], settings=settings, frames=1, out="out", **{"jobs": 0} | options)
        assert not result.problems
        return result.rows[0]["mine"], bool(result.reused)

    return sweep


POOL = "importlib.import_module('concurrent.futures').ThreadPoolExecutor()"


def scoring(expression, top=""):
    return f"import os, pathlib, importlib, runpy, numpy\n{top}\ndef score(run):\n    return {expression}\n"


@pytest.mark.parametrize(
    ("plugin", "file", "content"),
    [
        (scoring("VALUE", top="from helper import VALUE"), "mine/helper.py", "VALUE = {}"),
        ("def score(run):\n    import helper\n    return helper.VALUE", "mine/helper.py", "VALUE = {}"),
        (scoring("importlib.import_module('kit.' + 'deep').VALUE"), "mine/kit/deep.py", "VALUE = {}"),
        (scoring(f"float(*{POOL}.map(numpy.loadtxt, ['w' + str(run.settings.seed)]))"), "w0", "{}"),
        (scoring("runpy.run_path('far/a.py')['VALUE']"), "far/a.py", "VALUE = {}"),
        (scoring("float(numpy.loadtxt(f'weights{run.settings.seed}'))"), "weights0", "{}"),
        (
            scoring("GAIN", top="GAIN = int(pathlib.Path(__file__).with_name('gain').read_text())"),
            "mine/gain",
            "{}",
        ),
    ],
    ids=[
        "import at the top",
        "import in a call",
        "computed import",
        "read in a thread",
        "run by path",
        "data",
        "data at the top",
    ],
)
def test_an_edit_to_what_a_plugin_loads_gives_the_new_result(plugin, file, content, measure):
    put("mine/plugin.py", plugin)
    put(file, content.format(1))
    assert [measure(), measure()] == [(1, False), (1, True)]
    put(file, content.format(2))
    assert measure() == (2, False)
    assert json.loads(next(Path("out/earlier/runs").glob("*/metrics.json")).read_text())["mine"] == 1


@pytest.mark.parametrize(
    ("plugin", "file"),
    [
        (scoring("1 + pathlib.Path('mine/extra.json').exists()"), "mine/extra.json"),
        (scoring("len(os.listdir('mine/maps'))"), "mine/maps/second"),
        (scoring("V", top="try:\n    from local import V\nexcept ImportError:\n    V = 1"), "mine/local.py"),
        (
            scoring("V", top="try:\n    from maps.local import V\nexcept ImportError:\n    V = 1"),
            "mine/maps/local.py",
        ),
    ],
    ids=["tested for", "listed", "optional import", "optional import from a package"],
)
def test_a_file_that_appears_gives_the_new_result(plugin, file, measure):
    put("mine/plugin.py", plugin)
    put("mine/maps/first", "")
    assert [measure(), measure()] == [(1, False), (1, True)]
    put(file, "V = 2")
    assert measure() == (2, False)


def test_a_module_that_is_found_elsewhere_gives_the_new_result(measure):
    put("mine/plugin.py", scoring("importlib.import_module('tuned').VALUE"))
    for value in (1, 2):
        put(f"version{value}/tuned.py", f"VALUE = {value}")
        sys.path.insert(0, str(Path(f"version{value}").absolute()))
        assert measure() == (value, False)


def test_options_may_name_an_input_a_log_and_the_sweeps_own_folder(measure):
    class Logging:
        def __init__(self, weights, log, mode):
            with tempfile.TemporaryDirectory() as scratch, Path(log).open("a") as file:
                Path(scratch, "a").write_text(mode)
                file.write(Path(scratch, "a").read_text())

        def choose(self, view):
            return 0.0, 0.0

    settings = CHEAP | {"gaze.policy": Logging, "gaze.options": {"weights": "w", "log": "log", "mode": "out"}}
    reused = []
    for content in ("1", "1", "2"):
        put("w", content)
        result = gazeslam.sweep("room", range(2), settings=settings, frames=1, jobs=0, out="out")
        assert not result.problems
        reused.append(result.reused)
    assert reused == [0, 2, 0]


def test_an_object_gets_the_programs_own_copy_of_what_it_imports_in_a_call(measure):
    def score(run):
        import lazy_config

        return lazy_config.VALUE

    put("lazy_config.py", "VALUE = 1")
    sys.path.append(str(Path.cwd()))
    module = importlib.import_module("lazy_config")
    try:
        module.VALUE = 5
        assert [measure(score), measure(score)] == [(5, False), (5, True)]
        put("lazy_config.py", "VALUE = 2")
        assert measure(score) == (2, False)
        assert sys.modules["lazy_config"] is module
    finally:
        del sys.modules["lazy_config"]


def test_what_a_partial_has_bound_is_not_replaced():
    class Seeded:
        def __init__(self, seed=0):
            self.seed = seed

        @functools.cached_property
        def pan_rad(self):
            return 0.1 * self.seed

        def choose(self, view):
            return self.pan_rad, 0.0

    assert pans([functools.partial(Seeded, seed=seed) for seed in (1, 2)], jobs=0)[0] == [0.1, 0.2]


def test_other_commands_and_the_sweep_leave_each_others_files(measure, quick):
    put("mine/plugin.py", scoring("1"))
    measure()
    folder = next(Path("out/runs").iterdir())
    with pytest.raises(gazeslam.InputError, match="not known to be an earlier result of this command"):
        gazeslam.run("office", frames=1, settings=quick, out=folder, overwrite=True)
    gazeslam.plot("out", "out/summary.md", overwrite=True, labels="Mine")
    assert measure() == (1, True)
    assert "Mine" in Path("out/summary-kept-2.md").read_text()


def test_an_environment_variable_counts_only_if_it_is_read(measure, monkeypatch, caplog):
    put("mine/plugin.py", scoring("int(os.getenv('MY_' + 'GAIN', 1))"))
    measure()
    monkeypatch.setenv("OTHER_GAIN", "3")
    assert measure() == (1, True)
    monkeypatch.setenv("MY_GAIN", "2")
    assert measure() == (2, False)
    assert "will run again, because the environment variable MY_GAIN has changed" in caplog.text


@pytest.mark.parametrize(
    ("expression", "reason"),
    [("os.system('exit 0')", "starts a program"), ("0 if run else cv2.imread('a' + 'b')", "uses imread")],
)
def test_a_run_whose_inputs_cannot_all_be_seen_is_never_reused(expression, reason, measure, caplog):
    put("mine/plugin.py", scoring(expression))
    assert [measure(), measure()] == [(0, False), (0, False)]
    assert f"because a plug-in {reason}" in caplog.text


def test_a_log_that_a_plugin_writes_and_a_file_that_it_never_reads_do_not_count(measure):
    put("mine/plugin.py", scoring("pathlib.Path('log.txt').write_text(str(os.urandom(9))) and 1"))
    measure()
    put("mine/unrelated.py", "")
    assert measure() == (1, True)


def test_a_module_that_the_program_has_imported_is_read_afresh_and_left_as_it_was(measure):
    put("named_plugin.py", scoring("1"))
    sys.path.append(str(Path.cwd()))
    module = importlib.import_module("named_plugin")
    try:
        assert measure("named_plugin:score") == (1, False)
        put("named_plugin.py", scoring("2"))
        assert measure("named_plugin:score") == (2, False)
        single = gazeslam.run("room", frames=1, settings=CHEAP | {"metrics.mine": "named_plugin:score"})
        assert single.metrics["mine"] == 2
        assert sys.modules["named_plugin"] is module
    finally:
        del sys.modules["named_plugin"]


def test_an_object_keeps_its_code_until_its_module_is_reloaded(measure, caplog):
    put("given_plugin.py", scoring("1"))
    sys.path.append(str(Path.cwd()))
    module = importlib.import_module("given_plugin")
    try:
        measure(module.score)
        put("given_plugin.py", scoring("22"))
        assert measure(module.score) == (1, True)
        assert "given_plugin.py has changed since it was imported" in caplog.text
        assert measure(importlib.reload(module).score) == (22, False)
    finally:
        del sys.modules["given_plugin"]


def test_each_plugin_gets_the_helper_beside_it(measure):
    for value, folder in enumerate("ab"):
        put(f"{folder}/plugin.py", "def score(run):\n    import helper\n    return helper.VALUE")
        put(f"{folder}/helper.py", f"VALUE = {value}")
    vary = {"metrics.mine": ["a/plugin.py:score", "b/plugin.py:score"]}
    result = gazeslam.sweep("room", [0], vary=vary, settings=CHEAP, frames=1, jobs=0)
    assert [row["mine"] for row in result.rows] == [0, 1]
    both = {"metrics.a": "a/plugin.py:score", "metrics.b": "b/plugin.py:score"}
    with pytest.raises(gazeslam.GazeslamError, match="two plug-ins each have a helper beside them"):
        gazeslam.run("room", frames=1, settings=CHEAP | both)


def test_runs_on_both_sides_of_an_edit_are_not_mixed(measure):
    edit = "(run.settings.seed == 1 and pathlib.Path('mine/helper.py').write_text('VALUE = 2'))"
    put("mine/plugin.py", scoring(f"VALUE + 0 * {edit}", top="from helper import VALUE"))
    put("mine/helper.py", "VALUE = 1")
    settings = CHEAP | {"metrics.mine": "mine/plugin.py:score"}
    result = gazeslam.sweep("room", range(3), settings=settings, frames=1, jobs=0)
    assert len({row["mine"] for row in result.rows if row["status"] == "ok"}) == 1
    assert "helper.py was changed during the sweep" in result.problems[0]


def panning(pan_rad):
    class Pan:
        def choose(self, view):
            return pan_rad, 0.0

    return Pan


def pans(policies, **options):
    settings = CHEAP | {"metrics.pan_rad": lambda run: run.timeline["pan_rad"][-1]}
    result = gazeslam.sweep(
        "room", [0], vary={"gaze.policy": policies}, settings=settings, frames=3, **options
    )
    return [round(row["pan_rad"], 1) for row in result.rows], result.reused


def test_classes_from_one_factory_get_their_own_runs(measure):
    assert pans([panning(0.0), panning(0.2)], jobs=0, out="out") == ([0, 0.2], 0)
    assert pans([panning(0.0), panning(0.1)], jobs=0, out="out") == ([0, 0.1], 1)


def test_a_class_attribute_and_a_module_made_in_memory_decide_reuse(measure, monkeypatch):
    config = types.ModuleType("config_in_memory")
    config.gain = 1
    monkeypatch.setitem(sys.modules, config.__name__, config)

    class Pan:
        pan_rad = 0.1

        def choose(self, view):
            return self.pan_rad * config.gain, 0.0

    assert [pans([Pan], jobs=0, out="out") for _ in range(2)] == [([0.1], 0), ([0.1], 1)]
    Pan.pan_rad = -0.1
    assert pans([Pan], jobs=0, out="out") == ([-0.1], 0)
    config.gain = 2
    assert pans([Pan], jobs=0, out="out") == ([-0.2], 0)


def test_what_an_object_reads_during_the_run_decides_reuse(measure, monkeypatch):
    def score(run):
        return int(Path(f"gain{run.settings.seed}").read_text()) + int(os.environ.get("MY_OFFSET", 0))

    put("gain0", "1")
    assert [measure(score), measure(score)] == [(1, False), (1, True)]
    put("gain0", "2")
    assert measure(score) == (2, False)
    monkeypatch.setenv("MY_OFFSET", "1")
    assert measure(score) == (3, False)


def test_a_cached_function_of_a_script_is_read_and_run_anew(measure, monkeypatch):
    def defined(gain):
        code = f"@functools.cache\ndef weight(): return {gain} * int(open('w').read())\n"
        script = types.ModuleType("__main__")
        exec(f"import functools\n{code}def score(run): return weight()", vars(script))
        monkeypatch.setitem(sys.modules, "__main__", script)
        return script.score

    put("w", "1")
    assert [measure(defined(gain)) for gain in (1, 1, 2)] == [(1, False), (1, True), (2, False)]
    put("w", "3")
    assert measure(sys.modules["__main__"].score) == (6, False)


def test_no_run_inherits_what_another_left_in_a_class():
    class Counting:
        runs = 0

        def __call__(self, run):
            type(self).runs += 1
            return self.runs

    result = gazeslam.sweep("room", range(2), settings=CHEAP | {"metrics.n": Counting()}, frames=1, jobs=0)
    assert ([row["n"] for row in result.rows], Counting.runs) == ([1, 1], 0)


SCRIPT = f"""
import gazeslam, gazeslam.experiments.reporting.report as report
report.write_sweep_report = lambda *_: None
import enum, numba, typing
Side = enum.Enum("Side", "left right up down")
Any = typing.TypeVar("Any")
@numba.njit
def twice(value: Any):
    return 2 * value
class Score:
    names = {{"a", "b", "c", *Side}}
    helpers = [twice]
    def __call__(self, run):
        import helper
        return helper.VALUE
settings = {{"metrics.mine": Score()}}
settings |= {CHEAP}
print(gazeslam.sweep("room", [0], settings=settings, frames=1, jobs=1, out="out").reused)
"""


def test_a_worker_reports_what_it_loaded_and_a_script_that_is_started_again_resumes(measure):
    put("helper.py", "VALUE = 1")
    put("script.py", SCRIPT)
    assert [int(subprocess.check_output([sys.executable, "script.py"])) for _ in range(2)] == [0, 1]
    inputs = json.loads(next(Path("out/runs").glob("*/inputs.json")).read_text())["inputs"]
    assert {"kind": "file", "name": str(Path("helper.py").resolve()), "state": ANY} in inputs


@pytest.mark.parametrize("name", ["results.csv", "summary.tex"])
def test_an_edited_table_is_kept_when_the_sweep_is_repeated(name, measure):
    put("mine/plugin.py", scoring("1"))
    measure()
    table = Path("out", name)
    written = table.read_text()
    table.write_text(written + "mine")
    assert measure() == (1, True)
    assert (table.read_text(), table.with_stem(f"{table.stem}-edited").read_text()) == (
        written,
        written + "mine",
    )


def test_a_smoothed_run_is_reused(tmp_path, blank_sweep_reports):
    options = {"settings": CHEAP, "frames": 3, "smooth": True, "jobs": 0, "out": tmp_path}
    assert [gazeslam.sweep("room", [0], **options).reused for _ in range(2)] == [0, 1]
