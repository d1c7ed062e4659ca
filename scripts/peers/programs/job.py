"""What a peer is given and what it hands back. It gets all that gazeslam gets, and no truth."""

import sys
from pathlib import Path

import numpy as np

FOLDER, RESULT = map(Path, sys.argv[1:3])
with np.load(FOLDER / "sensors.npz") as archive:
    SENSORS = dict(archive)
CAMERAS = SENSORS["world_from_body"] @ SENSORS["body_from_camera"]  # by dead reckoning
IMAGES = sorted((FOLDER / "images").iterdir())


def key_frames(spacing_m, spacing_rad):
    """The frames by which the camera has moved or turned so far since the last one."""
    chosen = [0]
    for index, camera in enumerate(CAMERAS):
        motion = np.linalg.inv(CAMERAS[chosen[-1]]) @ camera
        if np.linalg.norm(motion[:3, 3]) > spacing_m or np.trace(motion[:3, :3]) < 1 + 2 * np.cos(
            spacing_rad
        ):
            chosen.append(index)
    return chosen


def hand_in(positions_m, offered):
    """The camera's position by frame, out of so many frames that the peer took."""
    frames = sorted(positions_m)
    places_m = np.reshape([positions_m[frame] for frame in frames], (-1, 3))
    np.savez(RESULT, frames=np.array(frames, int), positions_m=places_m, offered=offered)
