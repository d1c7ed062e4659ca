"""The XML of URDF and SDF files."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.slam.base.geometry import Array

MAX_XML_BYTES = 50_000_000
_PLACE = "{gazeslam}place"


def read_xml(path: Path, kind: str) -> Element:
    """As Gazebo's parser does, it lets pass undeclared prefixes, odd comments and a late declaration."""
    if not path.is_file() or path.stat().st_size > MAX_XML_BYTES:
        raise InputError(f"{path}: {kind} must be a file of at most {MAX_XML_BYTES:,} bytes")
    data = path.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)", lambda m: "\n" * m[0].count("\n"), text)
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: builder.start(
        tag, attributes | {_PLACE: f"{path}, line {parser.CurrentLineNumber}"}
    )
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"{path}: not a readable {kind}: {error}") from None
    return builder.close()


def fault(element: Element, cause: str) -> InputError:
    return InputError(f"{element.get(_PLACE)}: {cause}")


def text_of(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def numbers(element: Element | None, default: Sequence[float], attribute: str | None = None) -> Array:
    """As many as `default` has, from an element's text or one of its attributes."""
    text = None if element is None else element.get(attribute) if attribute else element.text
    if element is None or not (text or "").strip():
        return np.array(default, float)
    words = str(text).split()
    try:
        values = np.array(words[: len(default)], float)
    except ValueError:
        values = np.zeros(0)
    if len(values) < len(default) or not np.isfinite(values).all():
        wanted = f"{len(default)} numbers" if len(default) > 1 else "a number"
        hint = "; expand the file with xacro first" if "$" in str(text) else ""
        raise fault(
            element, f"{attribute or element.tag} is {' '.join(words)[:80]!r}; it should be {wanted}{hint}"
        )
    return values
