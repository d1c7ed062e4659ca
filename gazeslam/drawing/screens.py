"""Where the dashboard goes: an MP4 file, or a live window."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from types import ModuleType

import numpy as np

from attention.base.errors import InputError
from attention.base.files import atomic_path
from gazeslam.drawing.dashboard import SIZE
from slam.base.geometry import Array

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
    options = ["-crf", "23", "-preset", "veryfast", "-movflags", "+faststart"]
    with atomic_path(path) as scratch:
        writer = _ffmpeg().write_frames(
            str(scratch), size, fps=FRAMES_PER_S, quality=None, macro_block_size=2, output_params=options
        )
        writer.send(None)
        try:
            yield lambda image_rgb: writer.send(np.ascontiguousarray(image_rgb))
        finally:
            writer.close()


@contextmanager
def window(title: str) -> Iterator[Screen]:
    """Plays no faster than a video would. If the user closes it, the run goes on unseen."""
    pyplot = _pyplot()
    with pyplot.rc_context({"toolbar": "none"}):
        figure = pyplot.figure(title, figsize=(SIZE[0] / 100, SIZE[1] / 100), dpi=100)
    picture = figure.figimage(np.zeros((*SIZE[::-1], 3), np.uint8))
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
