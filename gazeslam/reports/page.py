"""Fills a template. Everything that goes in is escaped, and every picture lies inside the page."""

import base64
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from gazeslam.base.files import write_text
from gazeslam.base.text import format_value


def write_page(path: Path, template: str, **values: Any) -> None:
    write_text(path, _templates().get_template(template).render(values))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(figure=format_value, data_url=_data_url)
    return templates


def _data_url(data: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
