"""Which entries of a calibration file belong to which of its cameras."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from gazeslam.recordings.cameras.calibration import folded

MATRIX_KEYS = ("cameramatrix", "k", "intrinsicmatrix", "mtx", "m")
DISTORTION_KEYS = (
    *("distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff", "distcoefs"),
    *("distortioncoefs", "distcoefficients", "distortion", "dist", "d"),
)
# Keys whose value may name the lens's model.
MODEL_KEY = re.compile(
    r"(camera|cam|lens|dist|distortion|projection|model)?(model|type)|calibrationmodel|projection|lens"
)
FISHEYE_FLAG = re.compile(r"(is|use|b)?fisheye(model)?")
_CAMERA_KEYS = ("intrinsics", "fx", "u0", "polyparameters")  # like a matrix, each marks a camera
_SIZE_KEY = re.compile(r"(image)?(width|height|size)|resolution")
# Tables that hold a part of one camera, as camodocal's do.
_SECTIONS = ("intrinsics", "projectionparameters", "distortionparameters", *MATRIX_KEYS, *DISTORTION_KEYS)
_NUMBERED_KEY = re.compile(rf"({'|'.join((*MATRIX_KEYS, *DISTORTION_KEYS))}|p)(\d)")


class Entry(NamedTuple):
    """One key of a file, with its value."""

    name: str  # as it is written, with the tables that hold it, as in cam0.intrinsics
    key: str  # in lower case, without punctuation, its tables or its camera's number
    value: Any

    @property
    def is_table(self) -> bool:
        """Whether it holds further keys. A matrix does not count, though it is a table with `data`."""
        return isinstance(self.value, dict) and "data" not in self.value

    @property
    def is_list(self) -> bool:
        """Whether it is a list, a matrix, or a text of several words, which is how KITTI writes one."""
        return len(self.value.split()) > 1 if isinstance(self.value, str) else not self.is_table

    def children(self) -> list["Entry"]:
        """The entries of a table."""
        return list(_entries(self.value, f"{self.name}."))


def cameras_in(document: Any) -> dict[str, list[Entry]]:
    """Each camera's entries, by its name. The file's main camera, if it has one, has the empty name."""
    if not isinstance(document, dict):
        return {}
    top, groups = _split_by_prefix(document)
    groups |= {entry.name: entry.children() for entry in top if entry.is_table}
    top, numbered = _split_by_number([entry for entry in top if not entry.is_table])
    cameras = {name: entries for name, entries in groups.items() if _is_camera(entries)}
    top += [_as_table(name, entries) for name, entries in groups.items() if name not in cameras]
    cameras |= numbered
    if not _is_camera(top):
        return {name: entries + top for name, entries in cameras.items()}
    # The top level is itself a camera, so the others inherit only its model and its size.
    shared = [entry for entry in top if _is_shared(entry)]
    cameras = {name: entries + shared for name, entries in cameras.items()}
    # Beside LEFT and RIGHT, ORB-SLAM's main camera is the rectified one, which has lost its distortion.
    return cameras if "LEFT" in cameras else {"": top} | cameras


def _entries(table: Mapping[str, Any], prefix: str = "") -> Iterator[Entry]:
    """A table's entries, with each of the `_SECTIONS` replaced by the entries within it."""
    for name, value in table.items():
        entry = Entry(prefix + name, folded(name), value)
        yield from entry.children() if entry.is_table and entry.key in _SECTIONS else [entry]


def _as_table(name: str, entries: list[Entry]) -> Entry:
    return Entry(name, folded(name), {entry.name.removeprefix(f"{name}."): entry.value for entry in entries})


def _split_by_prefix(document: Mapping[str, Any]) -> tuple[list[Entry], dict[str, list[Entry]]]:
    """The entries at the top, and those of each prefix, as in ORB-SLAM's Camera2.fx."""
    top: list[Entry] = []
    groups: dict[str, list[Entry]] = {}
    for name, value in document.items():
        prefix, dot, rest = name.partition(".")
        is_main = not dot or prefix.lower() in ("camera", "camera1")
        entries = top if is_main else groups.setdefault(prefix, [])
        entries += _entries({rest: value}, prefix + dot) if dot else _entries({name: value})
    return top, groups


def _split_by_number(entries: list[Entry]) -> tuple[list[Entry], dict[str, list[Entry]]]:
    """The entries at the top, and those of each camera whose keys end in its number, as M2 and D2 do."""
    top: list[Entry] = []
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.is_list and (match := _NUMBERED_KEY.fullmatch(entry.key)):
            groups.setdefault(match[2], []).append(entry._replace(key=match[1]))
        else:
            top.append(entry)
    # In KITTI's files, P0 to P3 are whole cameras. A file with Q or R1 is OpenCV's stereo rectification,
    # whose P1 and P2 are not, since the distortion is in another file.
    is_kitti = not _is_camera(top) and not any(entry.key in ("q", "r1") for entry in top)
    cameras = {}
    for number, group in groups.items():
        matrix = next((entry for entry in group if entry.key in MATRIX_KEYS), None)
        # Where the numbers start at 1, the first camera is the main one.
        if number == "1" and "0" not in groups and (matrix or _is_camera(top)):
            top += group
        elif matrix or (is_kitti and [entry.key for entry in group] == ["p"]):
            cameras[(matrix or group[0]).name] = group
        else:
            top += [entry._replace(key=entry.key + number) for entry in group]
    return top, cameras


def _is_camera(entries: list[Entry]) -> bool:
    return any(entry.key in _CAMERA_KEYS or (entry.key in MATRIX_KEYS and entry.is_list) for entry in entries)


def _is_shared(entry: Entry) -> bool:
    """Whether what is said of the main camera holds for the others too."""
    return any(pattern.fullmatch(entry.key) for pattern in (MODEL_KEY, FISHEYE_FLAG, _SIZE_KEY))
