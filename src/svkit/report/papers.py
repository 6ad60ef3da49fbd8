"""What a paper shows and claims, from its file in conf/papers."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from svkit import shipped
from svkit.engine.settings import Setting
from svkit.engine.yamlfile import YamlValue
from svkit.errors import UserError
from svkit.report.axes import DetAxes, parse_range

FINDS = Setting("", "", choices=("lower", "equal", "not-higher"))
PERCENT = Setting(0.0, "", minimum=0, maximum=100)


@dataclass(frozen=True)
class Claim:
    """The paper `finds` the first system's EER lower than the second's, equal to it, or not higher."""

    first: str
    second: str
    finds: str
    section: str
    says: str


@dataclass(frozen=True)
class PaperTable:
    columns: list[str]
    rows: list[list[str]]  # a system and its cells, or a heading alone


@dataclass(frozen=True)
class PaperFigure:
    curves: dict[str, str]  # the paper's label for each system
    axes: DetAxes


@dataclass(frozen=True)
class Paper:
    name: str  # of its file; the report's files start with it
    title: str
    corpus: str
    remark: str
    published: dict[str, dict[str, float]]  # each system's `eer` and `hter`, in percent
    tables: dict[int, PaperTable]  # by the paper's numbers
    figures: dict[int, PaperFigure]
    margin: float  # points of EER that count as equal
    claims: list[Claim]


def paper_files(folder: str = "") -> list[Path]:
    """The file of each paper in a `folder`; by default, the shipped ones."""
    if folder and not Path(folder).is_dir():
        raise UserError(f"papers: {folder} is no folder. Give one with files like those in {shipped.CONF / 'papers'}.")
    return sorted(Path(folder or shipped.CONF / "papers").glob("[!.]*.yaml"))


def read_paper(path: Path) -> Paper:
    """The paper that the file at `path` describes."""
    optional = ("remark", "published", "tables", "figures", "margin", "claims")
    keys = _entries(YamlValue.read(path), ("title", "corpus"), optional)

    def part(key: str) -> dict[str, YamlValue]:
        return keys[key].mapping() if key in keys else {}

    published = {
        system: {key: value.parsed(key, PERCENT) for key, value in _entries(node, ("eer",), ("hter",)).items()}
        for system, node in part("published").items()
    }
    tables = {_number(key, node): _table(node) for key, node in part("tables").items()}
    return Paper(
        name=path.stem,
        title=keys["title"].text(),
        corpus=keys["corpus"].text(),
        remark=keys["remark"].text() if "remark" in keys else "",
        published=published,
        tables=tables,
        figures={_number(key, node): _figure(node, tables) for key, node in part("figures").items()},
        margin=keys["margin"].parsed("margin", PERCENT) if "margin" in keys else 0.0,
        claims=[_claim(node) for node in keys["claims"].elements()] if "claims" in keys else [],
    )


def _entries(node: YamlValue, required: Collection[str], optional: Collection[str] = ()) -> dict[str, YamlValue]:
    entries = node.mapping([*required, *optional])
    if missing := [key for key in required if key not in entries]:
        node.fail(f"'{missing[0]}' is missing here. Add it.")
    return entries


def _number(text: str, node: YamlValue) -> int:
    if not text.isdecimal():
        node.fail(f"a table or a figure goes by its number in the paper, unlike '{text}'.")
    return int(text)


def _table(node: YamlValue) -> PaperTable:
    entries = _entries(node, ("columns", "rows"))
    columns, rows = entries["columns"].items(), entries["rows"].elements()
    for row in rows:
        if len(row.items()) not in (1, 1 + len(columns)):
            row.fail(f"expected a heading, or a system and a cell for each of: {', '.join(columns)}.")
    return PaperTable(columns, [row.items() for row in rows])


def _figure(node: YamlValue, tables: dict[int, PaperTable]) -> PaperFigure:
    entries = _entries(node, (), ("table", "curves", "range", "x-label", "y-label"))
    if "curves" in entries:
        curves = {system: label.text() for system, label in entries["curves"].mapping().items()}
    elif "table" in entries and (table := tables.get(_number(entries["table"].text(), node))):
        curves = {row[0]: row[1] for row in table.rows if row[1:]}
    else:
        node.fail("a figure needs its `curves`, or the number of the `table` whose rows it draws.")
    limits = parse_range(entries["range"].text(), f"{node.path}: range") if "range" in entries else None
    x, y = (entries[f"{a}-label"].text() if f"{a}-label" in entries else getattr(DetAxes, f"{a}_label") for a in "xy")
    return PaperFigure(curves, DetAxes(limits, limits, x, y))


def _claim(node: YamlValue) -> Claim:
    entries = _entries(node, ("systems", "finds", "section", "says"))
    if len(systems := entries["systems"].items()) != 2:
        entries["systems"].fail("a claim compares two systems, as in [lr-sph, lr].")
    first, second = systems
    return Claim(
        first, second, entries["finds"].parsed("finds", FINDS), entries["section"].text(), entries["says"].text()
    )
