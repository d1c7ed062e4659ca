"""The files that make up one bag."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gazeslam.attention.images import natural_key
from gazeslam.base.errors import InputError
from gazeslam.formats.yaml_files import read_yaml
from gazeslam.recordings.folders.layout import find_file

_BAG_NAME = re.compile(r"(.*)\.(bag(\.active)?|(mcap|db3)(\.zstd)?)", re.IGNORECASE)
_PART_NUMBER = re.compile(r"_?(\d{4}(-\d\d){5})?_\d+$")  # rosbag may put each part's time before it


def is_bag_file(path: Path) -> bool:
    return bool(_BAG_NAME.fullmatch(path.name)) and not path.name.startswith(".") and not path.is_dir()


def bag_files(folder: Path) -> list[Path]:
    return sorted(filter(is_bag_file, folder.iterdir()), key=lambda path: natural_key(path.name))


def listed_parts(folder: Path) -> list[Path]:
    """Those that metadata.yaml names, if it can be read. Some may be missing."""
    if metadata := find_file(folder, "metadata.yaml"):
        with suppress(InputError, KeyError, TypeError):
            names = read_yaml(metadata)["rosbag2_bagfile_information"]["relative_file_paths"]
            return [folder / PurePosixPath(name).name for name in names]
    return []


def numbered_parts(folder: Path) -> list[Path]:
    """The folder's bag files, if their names make them one bag."""
    files = bag_files(folder)
    if len(files) > 1 and len(sibling_parts(files[0])) < len(files):
        raise several_bags(folder, files)
    return files


def sibling_parts(file: Path) -> list[Path]:
    """The files that are named as this one is, but for a part's number."""

    def series(path: Path) -> tuple[str, int]:
        return _PART_NUMBER.subn("", _BAG_NAME.sub(r"\1", path.name))

    return [other for other in bag_files(file.parent) if series(other) == (series(file)[0], 1)]


def several_bags(folder: Path, files: list[Path]) -> InputError:
    return InputError(f"{folder}: name the bag to replay: {', '.join(map(str, files))}")
