"""Our own column: the recording as it is, with the default settings."""

from job import FOLDER, SENSORS, hand_in

import gazeslam
from gazeslam.slam.base.geometry import lift

poses = gazeslam.replay((FOLDER / "recording.txt").read_text(), smooth=True).paths.smoothed
cameras = [lift(pose) @ mount for pose, mount in zip(poses, SENSORS["body_from_camera"], strict=True)]
hand_in({frame: camera[:3, 3] for frame, camera in enumerate(cameras)}, len(poses))
