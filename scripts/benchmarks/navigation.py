"""The navigator's share of a frame."""

from collections.abc import Iterable

from harness import Row

from gazeslam import run


def rows() -> Iterable[Row]:
    for scenario in ("delivery", "explore"):
        metrics = run(scenario, frames=600).metrics
        note = f"of {metrics['loop_ms']:.1f} ms for the whole loop"
        yield Row(
            "Grid, planner and steering",
            f"`{scenario}`, a frame",
            metrics["stage_ms"]["behaviour"],
            note=note,
        )
