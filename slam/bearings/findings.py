"""Judging a log by what became of its bearings."""

from collections.abc import Mapping

from gazeslam.slam.base.estimates import Finding
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import TURN_SCALE

_ENOUGH_HEARD, _ABSURD_TURN_SCALE = 100, 0.5


def bearing_findings(
    counts: Mapping[str, int], unmapped: int, slipping_share: float, ekf: Ekf
) -> list[Finding]:
    """Bearings of the wrong sign are refused, or else fit a mirrored world and wheels that always slip."""
    heard, findings = counts["heard"], []
    refused, repeated = (counts[name] / max(heard, _ENOUGH_HEARD) for name in ("refused", "repeated"))
    is_mirrored = abs(ekf.biases[TURN_SCALE]) > _ABSURD_TURN_SCALE or slipping_share > 0.4
    if is_mirrored or refused > 0.1:
        what = "they fit only if its turns are far off" if is_mirrored else f"{refused:.0%} were refused"
        text = (
            f"The bearings contradict the odometry ({what}); check that angles are in radians and positive "
        )
        text += "to the left, and check the mount, the clocks and the sigmas."
        findings.append(Finding(None, "failed" if is_mirrored or refused > 0.25 else "doubtful", text))
    elif heard >= _ENOUGH_HEARD and counts["used"] < 0.3 * heard:
        cause = "the landmarks were seen too briefly or from too nearly one place, or too many at once."
        cause = "an identity was often read twice in one frame." if repeated > 0.3 else cause
        text = f"Only {counts['used']} of {heard} bearings corrected the running estimate: {cause}"
        findings.append(Finding(None, "doubtful" if counts["used"] > 0.02 * heard else "failed", text))
    if unmapped:
        text = f"{unmapped} landmarks are not in the map: it is full, or each was read twice in its frames; "
        findings.append(Finding(None, "doubtful", text + "see slam.max_landmarks."))
    return findings
