"""Where the dashboard goes: an MP4 file, or a live window."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from time import perf_counter
from types import ModuleType
from typing import Any

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.base.files import atomic_path, writing
from gazeslam.drawing.live.dashboard import SIZE
from gazeslam.slam.base.geometry import Array

# A video shows every frame, so that of a 10 Hz camera plays at three times life.
FRAMES_PER_S = 30
Screen = Callable[[Array], None]


def require_screens(video: bool, show: bool) -> None:
    """Refuse before the run starts, not after it."""
    if video:
        _ffmpeg()
    if show:
        _pyplot()


@contextmanager
def video_file(path: Path, size: tuple[int, int] = SIZE) -> Iterator[Screen]:
    """H.264 in 4:2:0, with its index at the front, which is what browsers play."""
    given = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {FRAMES_PER_S} -i -"
    wanted = "-c:v libx264 -pix_fmt yuv420p -crf 23 -preset veryfast -movflags +faststart"
    with atomic_path(path) as scratch:
        command = [
            _ffmpeg().get_ffmpeg_exe(),
            "-y",
            "-v",
            "error",
            *given.split(),
            *wanted.split(),
            scratch.absolute(),
        ]
        # In a session of its own, so that after Ctrl-C it still finishes the file.
        encoder: Any = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            restore_signals=False,  # so that a limit on file size gives a message, and no signal
        )

        @cache
        def finish() -> str:
            """What went wrong, if anything. ffmpeg may complain of a full disk and still end with 0."""
            complaints = encoder.communicate()[1].decode(errors="replace").splitlines()
            if complaints:
                return complaints[0].rpartition(": ")[2]
            return f"ffmpeg ended with status {encoder.returncode}" if encoder.returncode else ""

        def add(image_rgb: Array) -> None:
            with writing(path):
                try:
                    encoder.stdin.write(image_rgb.tobytes())
                except BrokenPipeError:
                    raise OSError(finish()) from None

        try:
            yield add
        finally:
            finish()
        if finish():
            raise OSError(finish())


@contextmanager
def window(title: str) -> Iterator[Screen]:
    """Plays no faster than a video would. If the user closes it, the run goes on unseen."""
    pyplot = _pyplot()
    with pyplot.rc_context({"toolbar": "none"}):
        figure = pyplot.figure(title, figsize=(SIZE[0] / 100, SIZE[1] / 100), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1), frame_on=False, xticks=[], yticks=[])
    picture = axes.imshow(np.zeros((*SIZE[::-1], 3), np.uint8), interpolation="nearest")
    pyplot.show(block=False)
    due_s = 0.0

    def show(image_rgb: Array) -> None:
        nonlocal due_s
        if pyplot.fignum_exists(figure.number):
            picture.set_data(image_rgb)
            figure.canvas.draw_idle()
            figure.canvas.start_event_loop(max(due_s - perf_counter(), 0.001))
            due_s = perf_counter() + 1 / FRAMES_PER_S

    try:
        yield show
    finally:
        pyplot.close(figure)


def _ffmpeg() -> ModuleType:
    try:
        import imageio_ffmpeg
    except ImportError:
        raise InputError("--video needs the video extra: pip install imageio-ffmpeg") from None
    return imageio_ffmpeg


def _pyplot() -> ModuleType:
    from matplotlib import pyplot
    from matplotlib.backends import BackendFilter, backend_registry

    if pyplot.get_backend().lower() in backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE):
        raise InputError("--show needs a display, and Tk or Qt for Matplotlib; without them, use --video")
    return pyplot
