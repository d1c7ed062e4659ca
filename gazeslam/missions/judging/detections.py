"""Scores the robot's detections against the simulator's true masks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from gazeslam.missions.judging.movers import TrueMover, visible_movers
from gazeslam.missions.protocol import Mission
from gazeslam.slam.base.sensors import Box
from gazeslam.slam.movers.finder import MoverFinder
from gazeslam.slam.movers.grouping import box_ious

if TYPE_CHECKING:
    from gazeslam.scenarios.schema import Scenario
    from gazeslam.sim.simulator import Simulator
    from gazeslam.slam.base.estimates import Estimate
    from gazeslam.slam.base.sensors import Frame
    from gazeslam.slam.estimator import Estimator

LEAST_IOU = 0.5
_FARTHEST_M, _LEAST_VISIBLE, _SLOWEST_M_PER_S = 5.0, 0.5, 0.2


def is_due(mover: TrueMover) -> bool:
    """Whether it must be found: a moving person who is near and at least half visible."""
    return (
        mover.is_person
        and mover.distance_m <= _FARTHEST_M
        and mover.visible_share >= _LEAST_VISIBLE
        and mover.speed_m_per_s >= _SLOWEST_M_PER_S
    )


def count_detections(boxes: Sequence[Box], movers: Sequence[TrueMover]) -> Counter[str]:
    """Pair boxes and movers one to one. A box on a mover who is not due is neither right nor false."""
    due = np.array([is_due(mover) for mover in movers], bool)
    paired = np.zeros(0, int)
    if boxes and movers:
        ious = np.array([box_ious(np.array(box), np.array([mover.box for mover in movers])) for box in boxes])
        rows, columns = linear_sum_assignment((ious >= LEAST_IOU) * (1 + ious), maximize=True)
        paired = columns[ious[rows, columns] >= LEAST_IOU]
    return Counter(due=int(due.sum()), found=int(due[paired].sum()), false=len(boxes) - len(paired))


class MoverJudge(Mission):
    def __init__(self, scenario: Scenario, simulator: Simulator) -> None:
        super().__init__(scenario, simulator)
        self.find_movers = self.finder = MoverFinder(scenario.as_told.camera.pinhole)
        self.true_movers: list[TrueMover] = []
        self._counts: Counter[str] = Counter()

    def watch(self, frame: Frame, estimate: Estimate, estimator: Estimator) -> None:
        self.true_movers = visible_movers(self.simulator)
        self._counts += count_detections([mover.box for mover in self.finder.movers], self.true_movers)
        self._counts += Counter(frames=1, frames_with_detections=int(bool(self.finder.movers)))

    def metrics(self) -> dict[str, Any]:
        counts = self._counts
        return {
            "people_due": counts["due"],
            "people_found": counts["found"],
            "false_detections": counts["false"],
            "detection_precision": _share(counts["found"], counts["found"] + counts["false"]),
            "detection_recall": _share(counts["found"], counts["due"]),
            "detection_frame_share": _share(counts["frames_with_detections"], counts["frames"]),
        }


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
