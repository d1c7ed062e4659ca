import importlib
import sys

import pytest

HEADER = "import numpy\nfrom gazeslam.base.jit import compiled\n"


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
