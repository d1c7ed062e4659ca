"""Whether a run can be believed, judged without the truth. This part holds for any estimator."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gazeslam.base.errors import GazeslamError
from gazeslam.results.paths import Paths
from gazeslam.scenarios.budget import Limits
from gazeslam.scores.budget import allowed_lost_share
from gazeslam.scores.poses import lost_spans
from gazeslam.slam.base.estimates import Finding
from gazeslam.slam.base.geometry import Array

TRUST_LEVELS = ("good", "doubtful", "failed")
MOSTLY_LOST_SHARE = 0.5
STAGED_GRACE_S = 10.0
# A small sigma of the position is within the first, or within this share of the farthest that the robot has
# been from its start: errors of scale and heading grow with that, for a car as for an indoor robot.
SMALL_SIGMA_M, SMALL_SIGMA_SHARE = 0.3, 0.03
SMALL_SIGMA_RAD = 0.25
UNSURE_SHARE = 0.05  # of the frames, which may have a larger one if it is small again at the end
_SPANS_NAMED = 3


def verdict_metrics(findings: Iterable[Finding]) -> dict[str, Any]:
    """The worst finding first, and equally bad ones in order of time."""
    found = list(findings)
    for finding in found:
        if not (isinstance(finding, Finding) and finding.trust in TRUST_LEVELS):
            raise GazeslamError(f"{finding!r} is no Finding with a trust of {', '.join(TRUST_LEVELS)}")
    found.sort(key=lambda each: (-TRUST_LEVELS.index(each.trust), each.time_s is not None, each.time_s))
    return {
        "trust": found[0].trust if found else "good",
        "findings": [finding.text for finding in found],
        "finding_times_s": [None if finding.time_s is None else float(finding.time_s) for finding in found],
    }


def staged_frames(paths: Paths, losses_s: Sequence[float]) -> Array:
    """The lost frames soon after the times at which a mission, or a start in a saved map, took the pose."""
    is_staged = np.zeros(len(paths), bool)
    for time_s in losses_s:
        is_staged |= (time_s <= paths.times_s) & (paths.times_s <= time_s + STAGED_GRACE_S)
    return is_staged & paths.lost


def pose_findings(paths: Paths, is_staged: Array, budget: Mapping[str, Limits]) -> Iterator[Finding]:
    if paths.lost.any():
        yield _lost_time(paths, is_staged, allowed_lost_share(budget, len(paths)))
    yield from _large_uncertainty(paths)
    has_moved = (paths.odometry != paths.odometry[:1]).any(axis=1) & ~paths.lost
    is_exact = has_moved & (paths.covariance.diagonal(axis1=1, axis2=2) <= 0).any(axis=1)
    if is_exact.sum() > max(has_moved.sum() / 2, 1):
        text = (
            f"In {is_exact.sum()} frames the covariance has a variance of zero, though the robot has moved."
        )
        yield Finding(paths.times_s[is_exact][0], "doubtful", f"{text} The estimator states no uncertainty.")


def _large_uncertainty(paths: Paths) -> Iterator[Finding]:
    """Of the frames in which the robot claims a pose. Those in which it is lost are judged apart."""
    frames = np.flatnonzero(~paths.lost)
    if not len(frames):
        return
    places_m, covariances = paths.estimate[frames, :2], paths.covariance[frames]
    reaches_m = np.maximum.accumulate(np.linalg.norm(places_m - places_m[0], axis=1))
    limits_m = np.maximum(SMALL_SIGMA_M, SMALL_SIGMA_SHARE * reaches_m)
    for name, unit, variances, limits in (
        ("position", "m", np.linalg.eigvalsh(covariances[:, :2, :2])[:, -1], limits_m),
        ("heading", "rad", covariances[:, 2, 2], SMALL_SIGMA_RAD),
    ):
        is_large = variances > limits**2
        if is_large.mean() > UNSURE_SHARE or is_large[-1]:
            time_s = paths.times_s[frames[is_large][0]]
            text = f"The robot was unsure of its {name} in {is_large.sum()} of {len(paths)} frames, first at "
            text += f"{time_s - paths.times_s[0]:.1f} s: "
            text += f"its own sigma reached {variances.max() ** 0.5:.2f} {unit}."
            yield Finding(time_s, "doubtful", text)
            return


def _lost_time(paths: Paths, is_staged: Array, allowed_share: float) -> Finding:
    is_unstaged, elapsed_s = paths.lost & ~is_staged, paths.times_s - paths.times_s[0]
    spans = lost_spans(paths)
    longest = sorted(sorted(spans, key=lambda span: span[0] - span[1])[:_SPANS_NAMED])
    times = [
        f"from {elapsed_s[first]:.1f} "
        + ("s to the end" if end == len(paths) else f"to {elapsed_s[end]:.1f} s")
        for first, end in longest
    ]
    if len(spans) > len(longest):
        times.append(f"and in {len(spans) - len(longest)} shorter spells")
    text = f"The robot was lost in {paths.lost.sum()} of {len(paths)} frames ({paths.lost.mean():.0%}): "
    text += f"{', '.join(times)}."
    time_s, share = paths.times_s[spans[0][0]], is_unstaged.mean()
    if not share:
        return Finding(time_s, "good", f"{text} That was staged.")
    if share <= allowed_share and not is_unstaged[-1]:
        return Finding(time_s, "good", text)
    return Finding(time_s, "failed" if share > max(MOSTLY_LOST_SHARE, allowed_share) else "doubtful", text)
