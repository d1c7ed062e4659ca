"""Whole commands, as a user waits for them: starting up, one run, and a sweep."""

import os
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from unittest import mock

from harness import Row, execute, gazeslam, median_ms

SEEDS = 20
_FIRST_FRAME = """
import os, tempfile, gazeslam
gazeslam.run("room", out=tempfile.mkdtemp(dir={scratch!r}), progress=lambda *_: os._exit(0))
"""
_PEAK_MEMORY = """
import resource, sys
from gazeslam.cli import main
try:
    main(sys.argv[1:])
except SystemExit:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def rows() -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        run = ["--out", Path(scratch, "run"), "--overwrite", "--set", "budget={}"]
        yield Row("`gazeslam --help`", "", *median_ms(lambda: gazeslam("--help")))
        yield Row(
            "`gazeslam run`",
            "`room`",
            *median_ms(lambda: gazeslam("run", "room", *run)),
            note="files included",
        )
        first_frame = _FIRST_FRAME.format(scratch=scratch)
        yield Row(
            "Start to first frame", "`room`", *median_ms(lambda: execute(sys.executable, "-c", first_frame))
        )

        time_ms, output = _timed(sys.executable, "-c", _PEAK_MEMORY, "run", "office", *run)
        yield Row(
            "`gazeslam run`", "`office`", time_ms, note=f"peak memory {float(output.split()[-1]):.0f} MB"
        )
        yield Row("`gazeslam run`, cold", "`office`", _cold_run_ms(scratch, run), note="nothing compiled yet")

        sweep = [
            sys.executable,
            "-m",
            "gazeslam",
            "sweep",
            "office",
            "--seeds",
            f"0-{SEEDS - 1}",
            "--set",
            "budget={}",
        ]
        two_ms, one_ms = (
            _timed(*sweep, "--jobs", jobs, "--out", Path(scratch, str(jobs)))[0] for jobs in (2, 1)
        )
        yield Row(
            "`gazeslam sweep --jobs 2`", f"`office`, {SEEDS} seeds", two_ms, "the same with one job", one_ms
        )

        yield _shared_sweep(scratch)


def _shared_sweep(scratch: str) -> Row:
    sweep = [sys.executable, "-m", "gazeslam", "sweep", "office", "--seeds", "0-4", "--jobs", 1]
    sweep += ["--set", "budget={}", "--set", "gaze.policy=fixed"]
    counts = ("6", "8", "10", "12")
    varied = ["--vary", f"slam.landmarks_per_frame={','.join(counts)}", "--out", Path(scratch, "together")]
    together_ms = _timed(*sweep, *varied)[0]
    apart_ms = sum(
        _timed(
            *sweep, "--set", f"slam.landmarks_per_frame={count}", "--out", Path(scratch, f"apart-{count}")
        )[0]
        for count in counts
    )
    return Row(
        "`gazeslam sweep`, four estimator variants",
        "`office`, fixed gaze, 5 seeds",
        together_ms,
        "four sweeps",
        apart_ms,
    )


def _timed(*command: object) -> tuple[float, str]:
    start_s = time.perf_counter()
    output = execute(*command)
    return 1e3 * (time.perf_counter() - start_s), output


def _cold_run_ms(scratch: str, options: list[object]) -> float:
    """With empty caches for numba and Matplotlib's fonts."""
    caches = {name: str(Path(scratch, name)) for name in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR")}
    with mock.patch.dict(os.environ, caches):
        return _timed(sys.executable, "-m", "gazeslam", "run", "office", *options)[0]
