"""The runs behind claims.py. Tables share the runs that they both need, and fixed cameras their images."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gazeslam.base.destinations import guarded
from gazeslam.experiments.comparison import compare_seeds
from gazeslam.experiments.folder import SweepFolder
from gazeslam.experiments.plan import PlannedRun, plan_variants
from gazeslam.experiments.result import Group
from gazeslam.experiments.sweeping import complete_runs

# The fixed camera's best tilt on the tuning seeds, by field of view. The `tilts` table checks them.
BEST_TILTS_RAD = {40: -0.35, 70: -0.25}
OWN_TILTS_RAD = {"bare-corridor": -0.1}  # its floor has no landmarks


@dataclass
class Case:
    scenario: str
    settings: dict = field(default_factory=dict)
    group: Group | None = None  # once it has been run

    def __or__(self, settings):
        return Case(self.scenario, self.settings | settings)

    def fixed(self):
        """The same with a fixed camera at its best tilt."""
        fov_deg = self.settings.get("camera.horizontal_fov_deg", 70)
        tilt_rad = np.interp(fov_deg, list(BEST_TILTS_RAD), list(BEST_TILTS_RAD.values()))
        tilt_rad = OWN_TILTS_RAD.get(self.scenario, tilt_rad)
        return self | {"gaze.policy": "fixed", "gaze.tilt_rad": round(float(tilt_rad), 3)}

    def figures(self, metric):
        """NaN where a run has none."""
        by_seed = self.group.values(metric)
        return np.array([by_seed.get(run.seed, np.nan) for run in self.group.runs], float)

    @property
    def failed(self):
        return sum(bool(run.failure) for run in self.group.runs)

    def over(self, other, metric="ate_rmse_m"):
        return compare_seeds(("", metric, "", ""), self.group.values(metric), other.group.values(metric))


def run_all(cases, seeds, folder, frames, jobs):
    """Gives each case its group. Runs that the folder holds, from the same code, are not repeated."""
    variants = [
        plan_variants([case.scenario], {}, case.settings | {"budget": {}}, frames, len(seeds))[0]
        for case in cases
    ]
    planned = {run.name: run for variant in variants for run in (PlannedRun(variant, seed) for seed in seeds)}

    def progress(done, total):
        print(f"\r{done} of {total} runs", end="", file=sys.stderr)

    with guarded("sweep"):
        kept = SweepFolder(folder, Path(folder), overwrite=False, metrics=[])
        done, _ = complete_runs(list(planned.values()), kept, jobs, None, progress)
    print(file=sys.stderr)
    for run in done.values():
        if run.failure:
            print(f"failed: {run.failure}\n    {run.command}", file=sys.stderr)
    for case, variant in zip(cases, variants, strict=True):
        case.group = Group(variant, [done[variant.run_name(seed)] for seed in seeds])
