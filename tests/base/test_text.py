import csv
import io
import json
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gazeslam.base.text import to_csv, to_json
from gazeslam.overrides import format_assignment
from gazeslam.scenarios.validation import parse_assignments


def test_json_is_strict():
    text = to_json({"a": np.array([1.0, np.nan]), "b": (np.int64(2), np.True_, float("inf")), "c": Path("x")})
    assert json.loads(text) == {"a": [1.0, None], "b": [2, True, None], "c": "x"}


def test_csv_keeps_text_as_text_and_numbers_as_numbers():
    text = to_csv(["=h"], [["=1+1"], [" @x"], [-0.5], ["-0.5"], ['<b>,"\n']])
    assert [row[0] for row in csv.reader(io.StringIO(text))] == [
        "'=h",
        "'=1+1",
        "' @x",
        "-0.5",
        "-0.5",
        '<b>,"\n',
    ]


_SCALARS = st.booleans() | st.integers(-99, 99) | st.floats(-9, 9) | st.text("ab1 .=\"'é[", max_size=5)


@given(
    st.recursive(_SCALARS, lambda items: st.lists(items) | st.dictionaries(st.just("k"), items), max_leaves=4)
)
def test_a_printed_setting_reads_back(value):
    assert parse_assignments([format_assignment("a.b", value)]) == {"a.b": value}
