"""What commands print: results on stdout, progress on stderr."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, NoReturn

from gazeslam.base.errors import GazeslamError, InputError
from gazeslam.base.text import Progress, format_value, to_json

if TYPE_CHECKING:
    from gazeslam.results.result import RunResult


def print_json(result: Mapping[str, Any]) -> None:
    print(to_json(result))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Columns padded with spaces. No cell is cut short or read as markup."""
    lines = [list(header), *([format_value(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in [lines[0], ["-" * width for width in widths], *lines[1:]]:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def print_summary(summary: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(summary)
    else:
        print_table(["result", "value"], summary.items())


def print_run(result: "RunResult", as_json: bool) -> None:
    """A run's scores. Raises if it failed by its own verdict, or missed its budget."""
    from gazeslam.scores.glossary import explained

    misses = [str(miss) for miss in result.misses]
    if as_json:
        print_json({**result.metrics, "budget_misses": misses, "folder": result.folder})
    else:
        print(f"trust: {result.metrics['trust']}", *result.metrics["findings"], sep="\n  - ", end="\n\n")
        print_table(["metric", "value", "meaning"], explained(result.metrics, brief=True))
        rows = [row for row in result.calibration.rows() if row["prior_sigma"]] if result.calibration else []
        if rows:
            print()
            print_table(["calibration", *list(rows[0])[1:]], [list(row.values()) for row in rows])
        print(f"\nWrote trajectory.png, report.html and the data in {result.folder}")
    faults = (
        [f"the run failed: {result.metrics['findings'][0]}"] if result.metrics["trust"] == "failed" else []
    )
    if misses:
        lifts = {f"--set budget.{miss.metric}={{}}": None for miss in result.misses if miss.value is None}
        fix = [f"To go without what could not be measured, add {' '.join(lifts)}"] if lifts else []
        faults.append("\n    ".join(["the budget was missed:", *misses, *fix]))
    if faults:
        raise GazeslamError("\n".join(faults))


def printing_to_stderr() -> AbstractContextManager[Any]:
    """Stdout carries the results alone, whatever a plug-in prints."""
    return redirect_stdout(sys.stderr)


def given_twice(option: str) -> InputError:
    return InputError(f"{option} is given more than once, and it takes one value")


def exit_interrupted(interrupt: KeyboardInterrupt) -> NoReturn:
    """Each stage that the interrupt passed on its way out has noted where it was, the innermost first."""
    print("Stopped by Ctrl-C.", *getattr(interrupt, "__notes__", ()), sep="\n", file=sys.stderr)
    sys.exit(130)


@contextmanager
def progress_bar(description: str, unit: str, log_lines: bool = False) -> Iterator[Progress]:
    """Yield a `progress(done, total)` function: a bar on a terminal, elsewhere nothing or a line a call.

    `unit` names what is counted, in the plural, to say how far an interrupted command got.
    """
    reached = f"no {unit} were done yet"

    def progress(done: int, total: int | None) -> None:
        nonlocal reached
        reached = f"{done} of {total} {unit} were done" if total else f"{done} {unit} were done"
        show(done, total)

    try:
        with _shown_progress(description, log_lines) as show:
            yield progress
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"{reached.capitalize()}.")
        raise


@contextmanager
def _shown_progress(description: str, log_lines: bool) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield (
            lambda done, total: (
                print(f"{description}: {done}/{total}", file=sys.stderr) if log_lines else None
            )
        )
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    terminal = console.Console(stderr=True)
    with progress.Progress(
        *columns, console=terminal, transient=True, refresh_per_second=4, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
