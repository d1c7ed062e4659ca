import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeslam.base.errors import InputError
from gazeslam.formats import tables
from gazeslam.formats.tables import TIME, Column, read_table

LAYOUT = [TIME, Column("name", ("label",), text=True), Column("pan_rad")]
CLEAN = "timestamp,name,pan_rad\n0.5,door 1,-0.25\n1250.5,b,1\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, layout=LAYOUT):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, layout)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.strip(),
        CLEAN.replace("\n", ",\n") + ",,,\n \n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("-", "\u2212"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "My export\nDate,2024\n\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        CLEAN.partition("\n")[2],
        '"Pan (rad)","extra","LABEL","Time "\n"-0.25","x","door 1","0.5"\n"1","","b","1.2505e3"\n',
        "time,name,pan\nms,-,rad\n500,door 1,-0.25\n1250500,b,1\n",
        f"time_ns,name,pan [deg]\n5e8,door 1,{math.degrees(-0.25)}\n1250.5e9,b,{math.degrees(1)}\n",
        '# time name pan, as logged\n0.5  "door 1" -0.25 # a remark\n# a comment\n1250.5 b 1\n',
    ],
)
def test_forms_that_people_save_read_alike(read, text):
    table = read(text)
    assert table.times_s().tolist() == [0.5, 1250.5]
    assert table["name"].tolist() == ["door 1", "b"]
    assert table["pan_rad"] == pytest.approx([-0.25, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of data"),
        ("timestamp,name,pan\n", "no rows of data"),
        (CLEAN.replace("-0.25", "nan"), "line 2: pan_rad is 'nan', not a finite number"),
        (CLEAN.replace("-0.25", "1e999"), "line 2: pan_rad is '1e999', not a finite"),
        (CLEAN.replace("0.5,d", "#N/A,d"), "line 2: timestamp_s is '#N/A'"),
        (CLEAN.replace("0.5,d", ",d"), "line 2: timestamp_s is empty"),
        (CLEAN.replace("1250.5", '"1,250"'), "line 3: .* thousands separator"),
        (CLEAN.replace("-0.25", "-0,25"), "line 2: found 4 values"),
        (CLEAN[:-3], "line 3: found 2 values"),
        (CLEAN.replace("1250.5", "0.4"), "line 3: time runs backwards, from 0.5 to 0.4"),
        (CLEAN.replace("pan_rad", "tilt"), "line 1: this header needs one column named pan_rad"),
        (CLEAN.replace("pan_rad", "pan [m]"), "the unit of pan_rad is 'm'"),
        ("0.5 1\n", "line 1: found 2 values in '0.5 1'; expected the columns timestamp_s name pan_rad"),
        (CLEAN.encode("utf-16"), "save the file as UTF-8"),
    ],
)
def test_bad_input_is_refused_with_its_place_and_cause(read, text, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read(text).times_s()


def test_a_last_text_column_may_hold_spaces(read):
    table = read("0.1 my photos/a 1.png\n0.2 b.png\n", [TIME, Column("file", text=True)])
    assert table["file"].tolist() == ["my photos/a 1.png", "b.png"]


def test_optional_columns_may_be_absent_or_have_empty_cells(read):
    layout = [TIME, Column("a", optional=True), Column("b", optional=True)]
    table = read("time,a\n1,\n2,3\n", layout)
    assert "b" not in table and math.isnan(table["a"][0]) and table["a"][1] == 3


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read(CLEAN)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([*'\n\n,;\t "#.-1e\0', "0.5", "time", "name", "pan", "nan", "[s]"]), max_size=25)
)
def test_any_text_gives_finite_numbers_or_an_input_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    for header in ("", "time,name,pan\n"):
        path.write_text(header + "".join(pieces))
        try:
            table = read_table(path, LAYOUT)
        except InputError as error:
            assert "any.csv" in str(error)
        else:
            assert all(map(math.isfinite, table["pan_rad"]))
