"""One belief per landmark: the log-odds that it is a true, fixed point.

The worst landmarks are crossings of a near edge and a far one. They match well and slide so slowly that each
step passes the gate. A residual that keeps its direction gives them away, or a patch that is no plane.
"""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.mapping.points import Points
from gazeslam.slam.mapping.settings import BeliefSettings

JUNCTION = 100.0  # the non-planarity of what looks like a crossing of edges; no later view undoes it
_BIAS_RATE = 0.4


class Belief:
    def __init__(self, points: Points, settings: BeliefSettings) -> None:
        self._points, self.settings = points, settings

    def of(self, rows: Array) -> Array:
        points = self._points
        return _log_odds(rows, points.evidence, points.non_planarity, self.settings.non_planar)

    def may_close(self, rows: Array, novelty: Array | float = 0.0) -> Array:
        return self.of(rows) >= self.settings.to_close + self.settings.to_close_per_rad * novelty

    def noise_factors(self, rows: Array) -> Array:
        """By how much each one's sightings are noisier than its sensor says."""
        settings = self.settings
        return _noise_factors(
            self._points.residual_bias[rows], settings.bias_sigmas, self.of(rows) - settings.initial
        )

    def weigh(self, rows: Array, whitened_residuals: Array, agree: Array) -> None:
        points, settings = self._points, self.settings
        rates = settings.per_sighting, settings.bias_sigmas, settings.per_outlier, settings.most
        _weigh(rows, whitened_residuals, agree, points.residual_bias, points.evidence, rates)

    def weigh_planarity(self, rows: Array, non_planarity: Array, checks: Array) -> None:
        known = self._points.non_planarity[rows]
        self._points.non_planarity[rows] += (
            (np.minimum(non_planarity, 5.0) - known) * (known < JUNCTION) / checks
        )

    def after(self, sightings: Array | int) -> Array:
        """The evidence of so many flawless sightings."""
        return np.minimum(self.settings.initial + self.settings.per_sighting * sightings, self.settings.most)


@compiled
def _log_odds(rows: Array, evidence: Array, non_planarity: Array, penalty: float) -> Array:
    out = np.empty(len(rows))
    for m, row in enumerate(rows):
        out[m] = evidence[row] - penalty * min(max(2 * non_planarity[row] - 1, 0.0), 1.0)
    return out


@compiled
def _noise_factors(biases: Array, bias_sigmas: float, gained: Array) -> Array:
    out = np.empty(len(biases))
    for m in range(len(out)):
        out[m] = (
            1 + (4 * (biases[m, 0] ** 2 + biases[m, 1] ** 2) / bias_sigmas**2) ** 2 + np.exp(-gained[m] - 1)
        )
    return out


@compiled
def _weigh(
    rows: Array, residuals: Array, agree: Array, biases: Array, evidence: Array, rates: tuple[float, ...]
) -> None:
    gain, bias_sigmas, per_outlier, most = rates
    for m, row in enumerate(rows):
        for axis in range(2):
            biases[row, axis] += _BIAS_RATE * (min(max(residuals[m, axis], -4), 4) - biases[row, axis])
        change = gain * (1 - ((biases[row, 0] ** 2 + biases[row, 1] ** 2) / bias_sigmas**2) ** 2)
        evidence[row] = min(evidence[row] + (max(change, -per_outlier) if agree[m] else -per_outlier), most)
