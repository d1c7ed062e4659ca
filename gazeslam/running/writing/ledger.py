"""Which files of a run folder gazeslam wrote, so that `--overwrite` removes those and no others."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gazeslam.base.destinations import begins_with
from gazeslam.base.files import write_text

LEDGER = ".written.json"
_VERSION = 1
RECORDING_FILES = (
    *(
        "recording/recording.toml",
        "recording/odometry.tum",
        "recording/groundtruth.tum",
        "recording/head.csv",
    ),
    *("recording/bearings.csv", "recording/rgb.txt", "recording/rgb/[0-9][0-9][0-9][0-9][0-9][0-9]*.png"),
    *("recording/scan.csv", "recording/depth.txt", "recording/depth/[0-9][0-9][0-9][0-9][0-9][0-9]*.png"),
)
BAG_FILES = ("bag/recording.toml", "bag/metadata.yaml", "bag/bag.mcap")
# Up to 0.2.0 there was no ledger. These were in every run folder, and the tables are known by their headers.
_ALWAYS_WRITTEN = (
    *("metrics.json", "scenario.toml", "odometry.tum", "estimate.tum", "covariance.csv", "groundtruth.tum"),
    *("map.npz", "loops.csv", "trajectory.png", "report.html"),
)
_HEADERS = {
    "sightings.csv": "timestamp,landmark,azimuth_rad,elevation_rad,u_px,v_px,pan_rad,tilt_rad,is_first,",
    "objects.csv": "name,x_m,y_m,z_m,true_x_m,",
    "goals.csv": "goal,x_m,y_m,status,reached,",
}

# A file's name within the folder, and its digest; None where that is unknown.
Written = dict[str, str | None]


def write_ledger(folder: Path, files: Mapping[str, str | None]) -> None:
    """A run that has not ended lists patterns of the names that it will write, without digests."""
    write_text(folder / LEDGER, json.dumps({"format_version": _VERSION, "files": files}, indent=0) + "\n")


def written_files(folder: Path) -> Written:
    """Those that are still there. A damaged ledger knows of none."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, NotImplementedError):
        if not (folder / LEDGER).exists():
            return dict.fromkeys(matching(folder, _before_ledgers(folder)))
        ledger = json.loads((folder / LEDGER).read_bytes())
        if ledger["format_version"] == _VERSION:
            files = ledger["files"].items()
            return {name: known for pattern, known in files for name in matching(folder, [pattern])}
    return {}


def matching(folder: Path, patterns: Iterable[str]) -> list[str]:
    """The files that lie in the folder itself: none that `..` or a link leads to."""
    root = folder.resolve()
    found = (path for pattern in patterns for path in root.glob(pattern))
    return [path.relative_to(root).as_posix() for path in found if path.is_file() and path.resolve() == path]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _before_ledgers(folder: Path) -> Iterator[str]:
    """A user's own `estimate.tum` or `recording/` does not pass: each part has to fit the run."""
    if not begins_with("timestamp,xx,xy,xt,yy,yt,tt\n")(folder / "covariance.csv"):
        return
    if not (folder / "metrics.json").exists():  # it was killed
        if (folder / "scenario.toml").exists():
            yield from _ALWAYS_WRITTEN[1:6]
        return
    metrics = json.loads((folder / "metrics.json").read_bytes())
    if "gazeslam" not in metrics["versions"]:
        return
    yield from _ALWAYS_WRITTEN
    yield from (name for name in matching(folder, _HEADERS) if begins_with(_HEADERS[name])(folder / name))
    if metrics["goals"] and _holds(folder / "grid.yaml", "image: grid.pgm\nmode: trinary\n"):
        yield from ("grid.yaml", "grid.pgm")
    if _holds(folder / "recording" / "odometry.tum", (folder / "odometry.tum").read_text("utf-8")):
        yield from RECORDING_FILES
    if _holds(folder / "bag" / "metadata.yaml", f"message_count: {metrics['frames']}\n", "/ground_truth"):
        yield from BAG_FILES
    if (folder / "video.mp4").exists() and _is_dashboard(folder / "video.mp4", metrics["frames"]):
        yield "video.mp4"


def _holds(path: Path, *texts: str) -> bool:
    return path.is_file() and all(text.encode() in path.read_bytes() for text in texts)


def _is_dashboard(video: Path, frames: int) -> bool:
    import cv2

    reader = cv2.VideoCapture(str(video.resolve()))
    keys = cv2.CAP_PROP_FRAME_COUNT, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
    found = tuple(map(reader.get, keys))
    reader.release()
    return found == (frames, 1024, 720)
