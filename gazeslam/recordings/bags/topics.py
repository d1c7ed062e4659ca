"""Finding the topics to replay, or saying all that a bag lacks."""

import re

from gazeslam.base.errors import InputError, suggest
from gazeslam.recordings.bags.access import Bag
from gazeslam.recordings.bags.images import is_depth
from gazeslam.recordings.settings import StatedSettings, Topics

_TYPES = {
    "image": ("Image", "CompressedImage"),
    "camera_info": ("CameraInfo",),
    "odometry": ("Odometry",),
    "truth": ("Odometry", "PoseStamped", "PoseWithCovarianceStamped", "TransformStamped"),
}
_TRUTH_NAME = re.compile(r"ground_?truth|mocap|vicon|(?<![a-z])gt(?![a-z])", re.IGNORECASE)


def choose_topics(bag: Bag, stated: StatedSettings) -> Topics:
    chosen = _stated_topics(bag, stated)
    truths = [name for name in bag.topics_of(*_TYPES["truth"]) if _TRUTH_NAME.search(name)]
    candidates = {
        "image": _cameras(bag),
        "odometry": [
            name for name in bag.topics_of("Odometry") if name not in (*truths, chosen.get("truth"))
        ],
        "truth": [name for name in truths if name != chosen.get("odometry")],
    }
    for role, names in candidates.items():
        _choose(bag, chosen, role, names)
    if "image" in chosen:
        _choose(bag, chosen, "camera_info", _nearest(chosen["image"], bag.topics_of("CameraInfo")))

    lacks = []
    if "image" not in chosen:
        lacks.append("no camera images (sensor_msgs/Image or CompressedImage)")
    elif "camera_info" not in chosen and not stated.has_focal_length:
        lacks.append(
            "no calibration for its images (sensor_msgs/CameraInfo; or set camera.fx, fy, cx and cy)"
        )
    if "odometry" not in chosen:
        lacks.append("no odometry (nav_msgs/Odometry)")
    if "image" in chosen and not bag.topics_of("TFMessage", "tfMessage") and not stated.has_mount:
        lacks.append("no tf to place the camera (or set camera.mount_xyz_m and camera.mount_rpy_rad)")
    if lacks:
        contents = "".join(
            f"\n  {name}  {bag.types[name]}  {count}" for name, count in sorted(bag.counts.items())
        )
        raise InputError(f"{bag.path}: this bag has {', and '.join(lacks)}. Its topics:{contents or ' none'}")
    return Topics(**chosen)


def _stated_topics(bag: Bag, stated: StatedSettings) -> dict[str, str]:
    chosen = {}
    for role, name in stated.over({}).topics.model_dump(exclude_none=True).items():
        names = {topic.lstrip("/"): topic for topic in bag.topics_of(*_TYPES[role])}
        if name.lstrip("/") not in names:
            fix = suggest(name, names.values()) if names else "it has none"
            kinds = " or ".join(_TYPES[role])
            raise InputError(f"{bag.path}: topics.{role} is {name!r}, not one of its {kinds} topics; {fix}")
        chosen[role] = names[name.lstrip("/")]
    return chosen


def _choose(bag: Bag, chosen: dict[str, str], role: str, names: list[str]) -> None:
    if role in chosen or not names:
        return
    if len(names) > 1:
        choices = "".join(f"\n  --set topics.{role}={name}" for name in names)
        raise InputError(f"{bag.path}: several topics could be the {role}; choose one:{choices}")
    chosen[role] = names[0]


def _cameras(bag: Bag) -> list[str]:
    """Image topics, less depth maps and the compressed twins of raw ones."""
    names = [name for name in bag.topics_of(*_TYPES["image"]) if not is_depth(name, bag.first(name))]
    return [name for name in names if not (name.endswith("/compressed") and name.rpartition("/")[0] in names)]


def _nearest(image: str, names: list[str]) -> list[str]:
    """The topics that share most of the image's namespace. One in another camera's namespace is no match."""
    own = [name for name in names if image.startswith(name[: name.rfind("/") + 1])]
    deepest = max((name.count("/") for name in own), default=0)
    return [name for name in own if name.count("/") == deepest]
