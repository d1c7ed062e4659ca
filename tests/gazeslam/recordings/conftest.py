from contextlib import closing

import pytest

from gazeslam.recordings.opening import open_recording
from gazeslam.slam.base.sensors import Command


@pytest.fixture
def play():
    """A function from a path and overrides to its settings, its frames and their true poses.

    Its attribute `findings` is the text of what the last recording had to put right.
    """

    def read_all(path, overrides=None, robot=None):
        with closing(open_recording(path, overrides, robot)) as recording:
            frames, truth, frame = [], [], recording.first_frame()
            while frame:
                frames.append(frame)
                truth.append(recording.true_pose())
                frame = recording.step(Command())
        read_all.findings = " ".join(finding.text for finding in recording.findings())
        return recording.settings, frames, truth

    return read_all
