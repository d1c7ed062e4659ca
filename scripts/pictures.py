"""Remakes the pictures in docs/images from a run of `office`: python scripts/pictures.py"""

import tempfile
from itertools import islice
from pathlib import Path

import imageio_ffmpeg
from PIL import Image

import gazeslam

IMAGES = Path(__file__).parents[1] / "docs" / "images"
FRAMES_BEFORE, FRAMES_AFTER = 45, 40  # the first loop closure
SIZE = (768, 540)

IMAGES.mkdir(exist_ok=True)
with tempfile.TemporaryDirectory() as folder:
    result = gazeslam.run("office", seed=0, video=True, out=folder)
    Image.open(Path(folder, "trajectory.png")).convert("RGB").quantize(128).save(
        IMAGES / "office.png", optimize=True
    )

    closing = int(result.sightings.frames[result.sightings.closes_loop][0])
    video = imageio_ffmpeg.read_frames(str(Path(folder, "video.mp4")))
    size = next(video)["size"]
    first, *rest = (
        Image.frombytes("RGB", size, data).resize(SIZE, Image.Resampling.LANCZOS)
        for data in islice(video, max(closing - FRAMES_BEFORE, 0), closing + FRAMES_AFTER)
    )
    video.close()
    # Every frame is a key frame, because WebP's differences leave ghosts behind a moving camera.
    first.save(
        IMAGES / "office.webp", save_all=True, append_images=rest, duration=80, loop=0, quality=60, kmax=1
    )
