import html
import json
import os
import re
import shutil
import subprocess

import pytest

import gazeslam

NAME = "<b>=1+1"
# A page of our own, which loads the reports in frames and writes down what the browser made of them.
PROBE = """<pre id="found"></pre>{frames}<script>
onload = () => found.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {{
  const page = frame.contentDocument, images = [...page.images];
  return {{
    heading: page.querySelector("h1").innerText,
    first: page.querySelector("h1 + *").className,
    markup: page.querySelectorAll("b, script").length,
    images: images.length,
    broken: images.filter(image => !image.naturalWidth).length,
    closing_views: page.querySelectorAll("#closures img").length,
    landmarks: page.querySelectorAll("#landmarks img").length,
    outside: [...page.querySelectorAll("[src], [href]")].filter(e => !/^data:/.test(e.src || e.href)).length,
  }};
}}));
</script>"""


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    scenarios = [gazeslam.load_scenario("room", {"name": name}) for name in (NAME, "=1+1")]
    return gazeslam.sweep(scenarios, [0], frames=12, jobs=0, out=tmp_path_factory.mktemp("sweep"))


def test_the_csv_keeps_names_as_text_and_figures_as_numbers(swept):
    pandas = pytest.importorskip("pandas")
    table = pandas.read_csv(swept.folder / "results.csv")
    assert table["scenario"].tolist() == [NAME, "'=1+1"]
    assert table["ate_rmse_m"].tolist() == pytest.approx([row["ate_rmse_m"] for row in swept.rows])


def test_a_browser_shows_both_reports_offline_with_names_as_text(swept, room_run, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    frames = "".join(
        f'<iframe src="{(f / "report.html").as_uri()}"></iframe>' for f in (room_run.folder, swept.folder)
    )
    (tmp_path / "probe.html").write_text(PROBE.format(frames=frames))
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
    ]
    flags += [
        "--disable-background-networking",
        "--disable-component-update",
        "--allow-file-access-from-files",
    ]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [browser, *flags, (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    run, sweep = json.loads(html.unescape(re.search('"found">(.*?)</pre>', dom)[1]))

    for page in (run, sweep):
        assert page["heading"].startswith(NAME) and page["first"].startswith("verdict")
        assert page["images"] >= 2
        assert page["markup"] == page["broken"] == page["outside"] == 0
    assert run["closing_views"] == 2 * room_run.metrics["loop_closures"]
    assert run["landmarks"] == room_run.metrics["landmarks"]


def test_a_sweep_cut_short_does_not_claim_to_have_met_its_budget(tmp_path):
    gazeslam.sweep("office", [0], frames=6, jobs=0, out=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "1 of 1 runs were stopped early" in page and "budget was met" not in page
