"""Going through many images, with one picture written for each and damaged files passed over."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gazeslam.attention.images import IMAGE_SUFFIXES, iter_frames, list_images
from gazeslam.base.errors import InputError
from gazeslam.base.files import choose_output
from gazeslam.base.text import Progress


class Batch:
    def __init__(self, source: Path, out: Path | str | None, default_out: Path, overwrite: bool) -> None:
        """`out` is a folder or, for a single image, may name the picture itself."""
        self._source = source
        self.out = choose_output(None if out is None else Path(out), default_out, overwrite)
        self.failed: list[str] = []
        self._is_single = source.suffix.lower() in IMAGE_SUFFIXES and not source.is_dir()
        self._out_is_picture = self.out.suffix.lower() in IMAGE_SUFFIXES and not self.out.is_dir()
        if self._out_is_picture and not self._is_single:
            raise InputError(f"{self.out} names one picture, but {source} holds many; give --out a folder")
        if source.is_dir() and self.out.resolve() == source.resolve():
            raise InputError(f"{self.out} holds the input images; choose another --out")

    def frames(self, progress: Progress | None) -> Iterator[tuple[str, np.ndarray, Path]]:
        """Each image's name, its pixels, and the path for its result."""
        total = len(list_images(self._source)) if self._source.is_dir() else None
        taken: set[str] = set()
        for name, image in iter_frames(self._source, self._note_damage):
            stem = Path(name).stem
            while stem.casefold() in taken:  # cat.jpg beside cat.png
                stem += Path(name).suffix
            taken.add(stem.casefold())
            path = self.out if self._out_is_picture else self.out / f"{stem}.png"
            if path.resolve() == self._source.resolve():
                raise InputError(f"{path} is the input image; choose another --out")
            yield name, image, path
            if progress:
                progress(len(taken) + len(self.failed), total)

    def _note_damage(self, error: InputError) -> None:
        logging.getLogger(__name__).warning("skipped %s", error)
        self.failed.append(str(error))


def output_file(out: Path | str | None, default: Path, overwrite: bool) -> Path:
    """Where a single file goes. An `out` with no suffix is a folder to put it in."""
    requested = None if out is None else Path(out)
    if requested is not None and (requested.is_dir() or not requested.suffix):
        requested /= default
    return choose_output(requested, default, overwrite)
