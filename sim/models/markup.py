"""Reads the XML of URDF, SDF and COLLADA files leniently, and keeps each element's line for messages."""

import codecs
import io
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
# CDATA, comments, declarations, and an `&` that begins no entity.
_LAX = re.compile(
    r"<!\[CDATA\[.*?]]>|<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)",
    re.DOTALL,
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f]")


def decode(data: bytes) -> str:
    """The text of a model's file. Stray bytes, which are common in comments and names, become U+FFFD."""
    declared = re.match(rb"\s*<\?xml[^>]*encoding=.(iso-8859-\d+|windows-125\d)", data, re.IGNORECASE)
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_wide else declared[1].decode() if declared else "utf-8-sig"
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read()


def read_xml(path: Path, kind: str, max_bytes: int = MAX_XML_BYTES) -> Element:
    """The root element of a file, which errors call a `kind`.

    Like Gazebo's parser, it accepts a bare `&`, undeclared namespace prefixes and malformed comments.
    """
    if not path.is_file() or path.stat().st_size > max_bytes:
        raise InputError(f"{path}: {kind} must be a file of at most {max_bytes:,} bytes")
    builder = TreeBuilder()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = lambda tag, attributes: builder.start(
        tag, attributes | {_PLACE: f"{path}, line {parser.CurrentLineNumber}"}
    )
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(_LAX.sub(_made_strict, _CONTROLS.sub(" ", decode(path.read_bytes()))), True)
    except expat.ExpatError as error:
        raise InputError(f"{path}: not a readable {kind}: {error}") from None
    return builder.close()


def _made_strict(lax: re.Match[str]) -> str:
    """Escapes a bare `&`, and drops a comment or a declaration. Line breaks stay, to keep line numbers."""
    if lax[0].startswith("<![CDATA["):
        return lax[0]
    return "&amp;" if lax[0] == "&" else "\n" * lax[0].count("\n")


def place_of(element: Element) -> str:
    """The file and the line that an element was read from."""
    return element.get(_PLACE, "")


def fault(element: Element, cause: str) -> InputError:
    """The error to raise for an element."""
    return InputError(f"{place_of(element)}: {cause}")


def is_true(text: str | None) -> bool:
    """Whether the text of an element or an attribute says yes."""
    return (text or "").strip().lower() in ("true", "1")


def text_of(element: Element, path: str) -> str:
    """The stripped text of the first element at `path` below this one, or "" if there is none."""
    return element.findtext(path, "").strip()


def numbers(element: Element | None, default: Sequence[float], attribute: str | None = None) -> Array:
    """The first `len(default)` numbers of an element's text or attribute, or `default` if that is empty."""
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
