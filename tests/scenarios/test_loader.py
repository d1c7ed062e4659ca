import re
from pathlib import Path

import pytest

from gazeslam.base.errors import InputError
from gazeslam.scenarios.loader import (
    builtin_descriptions,
    builtin_names,
    dump_toml,
    load_scenario,
    with_overrides,
)
from gazeslam.scenarios.template import scenario_template
from gazeslam.scenarios.validation import parse_assignments
from gazeslam.sim.planning.plan import plan_building

RING = """[world]
walls = [[[0, 0], [12, 0], [12, 9], [0, 9], [0, 0]], [[3, 3], [9, 3], [9, 6], [3, 6], [3, 3]]]

[route]
waypoints = [[1.5, 1.5], [10.5, 1.5], [10.5, 7.5], [1.5, 7.5], [1.5, 1.5]]
laps = 2
"""


@pytest.fixture
def load(tmp_path):
    def load_text(text, overrides=None):
        (tmp_path / "my.toml").write_bytes(text.encode())
        return load_scenario(tmp_path / "my.toml", overrides)

    return load_text


def test_walls_and_waypoints_give_a_furnished_building(load):
    scenario = load(RING)
    assert scenario.name == "my"
    kinds = [piece.kind for piece in plan_building(scenario).pieces]
    assert len(set(kinds)) >= 10 and kinds.count("picture") >= 8


@pytest.mark.parametrize("name", builtin_names())
def test_a_builtin_has_a_description_and_a_budget_and_survives_a_dump(load, name):
    scenario = load_scenario(name)
    assert builtin_descriptions()[name] and scenario.budget
    assert load(dump_toml(scenario)) == scenario


@pytest.mark.parametrize(("name", "least_m"), [("office", 60), ("return-trip", 50), ("warehouse", 500)])
def test_routes_are_as_long_as_described(name, least_m):
    assert plan_building(load_scenario(name, {"world.furnishing": 0})).route.length_m >= least_m


def test_a_file_saved_on_windows_loads_the_same(load):
    assert load("\ufeff" + RING.replace("\n", "\r\n")) == load(RING)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RING.replace("laps", "lapz"), "route.lapz is not a setting; did you mean 'laps'?"),
        (RING + "seed = 3", "route.seed is not a setting; it belongs at the top"),
        (RING + 'policy = "fixed"', "it belongs in [gaze]"),
        (RING + '[gaze]\npolicy = "activ"', "gaze.policy is 'activ'; choose one of: active,"),
        (RING + "[gaze]\npolicy = fixed", "(at line 8, column 10)\n    policy = fixed"),
        (RING + '[attention]\nmodel = "my.py:Model"', "a file never runs code"),
        (RING + "[camera]\nwidth = 5000", "camera.width is 5000; it should be less than or equal to 4096"),
        (RING + '[[events]]\nkind = "blin"', "events[0].kind is 'blin'; did you mean 'blind'?"),
        (
            RING + '[[events]]\nkind = "slip"\nduration_s = 1\nlft = 0.1',
            "events[0].lft is not a setting; did you mean 'left'?",
        ),
        (RING + '[events]\nkind = "light"', "as in [[events]]"),
        (RING + '[mission]\nkind = "delivery"\ngoalz = []', "did you mean 'goals'?"),
        (RING + "[budget]\nate_rmse_m = {mx = 1}", "did you mean 'max'?"),
        (RING.replace("[10.5, 1.5]", "[10.5]"), "route.waypoints[1] is [10.5]; it needs more numbers"),
        (RING.replace("[10.5, 1.5]", "[nan, 1]"), "route.waypoints[1][0] is nan"),
        (RING.replace("[10.5, 1.5]", "[9, 4]"), "route.waypoints[1] [9.0, 4.0] is in or against the wall"),
        (RING.replace("[10.5, 1.5]", "[6, 4.5]"), "add [3.75, 3.0] to world.doorways"),
        (RING.replace("[10.5, 1.5]", "[10.5, 3.1]"), "grazes the wall's end at [9.0, 3.0]"),
        (RING.replace("[10.5, 1.5]", "[105, 1.5]"), "is outside the building"),
        (RING.replace(", [1.5, 1.5]]", "]"), "route.waypoints must end at [1.5, 1.5]"),
        (RING.replace("[route]", "doorways = [[6, 1]]\n[route]"), "the nearest point that is: [6.0, 0.0]"),
        (RING.replace("[route]", 'pictures = "gone"\n[route]'), "world.pictures: there is no"),
        (RING.replace("[12, 9]", "[900, 900]"), "the limit is 10,000 square metres"),
        (RING + "[drive]\nspeed_m_per_s = 1e-6", "frames; the limit is 500,000"),
        ("[world]\nwalls = [[0, 0], [5, 0]]", "put one more pair of brackets"),
        (RING.replace("laps = 2", "laps =\xa02"), "no-break space"),
        ("", "world.walls is missing"),
    ],
    ids=lambda value: re.sub(r"\W+", "-", value)[-24:],
)
def test_a_fault_is_refused_with_the_file_the_key_and_the_fix(load, text, message):
    with pytest.raises(InputError) as refusal:
        load(text)
    assert "my.toml: " in str(refusal.value) and message in str(refusal.value)


