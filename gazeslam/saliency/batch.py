"""Going through many images, with one picture written for each and damaged files passed over."""

import logging
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from gazeslam.attention.images import IMAGE_SUFFIXES, iter_frames, list_images, write_image
from gazeslam.base.destinations import choose_file, choose_folder, protect, require_replaceable
from gazeslam.base.errors import InputError
from gazeslam.base.text import Progress


class Batch:
    def __init__(
        self,
        source: Path,
        out: Path | str | None,
        default_out: Path | None,
        overwrite: bool,
        file_suffixes: Collection[str] = IMAGE_SUFFIXES,
    ) -> None:
        """`out` is a folder or, for one image, the picture itself. Without `default_out` nothing is made."""
        self._source = source
        self.failed: list[str] = []
        protect(source, *(list_images(source) if source.is_dir() else ()))
        is_single = source.suffix.lower() in IMAGE_SUFFIXES and not source.is_dir()
        suffix = "" if out is None or Path(out).is_dir() else Path(out).suffix.lower()
        self._out_is_picture = suffix in IMAGE_SUFFIXES
        if self._out_is_picture and not is_single:
            raise InputError(f"{out} names one picture, but {source} holds many; give --out a folder")
        if default_out is None:
            self.out = Path()
        else:
            self.out = (choose_file if suffix in file_suffixes else choose_folder)(
                out, default_out, overwrite
            )

    def write(self, path: Path, picture: np.ndarray) -> None:
        if path != self.out:
            require_replaceable(path)
        write_image(path, picture)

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
            yield name, image, path
            if progress:
                progress(len(taken) + len(self.failed), total)

    def _note_damage(self, error: InputError) -> None:
        logging.getLogger(__name__).warning("skipped %s", error)
        self.failed.append(str(error))


def output_file(out: Path | str | None, default: Path, overwrite: bool) -> Path:
    """Where a single file goes. An `out` with no suffix is a folder to put it in."""
    requested = None if out is None else Path(out)
    if requested is not None and not requested.suffix and not requested.exists():
        requested /= default
    return choose_file(requested, default, overwrite)
