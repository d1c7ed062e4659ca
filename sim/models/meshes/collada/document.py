"""A COLLADA file's elements, which refer to each other by id."""

from xml.etree.ElementTree import Element

import numpy as np

from gazeslam.sim.models.markup import fault, place_of, read_xml
from gazeslam.sim.models.meshes.source import MAX_FILE_BYTES, Source
from gazeslam.slam.base.geometry import Array


class Document:
    """Finds what a URL such as `#wall` names."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.root = read_xml(source.path, "mesh", MAX_FILE_BYTES)
        # Exporters give one id to elements of different kinds, so the kind is part of the key.
        self._elements = {
            (e.tag, e.get("id")): e for e in reversed(list(self.root.iter())) if "id" in e.attrib
        }

    def lookup(self, tag: str, url: str) -> Element | None:
        """The element of kind `tag` that a URL names, or None if the file has none."""
        return self._elements.get((tag, url.strip().removeprefix("#")))

    def follow(self, user: Element, attribute: str, tag: str) -> Element | None:
        """The element that an attribute of `user` refers to. If this file lacks it, warns and gives None."""
        found = self.lookup(tag, url := user.get(attribute, ""))
        if found is None:
            self.source.assets.note(f"{place_of(user)}: this file has no <{tag}> {url}")
        return found

    def unread(self, feature: str, element: Element) -> None:
        """Warns that a feature is skipped, at an element's line."""
        self.source.assets.unread(feature, place_of(element))


def values_of(element: Element | None, kind: type = float) -> Array:
    """All the numbers of an element. Some exporters write a decimal comma."""
    if element is None or not (text := (element.text or "").strip()):
        return np.zeros(0, kind)
    try:
        return np.fromstring(text.replace(",", "."), kind, sep=" ")
    except ValueError:
        raise fault(element, f"this <{element.tag}> holds something that is not a number") from None
