import importlib
import pickle
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from numba import typeof

from gazeslam.base.compilation import ahead, signatures
from gazeslam.slam.base.camera import HeadAngles

HEADER = "import numpy\nfrom gazeslam.base.jit import compiled\n"
pytestmark = pytest.mark.usefixtures("cache_folder")


@pytest.mark.parametrize(
    ("definition", "importing", "use"),
    [
        ("@compiled\ndef factor():\n    return {}", "from parts.helper import factor", "factor()"),
        ("FACTOR = {}", "from parts.helper import FACTOR", "FACTOR"),
        ("FACTORS = numpy.array([{}])", "from parts.helper import FACTORS", "FACTORS[0]"),
        ("FACTORS = (1, {})", "from parts import helper", "helper.FACTORS[1]"),
    ],
)
def test_a_cached_function_follows_a_change_in_another_file(
    definition, importing, use, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    (package := tmp_path / "parts").mkdir()
    (package / "caller.py").write_text(
        f"{HEADER}{importing}\n@compiled\ndef twice():\n    return 2 * {use}\n"
    )
    for factor, is_cached in ((3, False), (50, False), (50, True)):
        (package / "helper.py").write_text(HEADER + definition.format(factor))
        importlib.invalidate_caches()
        twice = importlib.import_module("parts.caller").twice
        found = twice(), bool(twice.stats.cache_hits)
        for name in ("parts", "parts.caller", "parts.helper"):
            del sys.modules[name]
        assert found == (2 * factor, is_cached)


def test_a_cached_function_follows_the_order_of_a_named_tuples_fields(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "reader.py").write_text(
        f"{HEADER}from pairs import Pair\n@compiled\ndef left(pair):\n    return pair.left\n"
    )
    for fields in ("left right", "right left"):
        (tmp_path / "pairs.py").write_text(
            f"import collections\nPair = collections.namedtuple('Pair', {fields!r})"
        )
        reader = importlib.import_module("reader")
        found = reader.left(reader.Pair(left=1, right=2))
        del sys.modules["reader"], sys.modules["pairs"]
        assert found == 1


def test_another_installation_of_the_same_source_compiles_nothing(install, tmp_path):
    assert install("first").ends(np.arange(1.0, 4.0)) == 4
    shutil.rmtree(tmp_path / "first")
    ends = install("second").ends
    assert ends(np.arange(1.0, 4.0)) == 4 and ends.stats.cache_hits and not ends.stats.cache_misses


def test_a_helper_compiles_once_for_all_constants_and_python_can_still_call_it(install):
    kernels = install()
    assert kernels.ends(np.arange(1.0, 4.0)) == 4 and len(kernels.pick._inlined.signatures) == 1
    assert kernels.pick(np.arange(1.0, 4.0), 1) == 2
    assert pickle.loads(pickle.dumps(kernels.pick)) is kernels.pick


def test_a_process_that_waits_for_a_function_compiles_another_meanwhile(install, monkeypatch):
    kernels = install()
    calls = [
        {"function": "kernels:gone", "types": []},
        {"function": "kernels:ends", "types": ["float64"]},  # which does not compile
        {"function": "kernels:pick", "types": ["float64 1 C", "int64"]},
    ]
    worked_ahead, answers = threading.Event(), []

    def expected_calls():
        yield from calls
        worked_ahead.set()

    monkeypatch.setattr(ahead, "expected_calls", expected_calls)
    waiting = threading.Thread(target=lambda: answers.append(kernels.double(21)))
    with kernels.double._cache.claimed(0):
        waiting.start()
        assert worked_ahead.wait(60) and kernels.pick.signatures and not kernels.double.signatures
    waiting.join()
    assert answers == [42]


def test_idle_cores_compile_ahead_for_a_script_without_a_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text("""
import time, loky
from gazeslam.base.compilation.signatures import expected_calls, resolve_call
print("started")
loky.cpu_count = lambda: 2
slowest, _ = resolve_call(expected_calls()[0])
quickest, quick_types = resolve_call(expected_calls()[-1])
quickest.compile(quick_types)
for _ in range(600):
    with slowest._cache.claimed(0) as is_free:
        if not is_free:
            break
    time.sleep(0.1)
print(is_free)
""")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert done.stdout == "started\nFalse\n"


def test_types_survive_being_written_down():
    frozen = np.broadcast_to(np.float32(0), (2, 2))
    values = (1, 2.0, True, None, np.zeros((2, 3), bool).T, frozen, (1, (2.0, 3.0)), HeadAngles(0.0, 0.0))
    types = tuple(map(typeof, values))
    assert signatures.resolve_call(signatures.describe_call(shutil.copy, types)) == (shutil.copy, types)
