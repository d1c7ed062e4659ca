"""What every benchmark area shares: a row of results, and fair ways to time ours beside a peer."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("GAZESLAM_DATA", ROOT.parent / "shared" / "data"))
# Peers that clash with the product's libraries, such as OpenCV's contrib build, live here.
PEER_ENVIRONMENT = ROOT / ".venv-peers"
PEER_PACKAGES = ("opencv-contrib-python-headless",)


class Row(NamedTuple):
    feature: str
    input: str
    ours_ms: float
    peer: str = ""
    peer_ms: float | None = None
    note: str = ""


def median_ms(*calls: Callable[[], object], seconds: float = 1.0) -> list[float]:
    """Each call's median wall time, after a warm-up. They take turns, so that they meet the same load."""
    samples_ms: list[list[float]] = [[] for _ in calls]
    for call in calls:
        call()
    deadline_s = time.perf_counter() + seconds
    while len(samples_ms[0]) < 3 or time.perf_counter() < deadline_s:
        for call, samples in zip(calls, samples_ms, strict=True):
            start_s = time.perf_counter()
            call()
            samples.append(1e3 * (time.perf_counter() - start_s))
    return [statistics.median(samples) for samples in samples_ms]


def execute(*command: object) -> str:
    """The stdout of a command that must succeed."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def gazeslam(*arguments: object) -> str:
    """The stdout of a whole `gazeslam` command, in a new process."""
    return execute(sys.executable, "-m", "gazeslam", *arguments)


def in_peer_environment(code: str, *arguments: object) -> str:
    """The stdout of Python code run among `PEER_PACKAGES`, which are installed on first use."""
    python = PEER_ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"
    ready = PEER_ENVIRONMENT / "ready"
    if not ready.exists():
        execute(sys.executable, "-m", "venv", PEER_ENVIRONMENT)
        execute(python, "-m", "pip", "install", *PEER_PACKAGES)
        ready.touch()
    return execute(python, "-c", code, *arguments)


def shared_data(name: str) -> Path | None:
    """A data set's folder; or None, with a note on stderr, where it is absent."""
    if (DATA / name).exists():
        return DATA / name
    print(f"skipping what needs {name}: it is not in {DATA}; set GAZESLAM_DATA", file=sys.stderr)
    return None


def markdown_table(rows: Iterable[Row]) -> str:
    lines = ["| Feature | Input | gazeslam (ms) | Peer | Peer (ms) | Times faster | Note |"]
    lines.append("|---|---|--:|---|--:|--:|---|")
    for row in rows:
        against = (_figure(row.peer_ms), f"{row.peer_ms / row.ours_ms:.1f}") if row.peer_ms else ("", "")
        cells = (row.feature, row.input, _figure(row.ours_ms), row.peer, *against, row.note)
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _figure(time_ms: float) -> str:
    return f"{time_ms:,.0f}" if time_ms >= 100 else f"{time_ms:.3g}"
