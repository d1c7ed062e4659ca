"""The end of a run: one adjustment of everything, in true metres."""

from gazeslam.slam.base.estimates import Landmarks, Smoothed
from gazeslam.slam.calibration.scale import Scale
from gazeslam.slam.filter.models.motion import FLOOR
from gazeslam.slam.mapping.points import Points
from gazeslam.slam.smoothing.adjustment import Adjustment
from gazeslam.slam.smoothing.history import History
from gazeslam.slam.smoothing.settings import SmoothingSettings

# The filter's path jumps wherever it was corrected, so sightings start further off than any outlier.
_WIDENINGS = (30.0,)


def smooth(
    history: History, points: Points, scale: Scale, settings: SmoothingSettings, of: Landmarks
) -> Smoothed:
    """Those of the landmarks `of` that the run never saw stay where they are."""
    history.ekf.settle()
    history.note_places(points.rows, points.id[points.rows])
    adjustment = Adjustment(history, settings)
    adjustment.solve(_WIDENINGS)
    floor_m, poses = float(adjustment.biases[FLOOR]), adjustment.poses()
    poses[:, :2] = scale.to_true_m(poses[:, :2], floor_m)
    found_m, positions_m = scale.to_true_m(adjustment.positions_m(), floor_m), of.positions_world_m.copy()
    for row, id_ in enumerate(of.ids.tolist()):
        if id_ in history.point_of:
            positions_m[row] = found_m[history.point_of[id_]]
    return Smoothed(poses, positions_m)
