from contextlib import closing

import pytest

from gazeslam.recordings.opening import open_recording
from gazeslam.slam.base.sensors import Command


@pytest.fixture
def play():
    """A function from a path and overrides to its settings, its frames and their true poses."""

    def read_all(path, overrides=None, robot=None):
        with closing(open_recording(path, overrides, robot)) as recording:
            frames, truth, frame = [], [], recording.first_frame()
            while frame:
                frames.append(frame)
                truth.append(recording.true_pose())
                frame = recording.step(Command())
        return recording.settings, frames, truth

    return read_all
