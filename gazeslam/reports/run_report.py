"""The report of one run."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.drawing.timeline_figure import TimelineFigure
from gazeslam.reports.page import write_page
from gazeslam.reports.thumbnails import Thumbnails
from gazeslam.results.folder import run_title
from gazeslam.results.result import RunResult
from gazeslam.scenarios.loader import dump_toml
from gazeslam.scores.glossary import explained

MAX_LANDMARKS = 1000
MAX_CLOSURES = 2000


def write_run_report(folder: Path, result: RunResult, thumbnails: Thumbnails) -> None:
    figure, settling = folder / "trajectory.png", folder / "calibration.png"
    write_page(
        folder / "report.html",
        "run.html",
        title=run_title(result.metrics),
        metrics=result.metrics,
        table=explained(result.metrics),
        misses=result.misses,
        has_budget=bool(result.settings.budget),
        figure=figure.read_bytes() if figure.exists() else None,
        timeline=TimelineFigure({"": result.timeline}).png(),
        calibration=result.calibration.rows() if result.calibration else [],
        settling=settling.read_bytes() if settling.exists() else None,
        first_image=thumbnails.first_image() if "understood" in result.metrics else None,
        closures=_closures(result, thumbnails),
        landmarks=_landmarks(result, thumbnails),
        settings=dump_toml(result.settings),
    )


def _closures(result: RunResult, thumbnails: Thumbnails) -> list[dict[str, Any]]:
    """The false ones first, then in order of time."""
    closures = result.closures
    rows = []
    for row in np.argsort(~closures.is_false, kind="stable")[:MAX_CLOSURES]:
        time_s, id_ = float(closures.times_s[row]), int(closures.landmark_ids[row])
        if (time_s, id_) in thumbnails.closing_views:
            rows.append(
                {
                    "id": id_,
                    "elapsed_s": time_s - result.paths.times_s[0],
                    "error_px": float(closures.errors_px[row]),
                    "is_false": closures.is_false[row],
                    "views": (thumbnails.first_views.get(id_), thumbnails.closing_views[time_s, id_]),
                }
            )
    return rows


def _landmarks(result: RunResult, thumbnails: Thumbnails) -> list[dict[str, Any]]:
    """Those of the final map, the most often matched first."""
    sightings = result.sightings
    matches = Counter(sightings.landmark_ids[~sightings.is_first].tolist())
    wrong = Counter(sightings.landmark_ids[sightings.is_wrong].tolist())
    ids = [id_ for id_ in result.landmarks.ids.tolist() if id_ in thumbnails.first_views]
    return [
        {"id": id_, "matches": matches[id_], "wrong": wrong[id_], "view": thumbnails.first_views[id_]}
        for id_ in sorted(ids, key=lambda id_: -matches[id_])[:MAX_LANDMARKS]
    ]
