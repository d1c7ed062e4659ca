import os
import sys

import numpy as np
import pytest

import gazeslam


def test_the_video_has_every_frame_in_a_form_that_browsers_play(tmp_path):
    imageio_ffmpeg = pytest.importorskip("imageio_ffmpeg")
    gazeslam.run("room", frames=12, video=True, out=tmp_path)
    about, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "video.mp4"))
    assert (about["codec"], about["pix_fmt"][:7], len(frames)) == ("h264", "yuv420p", 12)
    data = (tmp_path / "video.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    first, last = (np.frombuffer(frames[i], np.uint8).reshape(2, 360, 2, 512, 3).astype(int) for i in (0, -1))
    assert (np.abs(last - first).max(axis=(1, 3, 4)) > 50).all()  # all four panels move


@pytest.mark.skipif(
    sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ), reason="has a display"
)
def test_show_without_a_display_says_so(cli):
    done = cli("run", "room", "--show")
    assert done.status == 2 and "--video" in done.err
