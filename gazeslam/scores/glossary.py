"""Which metrics there are and what each means, in the order in which tables show them."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

MEANINGS = {
    "ate_rmse_m": "position error, RMS, unaligned",
    "rescaled_ate_rmse_m": "the same with its scale taken out",
    "odometry_ate_rmse_m": "the same by dead reckoning",
    "unscored_share": "of the frames: lost, or with no truth",
    "ate_max_m": "largest position error",
    "final_error_m": "position error at the end",
    "heading_rmse_rad": "heading error, RMS",
    "odometry_heading_rmse_rad": "the same by dead reckoning",
    "rpe_rmse_m": "position error per metre driven, RMS",
    "rpe_heading_rmse_rad": "heading error per metre driven, RMS",
    "nees_per_dof": "near 1 if the covariance is honest",
    "confidently_wrong_frames": "over 0.3 m off, and sure of itself",
    "confidently_wrong_s": "their total time",
    "landmarks": "in the final map",
    "landmarks_created": "including those dropped since",
    "landmarks_on_movers": "of those, on things that move",
    "candidates": "points that attention picked",
    "promoted_share": "of those, the share that became landmarks",
    "fixed_point_share": "the share that the truth calls fixed points",
    "found_again_share": "the share found again, of those passed again",
    "candidate_lifetime_s": "tracked without a break, mean",
    "landmark_lifetime_s": "the same, of those that became landmarks",
    "map_error_m": "landmark position error, median",
    "matches": "landmarks found again, over all frames",
    "wrong_matches": "of those, wrong by the truth",
    "unjudged_matches": "that the truth calls neither right nor wrong",
    "match_error_px": "distance from the true point, median",
    "loop_closures": "matches after 5 m of travel unseen",
    "false_loop_closures": "of those, wrong by the truth",
    "unjudged_loop_closures": "that the truth calls neither right nor wrong",
    "loop_recall": "share of revisited path that was recognised",
    "collisions": "contacts of the robot's body",
    "goals": "set by the mission",
    "goals_reached": "as judged by the truth",
    "travel_m": "distance driven",
    "rms_distance_from_start_m": "the size of the route",
    "frames": "given to the estimator",
    "scored_frames": "of those, with a truth and not lost",
    "lost_frames": "in which the robot said that it was lost",
    "lost_share": "their share",
    "staged_lost_share": "as staged by a mission or a saved map",
    "loop_ms": "per frame, physics and rendering included",
    "estimator_ms": "per frame, the estimator alone",
    "slowest_estimator_ms": "its slowest frame",
}
SMOOTHING = {
    "smoothed_ate_rmse_m": "position error in hindsight, RMS, unaligned",
    "smoothing_ms": "per frame, after the last one",
}
RELOCALISATION = {
    "relocalise_s": "until it is back within 0.15 m",
    "relocalised_in_time": "1 if that took at most 5 s",
}
DETECTION = {
    "people_due": "moving, within 5 m, half visible; over all frames",
    "people_found": "of those, with a box of IoU 0.5",
    "false_detections": "boxes that fit no mover",
    "detection_precision": "found over found and false",
    "detection_recall": "found over due",
    "detection_frame_share": "share of frames with a detection",
}
# What each kind of mission adds. A budget may name only what is listed for its scenario.
BY_MISSION = {
    "delivery": {
        "spl": "shortest over driven length; 0 for a missed goal",
        "goals_given_up": "that the robot called unreachable",
        "goal_error_max_m": "largest true distance from a goal on arrival",
    },
    "explore": {
        "coverage": "share of the reachable floor in the robot's grid",
        "reachable_floor_m2": "that the base can drive over",
        "return_error_m": "true distance from the start on returning",
    },
    "follow": {
        "leader_in_view": "share of frames with the leader half visible",
        "leader_picked": "share of frames in which the robot picked the leader",
        "other_picked": "the same for anyone else",
        "leader_distance_m": "from the robot, median",
        "leader_arrived": "1 if the leader reached the route's end",
        **DETECTION,
    },
    "kidnap": RELOCALISATION,
    "search": {
        "absent_objects_reported": "marked, though not in the building",
        "object_error_m": "distance of a mark from its package, median",
        "looks": "images searched by attention",
        "close_ups": "places examined with SIFT",
    },
    "teach-repeat": {
        "path_rmse_m": "distance of the repeat from the taught path, RMS",
        "end_error_m": "true distance from the taught path's end",
        **RELOCALISATION,
    },
}
ALL_MEANINGS = dict(ChainMap(MEANINGS, SMOOTHING, *BY_MISSION.values()))
# What else a row of results holds.
OTHER_NAMES = (
    *("scenario", "seed", "status", "error", "failed", "run", "code", "format_version", "recording"),
    *("versions", "renderer", "renderer_driver", "stage_ms", "lost_spans", "trust", "findings"),
    *(
        "finding_times_s",
        "calibration",
        "true_calibration",
        "own_metrics",
        "drawn",
        "errors_with_lost_frames",
    ),
)
_DETAILS = (
    *("rescaled_ate_rmse_m", "candidates", "promoted_share", "fixed_point_share", "found_again_share"),
    *("confidently_wrong_s", "lost_share", "staged_lost_share"),
    *("candidate_lifetime_s", "landmark_lifetime_s"),
    *("ate_max_m", "rpe_heading_rmse_rad", "landmarks_created", "landmarks_on_movers", "match_error_px"),
    *(
        "rms_distance_from_start_m",
        "scored_frames",
        "confidently_wrong_s",
        "estimator_ms",
        "slowest_estimator_ms",
    ),
)


def explained(metrics: Mapping[str, Any], brief: bool = False) -> list[tuple[str, Any, str]]:
    """Name, value and meaning of each figure that the run could give, a mission's own first."""
    hidden = [*(_DETAILS if brief else ()), *(() if metrics["goals"] else ("goals", "goals_reached"))]
    hidden += [name for name in ("unjudged_matches", "unjudged_loop_closures") if not metrics[name]]
    own = [name for name in metrics if name in ALL_MEANINGS and name not in MEANINGS]
    names = [name for name in (*own, *MEANINGS) if metrics.get(name) is not None and name not in hidden]
    users = [(name, metrics[name], "your own") for name in metrics.get("own_metrics", ())]
    return users + [(name, metrics[name], ALL_MEANINGS[name]) for name in names]
