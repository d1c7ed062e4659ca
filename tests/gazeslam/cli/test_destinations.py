"""No command writes over its input, or over a file that is not known to be an earlier result."""

import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parents[2] / "stored" / "0.3.0"


@pytest.fixture
def stored(cli, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    Path("settings.toml").write_text("[attention]\n")
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "replay recording --out recording",
        "replay recording/rgb.txt --out recording",
        "replay run-with-everything --out run-with-everything",
        "run run --out run",
        "run run/scenario.toml --out run/../run",
        "run room --map run --out run",
        "run room --settings run/scenario.toml --out run",
        "saliency recording/rgb --out recording/rgb",
        "saliency recording/rgb/000000.png --out recording/rgb",
        "saliency recording/rgb/000000.png --out recording/rgb/000000.png",
        "find recording/rgb/000001.png recording/rgb/000000.png --out recording/rgb/000001.png",
        "motion recording/rgb --out recording/rgb",
        "route learn recording/rgb --out recording/rgb/000000.png",
        "route learn recording/rgb --odometry recording/odometry.tum --out recording/odometry.tum",
        "route locate route.npz recording/rgb --out route.npz",
        "fixations recording --out recording/head.csv",
        "tune recording --out recording/head.csv",
        "tune recording --settings settings.toml --out settings.toml",
        "fixations recording --settings settings.toml --out settings.toml",
        "new run/scenario.toml --like run/scenario.toml",
    ],
)
def test_an_input_is_never_replaced(command, cli, stored):
    before = stored()
    done = cli(*command.split(), "--overwrite")
    assert done.status == 2
    assert "is this command's input" in done.err
    assert stored() == before


@pytest.mark.parametrize(
    ("command", "mine"),
    [
        ("saliency recording/rgb/000000.png --out mine", "000000.png"),
        ("saliency recording/rgb/000000.png --overlay --out mine", "overlays/000000.png"),
        ("find recording/rgb/000001.png recording/rgb/000000.png --out mine", "matches.csv"),
        ("motion recording/rgb --out mine", "000000.png"),
        ("motion recording/rgb --out mine", "tracks.csv"),
        ("motion recording/rgb --video --out mine", "video.mp4"),
        ("route learn recording/rgb --out mine", "route.npz"),
        ("route locate route.npz recording/rgb --out mine", "locations.csv"),
    ],
)
def test_a_users_file_is_kept_and_an_earlier_result_is_replaced(command, mine, cli, stored):
    path = Path("mine", mine)
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    refused = cli(*command.split(), "--overwrite")
    assert (refused.status, path.read_text()) == (2, "mine")
    assert f"{path} is not known to be an earlier result" in refused.err
    path.unlink()
    assert [cli(*command.split(), "--overwrite").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("saliency recording/rgb/000000.png --out made", "made/000000.png"),
        ("motion recording/rgb --out made", "made/tracks.csv"),
        ("route locate route.npz recording/rgb --out made.csv", "made.csv"),
        ("plot run --out made.tex", "made.tex"),
        ("new made.toml", "made.toml"),
    ],
)
def test_an_edited_result_is_kept_under_another_name(command, result, cli, stored):
    path = Path(result)
    assert cli(*command.split()).status == 0
    edited = path.read_bytes() + b"# mine"
    path.write_bytes(edited)
    done = cli(*command.split(), "--overwrite")
    assert (done.status, path.with_stem(f"{path.stem}-edited").read_bytes()) == (0, edited)
    assert f"is kept as {path.stem}-edited" in done.err
    assert b"# mine" not in path.read_bytes()


def test_a_users_file_that_out_names_is_kept_under_another_name(cli, stored):
    Path("table.tex").write_text("mine")
    assert cli("plot", "run", "--out", "table.tex", "--overwrite").status == 0
    assert Path("table-kept.tex").read_text() == "mine"


def test_a_sweep_keeps_a_users_table(cli, stored):
    Path("results.csv").write_text("scenario,seed,mine")
    refused = cli("sweep", "room", "--out", ".", "--overwrite")
    assert (refused.status, Path("results.csv").read_text()) == (2, "scenario,seed,mine")


def test_a_default_name_that_a_user_has_taken_is_passed_over(cli, stored):
    Path("plot.png").write_text("mine")
    assert [cli("plot", "run", "--overwrite", "--json").json["figure"] for _ in range(2)] == [
        "plot-2.png"
    ] * 2
    assert Path("plot.png").read_text() == "mine"
