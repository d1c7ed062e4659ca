"""The manual's Python examples run as they stand, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from gazeslam.scores.glossary import MEANINGS

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    "page", ["../README.md", "running.md", "experiments.md", "plugins.md", "learning.md", "motion.md"]
)
def test_examples_run(page, tmp_path, monkeypatch, short_budget_runs):
    pytest.importorskip("gymnasium")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    blocks = re.findall(
        r"(?:`(\w+\.py)`[^`]*(?:`pytest`[^`]*)?)?```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S
    )
    assert blocks
    for file_name, code in blocks:
        if file_name:
            Path(file_name).write_text(code, "utf-8")
        names = {}
        exec(code, names)
        for name in filter(re.compile("test_").match, list(names)):
            names[name]()


def test_every_metric_is_defined(room_run):
    page = (DOCS / "running.md").read_text("utf-8")
    assert [name for name in MEANINGS if f"`{name}`" not in page or name not in room_run.metrics] == []


def test_links_lead_to_files():
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        targets = re.findall(r"\]\(([\w./-]+)[)#]", page.read_text("utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page.name