def test_a_bad_override_is_not_blamed_on_the_file():
    with pytest.raises(InputError, match=r"room\.toml, as overridden: camera\.width is 5;"):
        load_scenario("room", {"camera.width": 5})


@pytest.mark.parametrize(
    ("key", "hint"),
    [
        ("drive.kind", "choose one of: .*speed_m_per_s"),
        ("drive.height_m", "choose one of: .*speed_m_per_s"),
        ("gaze.loop_closure", r"it belongs in \[slam\]"),
    ],
)
def test_a_hint_points_to_another_table_only_if_no_third_has_the_key(key, hint):
    with pytest.raises(InputError, match=f"{key} is not a setting; {hint}"):
        load_scenario("room", {key: 1})


def test_one_item_of_a_list_can_be_set(load):
    default_m = load(RING).camera.mount_xyz_m
    for key in ("camera.mount_xyz_m.2", "camera.mount_xyz_m[2]"):
        assert load(RING, {key: 0.25}).camera.mount_xyz_m == (*default_m[:2], 0.25)
    stated = {"camera.mount_xyz_m": (0.1, 0, 1), "camera.mount_xyz_m.2": 0.5, "route.waypoints.1.0": 10}
    scenario = load(RING, stated)
    assert (scenario.camera.mount_xyz_m, scenario.route.waypoints[1]) == ((0.1, 0, 0.5), (10, 1.5))
    assert load_scenario("slip", {"events.0.duration_s": 0.7}).events[0].duration_s == 0.7


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("camera.mount_xyz_m.3", "no item 3; its items are numbered 0 to 2"),
        ("camera.mount_xyz_m.z", "set its first item as camera.mount_xyz_m.0"),
        ("camera.width.0", "width is not a list"),
        ("events.0.at_s", "it is empty"),
        ("camera.mont_xyz_m.2", "did you mean 'mount_xyz_m'"),
    ],
)
def test_an_item_that_a_list_lacks_is_refused(key, message):
    with pytest.raises(InputError, match=message):
        load_scenario("room", {key: 1})


def test_a_wrong_name_gets_the_nearest_builtin():
    with pytest.raises(InputError, match="did you mean 'office'"):
        load_scenario("ofice")


def test_overrides_are_toml_values_or_bare_names():
    overrides = parse_assignments(
        ["gaze.policy=fixed", "slam.loop_closure = false", "world.keep_clear=[[1, 2]]"]
    )
    scenario = with_overrides(load_scenario("room"), overrides)
    assert scenario == load_scenario("room", overrides)
    assert (scenario.gaze.policy, scenario.slam.loop_closure, scenario.world.keep_clear) == (
        "fixed",
        False,
        ((1, 2),),
    )
    with pytest.raises(InputError, match="KEY=VALUE"):
        parse_assignments(["fixed"])


def test_paths_are_relative_to_the_file_unless_typed(load, tmp_path, monkeypatch):
    for folder in ("art", "elsewhere/art"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert load(RING.replace("[route]", 'pictures = "art"\n[route]')).world.pictures == tmp_path / "art"
    assert load(RING, {"world.pictures": "art"}).world.pictures == tmp_path / "elsewhere/art"


def test_the_template_loads_and_its_commented_values_are_the_defaults(load):
    template = scenario_template()
    assert load(template) == load(RING)
    uncommented = re.sub(r"^# (\w+ = (?!\.\.\.)|\[ranges\])", r"\1", template, flags=re.MULTILINE)
    assert load(uncommented) == load(RING, {"name": "scenario", "ranges": {}})


def test_the_manuals_examples_load(load):
    page = (Path(__file__).parents[2] / "docs" / "scenarios.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", page, flags=re.DOTALL)
    assert len(examples) >= 3
    for example in examples:
        assert plan_building(load(example if "[world]" in example else examples[0] + example)).furniture
