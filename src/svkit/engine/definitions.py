"""What a Python file defines, without its comments, docstrings and layout. Nothing is imported for this."""

import ast
import re
import sys
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from svkit.cache import note, recall

ALWAYS = ""  # the name of the statements that take effect whatever is taken from their module
FILE_NAME = re.compile(r"[\w.-]{0,100}\.\w{1,10}")
HAS_HELP = re.compile(r"setting|Argument|Switch|Location|(Reads|Writes)[A-Z]\w*")
PARSER = Path(__file__).read_bytes()  # what another version of this file noted is of no use


class Definition(NamedTuple):
    """A function, a class, a constant or an imported name."""

    digest: str
    uses: list[str]  # the full names of modules and of other definitions
    files: list[str]  # its texts that look like the name of a file, or its suffix


@cache
def definitions_in(module: str) -> dict[str, Definition]:
    """Parsing takes longer than a small stage, so it is done once for each version of a file."""
    path = source_file(module)
    if path is None:
        return {}
    text = path.read_bytes()
    version = f"{module} {xxh3_64_hexdigest(text + PARSER)}"
    if known := recall("definitions", path, version):
        return {name: Definition(*values) for name, values in known.items()}
    found = _parsed(ast.parse(text, path), module, module if path.stem == "__init__" else module.rpartition(".")[0])
    note("definitions", path, version, found)
    return found


@cache
def source_file(module: str) -> Path | None:
    """None for a name that is no module's, and for code that was typed into a notebook."""
    package, _, name = module.rpartition(".")
    if package:
        places = [Path(folder, end) for folder in _folders(package) for end in (f"{name}.py", f"{name}/__init__.py")]
    else:
        spec = None if name in sys.modules else PathFinder.find_spec(name)
        places = [Path(getattr(sys.modules.get(name), "__file__", None) or (spec and spec.origin) or "")]
    return next((path for path in places if path.suffix == ".py" and path.is_file()), None)


@cache
def _folders(package: str) -> list[str]:
    above, _, name = package.rpartition(".")
    if above:
        return [str(inner) for folder in _folders(above) if (inner := Path(folder, name)).is_dir()]
    spec = None if name in sys.modules else PathFinder.find_spec(name)
    return list(getattr(sys.modules.get(name), "__path__", None) or (spec and spec.submodule_search_locations) or ())


def _parsed(tree: ast.Module, module: str, package: str) -> dict[str, Definition]:
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [line for line in body if not isinstance(line, ast.Expr) or type(line.value) is not ast.Constant]
        for words in (part for wording in _wordings(node, module) for part in ast.walk(wording)):
            if isinstance(words, ast.Constant) and isinstance(words.value, str):
                words.value = ""
    imported: dict[str, list[str]] = {}
    statements: dict[str, list[ast.stmt]] = {ALWAYS: []}
    for statement in tree.body:
        for bound, full in _imports(statement, package):
            imported.setdefault(bound, []).append(full)
        for name in _names(statement):
            statements.setdefault(name, []).append(statement)
    if not module.startswith("svkit."):  # in a plugin, any statement may act on the next, so their order counts too
        statements[ALWAYS] = tree.body

    found = {}
    for name in statements | imported:
        nodes = [node for statement in statements.get(name, []) for node in ast.walk(statement)]
        uses = {node.id for node in nodes if isinstance(node, ast.Name)} & {*statements, *imported}
        inner = [full for node in nodes for _, full in _imports(node, package)]
        texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
        origins = [
            full for full in imported.get(name, []) if not re.fullmatch(rf"svkit\.(.*\.)?{re.escape(name)}", full)
        ]
        code = [*origins, *_plain(statements.get(name, []))]  # svkit's own names may move
        found[name] = Definition(
            xxh3_64_hexdigest(ascii([name, code]).encode()) if code else "",
            [*(f"{module}.{used}" for used in uses), *inner, *imported.get(name, [])],
            [text for text in sorted(texts) if FILE_NAME.fullmatch(text)],
        )
    used = {full for definition in found.values() for full in definition.uses}
    unused = [full for name in imported if (full := f"{module}.{name}") not in used]  # so imported for their effect
    found[ALWAYS].uses.extend(unused)
    return found


def _wordings(node: ast.AST, module: str) -> list[ast.AST]:
    """The error that a node of svkit's own raises, or the help that it declares. Their words change no result."""
    match node if module.startswith("svkit.") else None:
        case ast.Raise():
            return [node]
        case ast.Call(func=ast.Name(id=name), args=[_, text, *_]) if HAS_HELP.fullmatch(name):
            return [text]
    return []


def _plain(node: Any) -> Any:
    """A tree as lists. Bundles record a plugin's digest, and `ast.unparse` and `ast.dump` vary between Pythons."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # Python 3.12 puts empty parts into some
        return ["f", *(part for part in map(_plain, node.values) if part != "''")]
    if isinstance(node, ast.AST):
        fields = [(name, _plain(value)) for name, value in ast.iter_fields(node) if value not in (None, [])]
        return [type(node).__name__, *fields]
    return list(map(_plain, node)) if isinstance(node, list) else node


def _names(statement: ast.stmt) -> list[str]:
    """What a statement defines. A decorator such as `@LINKS.add(...)` enters its function elsewhere too."""
    match statement:
        case ast.Import() | ast.ImportFrom():
            return []
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            calls = [decorator for decorator in statement.decorator_list if isinstance(decorator, ast.Call)]
            return [name, ALWAYS] if any(isinstance(call.func, ast.Attribute) for call in calls) else [name]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
    return [ALWAYS]


def _imports(node: ast.AST, package: str) -> list[tuple[str, str]]:
    """The names that a node binds, each with the full name of what it imports."""
    if isinstance(node, ast.Import):
        return [(alias.asname or alias.name.partition(".")[0], alias.name) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        base = ".".join(filter(None, [package.rsplit(".", node.level - 1)[0] if node.level else "", node.module]))
        return [(alias.asname or alias.name, f"{base}.{alias.name}".removesuffix(".*")) for alias in node.names]
    return []
