"""One HTML file that needs no network: text, tables and figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader

from jointdx.files import check_replaceable, replacing, write_csv
from jointdx.report.wording import minute

REPORT = "report.html"
_MARK = '<meta name="generator" content="jointdx">'


class PageTable(NamedTuple):
    name: str
    """Its CSV file's stem."""
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


class Picture(NamedTuple):
    description: str
    png_base64: str
    width_px: int


class Section(NamedTuple):
    title: str
    text: str
    table: PageTable | None = None
    pictures: Sequence[Picture] = ()


def write_sections(folder: Path, *, title: str, lead: Sequence[str], sections: Sequence[Section]) -> Path:
    """Write each table as CSV, and all of it as report.html."""
    for section in sections:
        if section.table:
            write_csv(folder / f"{section.table.name}.csv", [section.table.header, *section.table.rows])
    return write_page(folder / REPORT, "page.html", title=title, lead=lead, sections=sections)


def write_page(path: Path, template: str, **content: object) -> Path:
    """``template`` is page.html, or extends it."""
    environment = Environment(loader=PackageLoader("jointdx.report", "."), autoescape=True)
    environment.filters["minute"] = minute
    with replacing(path) as file:
        file.write(environment.get_template(template).render(content).encode(errors="replace"))
    return path


def check_page_destination(path: Path) -> None:
    check_replaceable(path, suffixes=(".html", ".htm"), mark=_MARK, kind="a jointdx report")
