"""Finding the topics to replay, or saying all that a bag lacks."""

import re
from itertools import takewhile

from gazeslam.base.errors import InputError, suggest
from gazeslam.recordings.bags.access import Bag
from gazeslam.recordings.bags.images import is_depth
from gazeslam.recordings.settings import StatedSettings

_POSES = ("Odometry", "PoseStamped", "PoseWithCovarianceStamped", "TransformStamped", "TFMessage")
_TYPES = {
    "image": ("Image", "CompressedImage"),
    "camera_info": ("CameraInfo",),
    "odometry": _POSES,
    "truth": _POSES,
    "tf": ("TFMessage",),
}
_TRUTH_NAME = re.compile(r"ground_?truth|mocap|vicon|optitrack|vrpn|(?<![a-z])gt(?![a-z])", re.IGNORECASE)


def choose_topics(bag: Bag, stated: StatedSettings) -> dict[str, str]:
    """By role. Those that the bag lacks are absent."""
    chosen = _stated_topics(bag, stated)
    truths = [name for name in bag.topics_of(*_POSES) if _TRUTH_NAME.search(name) and name[-7:] != "_static"]
    if "image" not in chosen:
        _choose(bag, chosen, "image", _of_this_robot(bag, chosen, _cameras(bag)))
    if "image" not in chosen:
        return chosen | dict(
            zip(["odometry"], bag.topics_of("Odometry"), strict=False)
        )  # only to say what lacks
    if not (stated.alone.frames.odometry or stated.alone.files.odometry):
        names = [name for name in bag.topics_of("Odometry") if name not in (*truths, chosen.get("truth"))]
        _choose(bag, chosen, "odometry", _of_this_robot(bag, chosen, names))
    if stated.alone.topics.truth is not False and not stated.alone.files.truth:
        names = [name for name in truths if name != chosen.get("odometry")]
        _choose(bag, chosen, "truth", _of_this_robot(bag, chosen, names))
    if not stated.alone.camera.calibration:
        _choose(bag, chosen, "camera_info", _calibrations(bag, chosen["image"]))
    return chosen


def tf_ranks(bag: Bag, chosen: dict[str, str]) -> list[list[str]]:
    """This robot's tf topics, in groups: its own namespace's first, and those of unusual names last."""
    names = [name for name in bag.topics_of("TFMessage") if not _TRUTH_NAME.search(name)]
    if "tf" in chosen or bag.types.get(chosen.get("odometry", "")) == "TFMessage":
        own = (chosen.get("tf") or chosen["odometry"]).removesuffix("_static")
        shared = [
            name for name in names if _parts(name) in (["tf"], ["tf_static"]) and not name.startswith(own)
        ]
        return [[name for name in bag.topics_of("TFMessage") if name in (own, f"{own}_static")], shared]
    spaces: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        if _parts(name)[-1] in ("tf", "tf_static"):
            spaces.setdefault(tuple(_parts(name)[:-1]), []).append(name)
    mine = sorted((space for space in spaces if _holds(space, _anchors(chosen))), key=len, reverse=True)
    loose = [
        space for space in spaces if space not in mine and not _is_other_robot(bag, chosen, spaces[space][0])
    ]
    if len(loose) > 1 and not mine:
        _choose(bag, chosen, "tf", [spaces[space][0] for space in loose])
    unusual = [
        name
        for name in names
        if _parts(name)[-1] not in ("tf", "tf_static")
        and name != chosen.get("truth")
        and not _is_other_robot(bag, chosen, name)
    ]
    return [*(spaces[space] for space in (*mine, *loose)), unusual]


def lacking(bag: Bag, lacks: list[str]) -> InputError:
    contents = "".join(
        f"\n  {name}  {bag.types[name]}  {count}" for name, count in sorted(bag.counts.items())
    )
    return InputError(f"{bag.path}: this bag has {', and '.join(lacks)}. Its topics:{contents}")


