"""Time every feature beside its peer: `python scripts/benchmarks [AREA...] [--write]`."""

import argparse
import importlib
import os
import platform
import re
import sys
from pathlib import Path

from harness import ROOT, Row, markdown_table

PAGE = ROOT / "docs" / "benchmarks.md"
START, END = "<!-- table: written by scripts/benchmarks -->", "<!-- end of table -->"


def areas() -> list[str]:
    """The modules of this folder that define `rows`."""
    paths = sorted(Path(__file__).parent.glob("*.py"))
    return [path.stem for path in paths if re.search(r"^def rows\(", path.read_text("utf-8"), re.MULTILINE)]


def measure(area: str) -> list[Row]:
    print(f"timing {area} ...", file=sys.stderr)
    return list(importlib.import_module(area).rows())


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = model[1] if model else platform.processor() or platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def write_page(text: str) -> None:
    """Replace what lies between the markers, and leave the rest of the page alone."""
    before, _, rest = PAGE.read_text("utf-8").partition(START)
    PAGE.write_text(f"{before}{START}\n{text}\n{END}{rest.partition(END)[2] or os.linesep}", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"default: all of {', '.join(areas())}")
    parser.add_argument("--write", action="store_true", help="put the table into docs/benchmarks.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.areas) - set(areas()):
        parser.error(f"no area {', '.join(sorted(unknown))}; choose from {', '.join(areas())}")
    if arguments.write and arguments.areas:
        parser.error("--write replaces the whole table, so it needs every area")
    # Ours and the peers alike get one thread, here and in the commands that are timed.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    rows = [row for area in arguments.areas or areas() for row in measure(area)]
    text = f"Measured on {hardware()}.\n\n{markdown_table(rows)}"
    print(text)
    if arguments.write:
        write_page(text)


if __name__ == "__main__":
    main()
