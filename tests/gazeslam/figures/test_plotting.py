import re
from pathlib import Path

import numpy as np
import pytest

import gazeslam
from gazeslam.experiments.comparison import summarise_seeds
from gazeslam.figures.request import parse_size


def write_sweep(folder, keys, variants, seeds=6):
    """`variants` maps values to a level. A run's ATE is that level times its seed plus one."""
    lines = [f"scenario,seed,{','.join(keys)},status,ate_rmse_m,compared.ate_rmse_m,run"]
    for values, level in variants.items():
        for seed in range(seeds):
            ate_m = level * (seed + 1)
            cells = f"failed,0.001,{ate_m}" if level >= 0.05 and seed > 3 else f"ok,{ate_m},"
            lines.append(f"hall,{seed},{','.join(values)},{cells},x")
    (folder / "sweep.json").write_text('{"format_version": 1, "runs": []}')
    (folder / "results.csv").write_text("\n".join(lines))
    return folder


@pytest.fixture
def swept(tmp_path):
    variants = {("fixed", ""): 0.06, ("a.py:Mine", "2"): 0.03, ("a.py:Mine", "0.5"): 0.015}
    return write_sweep(tmp_path, ["gaze.policy", "gaze.options.turn_cost"], variants)


@pytest.fixture
def drawn(monkeypatch):
    """The figures that would be saved."""
    figures = []
    monkeypatch.setattr("gazeslam.figures.request.save_figure", lambda figure, path: figures.append(figure))
    return figures


def test_one_numeric_setting_gives_curves_and_a_line_for_the_variant_without_it(swept, drawn):
    gazeslam.plot(swept, swept / "f.pdf", labels=["plain", "ours"])
    (axes,) = drawn[0].axes
    level, curve = axes.lines
    assert level.get_ydata()[0] == pytest.approx(0.21)
    np.testing.assert_allclose(curve.get_xydata(), [(0.5, 0.0525), (2, 0.105)])
    assert [text.get_text() for text in drawn[0].legends[0].texts] == ["plain (2/6 failed)", "ours"]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("turn cost", "ATE RMSE (m)")


def test_two_numeric_settings_give_a_map_of_ratios_to_the_baseline(tmp_path, drawn):
    variants = {
        (policy, str(fov), str(count)): 0.001 * (1 if policy == "fixed" else fov / 100 + count / 10)
        for policy in ("fixed", "active")
        for fov in (100, 40)
        for count in (2, 5, 10)
    }
    write_sweep(tmp_path, ["gaze.policy", "camera.horizontal_fov_deg", "slam.landmarks_per_frame"], variants)
    gazeslam.plot(tmp_path, tmp_path / "f.pdf", ratio=True)
    axes, _ = drawn[0].axes
    np.testing.assert_allclose(axes.collections[0].get_array(), [(0.6, 1.2), (0.9, 1.5), (1.4, 2)])
    assert axes.get_title("left") == "active" and axes.texts[1].get_text() == "[1.20, 1.20]"


def test_a_column_wide_pdf_is_that_wide_and_has_no_type_3_font(swept):
    pdf = gazeslam.plot(swept, swept / "f.pdf", size="column", kind="dots").read_bytes()
    assert re.search(rb"MediaBox \[ 0 0 252 ", pdf) and b"Type3" not in pdf


def test_tables_hold_medians_intervals_and_failures_and_keep_labels_as_text(swept):
    labels = ["fixed=[a]_b & 5%", "a.py:Mine=x|y"]
    latex, markdown = (
        gazeslam.plot(swept, swept / name, labels=labels).read_text() for name in ("t.tex", "t.md")
    )
    assert r"{[}a]\_b \& 5\% &  & 0.210 {\footnotesize [0.090, 0.330]} & 2/6 \\" in latex
    assert r"| x\|y | 2 | 0.105 [0.045, 0.165] | 0/6 |" in markdown


def test_results_saved_again_by_a_spreadsheet_give_the_same_table(swept):
    clean, path = gazeslam.plot(swept, swept / "a.md").read_text(), swept / "results.csv"
    text = re.sub(r"(\d)\.(\d+;[^o])", r"\1,\2", path.read_text().replace(",", ";"))
    text = re.sub(r"(;(?:ok|failed);[^\n]*)", lambda found: found[0].replace(".", ","), text)
    path.write_bytes(("\ufeffMy sweep\n\n" + text + "\n;;;\n").replace("\n", "\r\n").encode())
    assert gazeslam.plot(swept, swept / "b.md").read_text() == clean


def test_variants_that_can_no_longer_be_told_apart_are_refused(swept):
    path = swept / "results.csv"
    path.write_text(path.read_text().replace(",0.5,", ",2,"))
    with pytest.raises(gazeslam.InputError, match="a variant has a seed twice"):
        gazeslam.plot(swept, swept / "a.md")


def test_the_share_that_fails_has_wilsons_interval():
    assert summarise_seeds("failed", [1] * 2 + [0] * 8) == pytest.approx((0.2, 0.0567, 0.5098), abs=1e-4)


def test_trajectory_files_are_aligned_drawn_and_tabulated(cli, drawn):
    times_s = np.arange(50) / 10
    for name, scale in (("truth", 1), ("big", 2)):
        rows = np.column_stack([times_s, scale * np.cos(times_s), scale * np.sin(times_s), np.zeros((50, 4))])
        np.savetxt(f"{name}.tum", np.column_stack([rows, np.ones(50)]))
    assert (
        cli("plot", "big.tum", "truth.tum", "--truth", "truth.tum", "--labels", "A,B", "--out", "t.md").status
        == 0
    )
    assert "| A | 1 |\n| B | 0 |" in re.sub(r"\.0+ ", " ", Path("t.md").read_text())
    assert cli("plot", "big.tum", "--truth", "truth.tum", "--align", "sim3").status == 0
    truth, estimate = drawn[0].axes[0].lines
    np.testing.assert_allclose(estimate.get_xydata(), truth.get_xydata(), atol=1e-9)
    assert "add --truth" in cli("plot", "big.tum", "--metric", "ate_rmse_m").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "ate_rms_m"}, "did you mean 'ate_rmse_m'"),
        ({"labels": ["a", "b", "c"]}, "3 labels for 2: fixed; a.py:Mine"),
        ({"kind": "heat"}, "varies two numbers"),
        ({"size": "wide"}, "give column, page"),
        ({"seed": 3}, "--seed picks"),
    ],
)
def test_a_wrong_request_is_explained(swept, options, message):
    with pytest.raises(gazeslam.InputError, match=message):
        gazeslam.plot(swept, swept / "f.png", **options)


def test_sizes_take_units():
    assert parse_size("8,89 x 5.08 CM") == pytest.approx((3.5, 2)) == parse_size((3.5, 2))