def _stated_topics(bag: Bag, stated: StatedSettings) -> dict[str, str]:
    chosen = {}
    for role, name in stated.alone.topics.model_dump().items():
        if name is None or name is False:
            continue
        names = {topic.lstrip("/"): topic for topic in bag.topics_of(*_TYPES[role])}
        if name.lstrip("/") not in names:
            fix = suggest(name, names.values()) if names else "it has none"
            fix += " (false switches the truth off)" * (role == "truth")
            kinds = " or ".join(_TYPES[role])
            raise InputError(f"{bag.path}: topics.{role} is {name!r}, not one of its {kinds} topics; {fix}")
        chosen[role] = names[name.lstrip("/")]
    return chosen


def _choose(bag: Bag, chosen: dict[str, str], role: str, names: list[str]) -> None:
    if role in chosen or not names:
        return
    if len(names) > 1:
        choices = "".join(f"\n  --set topics.{role}={name}" for name in names + ["false"] * (role == "truth"))
        raise InputError(f"{bag.path}: several topics could be the {role}; choose one:{choices}")
    chosen[role] = names[0]


def _parts(topic: str) -> list[str]:
    return topic.strip("/").split("/")


def _anchors(chosen: dict[str, str]) -> list[str]:
    return [chosen[role] for role in ("image", "odometry", "tf") if role in chosen]


def _holds(space: tuple[str, ...], topics: list[str]) -> bool:
    return any(tuple(_parts(topic)[:-1][: len(space)]) == space for topic in topics)


def _is_other_robot(bag: Bag, chosen: dict[str, str], topic: str) -> bool:
    """Whether it lies in a namespace that is not ours, with odometry like ours, or a tf and sensors."""
    parts, anchors = _parts(topic), _anchors(chosen)
    spaces = (tuple(parts[:depth]) for depth in range(1, len(parts)))
    space = next((space for space in spaces if not _holds(space, anchors)), None)
    if space is None or _TRUTH_NAME.search(space[-1]):
        return False
    odometries = [name for name in bag.topics_of("Odometry") if _holds(space, [name])]
    if "odometry" in chosen:
        own = _parts(chosen["odometry"])
        if any(_parts(name)[len(space) :] in (own, own[len(space) :]) for name in odometries):
            return True
    tf_spaces = {tuple(_parts(name)[:-1]) for name in bag.topics_of("TFMessage")}
    is_whole = "odometry" in chosen or any(other and _holds(other, anchors) for other in tf_spaces)
    has_camera = _holds(space, bag.topics_of(*_TYPES["image"]))
    return space in tf_spaces and (has_camera or (is_whole and bool(odometries)))


def _of_this_robot(bag: Bag, chosen: dict[str, str], names: list[str]) -> list[str]:
    """Those that share most of a namespace with the topics already chosen."""
    anchors = _anchors(chosen)

    def depth(name: str) -> int:
        pairs = (zip(_parts(name)[:-1], _parts(anchor)[:-1], strict=False) for anchor in anchors)
        return max((len(list(takewhile(lambda pair: pair[0] == pair[1], both))) for both in pairs), default=0)

    own = [name for name in names if not (anchors and _is_other_robot(bag, chosen, name))]
    # Sharing a name with the camera makes a topic this robot's only where there are several robots.
    is_fleet = len({tuple(_parts(name)[1:]) for name in own}) < len(own)
    deepest = max(map(depth, own), default=0)
    return [name for name in own if not is_fleet or depth(name) == deepest]


def _cameras(bag: Bag) -> list[str]:
    """Image topics, less depth maps and the compressed twins of raw ones."""
    depths = {name: is_depth(name, bag.first(name)) for name in bag.topics_of(*_TYPES["image"])}
    names = [name for name in depths if depths[name] is False] or [
        name for name in depths if not depths[name]
    ]
    return [name for name in names if not (name.endswith("/compressed") and name.rpartition("/")[0] in names)]


def _calibrations(bag: Bag, image: str) -> list[str]:
    """Those deepest in the image's namespace, as image_transport pairs them; and else those of its frame."""
    names = bag.topics_of("CameraInfo")
    own = [name for name in names if _holds(tuple(_parts(name)[:-1]), [image])]
    own = [name for name in own if len(_parts(name)) == max(len(_parts(other)) for other in own)]
    if len(own) == 1:
        return own
    frame = bag.first(image).header.frame_id.lstrip("/")
    return [
        name for name in own or names if frame and bag.first(name).header.frame_id.lstrip("/") == frame
    ] or own
