"""Reads OpenCV's dialects of YAML, XML and JSON into the same dicts, lists and strings as `yaml_files`."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2

from gazeslam.base.errors import InputError
from gazeslam.formats.yaml_files import parse_yaml, read_pasted_text

_OPENCV_STARTS = ("%YAML", "<?xml", "{")  # by which OpenCV itself tells its three syntaxes
_MOST_ITEMS = 1000  # longer lists are cut off here; those that we use are far shorter


def read_document(path: Path) -> Any:
    """Parses an OpenCV or a standard YAML file. Numbers stay strings, and a matrix is a dict with `data`."""
    text = read_pasted_text(path)
    content = re.sub(r"\A(\s|#.*)+", "", text)  # OpenCV 4 wants nothing before its heading
    if not content.startswith(_OPENCV_STARTS):
        return parse_yaml(_without_heading(text), path)
    try:
        return _parse_with_opencv(content, path, text.count("\n") - content.count("\n"))
    except InputError:
        # People put OpenCV's heading on ROS's and Kalibr's files, which have forms that OpenCV lacks.
        if not content.startswith("<"):
            with suppress(InputError):
                return parse_yaml(_without_heading(text), path)
        raise


def _without_heading(text: str) -> str:
    return re.sub(r"(?m)^%YAML.*", "", text)


def _parse_with_opencv(content: str, path: Path, lines_before: int) -> Any:
    if content.startswith("<") and "</opencv_storage>" not in content:  # OpenCV 4 crashes on some of these
        raise InputError(f"{path}: it lacks </opencv_storage>, so it is cut short or is not OpenCV's XML")
    storage = cv2.FileStorage()
    try:
        storage.open(content, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return _as_python(storage.root())
    except cv2.error as error:
        # For a syntax error, OpenCV puts the line and the cause into `error.func`.
        if fault := re.search(r"\((\d+)\): (.*)$", error.func):
            line = int(fault[1]) + lines_before
            raise InputError(f"{path}, line {line}: OpenCV cannot read it: {fault[2]}") from None
        raise InputError(f"{path}: OpenCV cannot read it: {error.err}") from None
    except RecursionError:
        raise InputError(f"{path}: its brackets are nested too deeply") from None


def _as_python(node: cv2.FileNode) -> Any:
    if node.isMap():
        keys = node.keys()
        return {key: _as_python(node.getNode(key)) for key in keys}
    if node.isSeq():
        # `at` walks from the start each time, so a long list, such as of chessboard corners, would be slow.
        return [_as_python(node.at(index)) for index in range(min(node.size(), _MOST_ITEMS))]
    if node.isString():
        return node.string().partition(" #")[0].strip()  # OpenCV leaves a comment on unquoted text
    return "" if node.isNone() else repr(node.real()).removesuffix(".0")
