import pytest

from gazeslam.base.errors import InputError
from gazeslam.experiments.plan import parse_seeds, parse_variations, plan_variants

POLICY = "class P:\n    def choose(self, view): return 0, {}\n"


@pytest.mark.parametrize(("text", "seeds"), [("0-3", [0, 1, 2, 3]), ("7", [7]), ("1, 4 - 5,4", [1, 4, 5])])
def test_seeds(text, seeds):
    assert parse_seeds(text) == seeds


@pytest.mark.parametrize(
    "seeds", ["", "5-1", "-3", "a", "1.5", "0-99999999999", [-1], [0.5], 20, range(10**12)]
)
def test_bad_seeds_are_refused_at_once(seeds):
    with pytest.raises(InputError):
        parse_seeds(seeds)


def test_variations_keep_their_types_and_their_brackets():
    texts = ["a=active, my.py:P", "b=true,false", "c=[0,1],[2,3]", "d=5", "d=1e-2"]
    expected = {"a": ["active", "my.py:P"], "b": [True, False], "c": [[0, 1], [2, 3]], "d": [5, 0.01]}
    assert parse_variations(texts) == expected


@pytest.mark.parametrize(
    ("scenarios", "vary", "message"),
    [
        (["room", "room"], {}, "twice"),
        (["room"], {"gaze.policy": ["fixed", "activ"]}, "gaze.policy"),
        (["room"], {"gaze.policy": "fixed"}, "list of values"),
        (["room"], {"seed": [1, 2]}, "--seeds"),
        (["room"], {key: list(range(100)) for key in "abcde"}, "at most 20,000"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(scenarios, vary, message):
    with pytest.raises(InputError, match=message):
        plan_variants(scenarios, vary, {}, None, 1)


def fingerprint(settings, frames=None):
    return plan_variants(["room"], {}, settings, frames, 1)[0].fingerprint


def test_the_fingerprint_follows_settings_and_only_the_limits_that_decide_a_verdict():
    assert fingerprint({}) == fingerprint({"budget.ate_rmse_m": 9}) != fingerprint({"budget.lost_share": 0.5})
    assert len({fingerprint({}), fingerprint({}, 5), fingerprint({"drive.speed_m_per_s": 0.4})}) == 3


def test_the_fingerprint_follows_a_plugin_and_pictures(tmp_path):
    (tmp_path / "pictures").mkdir()
    settings = {"gaze.policy": f"{tmp_path}/policy.py:P", "world.pictures": str(tmp_path / "pictures")}
    seen = []
    for name, text in [
        ("policy.py", POLICY.format(0)),
        ("policy.py", POLICY.format(0.1)),
        ("pictures/a.png", "a"),
        ("pictures/a.png", "b"),
    ]:
        (tmp_path / name).write_text(text)
        seen.append(fingerprint(settings))
    assert len({*seen, fingerprint(settings)}) == 4


class Pan:
    def __init__(self, pan_rad):
        self.pan_rad = pan_rad

    def choose(self, view):
        return self.pan_rad, 0


def test_objects_are_told_apart_by_their_state():
    variants = plan_variants(["room"], {"gaze.policy": [Pan(0), Pan(1)]}, {}, None, 1)
    assert [variant.label[-5:] for variant in variants] == ["Pan#1", "Pan#2"]
    first, again, other = (fingerprint({"gaze.policy": Pan(pan_rad)}) for pan_rad in (0, 0, 1))
    assert first == again != other


def test_values_that_differ_only_past_the_end_of_a_folders_name_get_their_own_runs():
    vary = {"description": ["x" * 80], "slam.landmarks_per_frame": [10, 10.0]}
    first, second = plan_variants(["room"], vary, {}, None, 1)
    assert first.run_name(0) != second.run_name(0)
