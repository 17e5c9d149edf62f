"""Finds text in the source that bypasses translation, and builds a pseudo-locale.

To list the faults in some files: python tests/support/messages.py PATH...
"""

import ast
import re
import sys
from pathlib import Path
from string import Formatter, ascii_letters

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.mofile import write_mo

ROOT = Path(__file__).parents[2]
SOURCES = [ROOT / "workbench", ROOT / "plugins", ROOT / "resources"]
_ACCENTED = str.maketrans(ascii_letters, "áƀçđéƒğĥíĵķĺɱñóƥɋŕšţúʋŵχýžÁƁÇĐÉƑĞĤÍĴĶĹЩÑÓƤǪŔŠŢÚƲŴЖÝŽ")
_SYNTAX = re.compile(r"(\{[^}]*\}|%\(\w+\)s|<[^>]*>|&\w+;|\(\*\.[^)]*\))")
"""Placeholders, HTML and file patterns, which a translator leaves as they are."""

_MESSAGE_ARGUMENTS = {"tr": [0], "tr_n": [0, 1], "tr_as": [1]}
_NOT_FOR_PEOPLE = re.compile(
    r".*\.(debug|info|warning|error|exception|execute|exec_driver_sql|compile|split|setStyleSheet)"
    r"|re\..*|TypeVar|ParamSpec|QKeySequence|(Type|Value|Assertion|Runtime|Decode|Key)Error"
)
_PROSE = re.compile(
    r"\b[A-Z][a-z]+ [a-z]{2,}|\b[a-z]{2,} [a-z]{2,} [a-z]{2,}|^[A-Z][a-z]{2,}[.…:]?$"
)
_EXEMPT = "# not translated"
"""Marks a line, or the statement that begins on it, whose text is English in every language."""


def faults(paths):
    for path in paths:
        for file in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
            source = file.read_text(encoding="utf-8")
            for node, fault in _faults_below(ast.parse(source), source.splitlines()):
                yield f"{file}:{node.lineno}: {fault}: {ast.unparse(node)[:70]}"


def _faults_below(parent, lines):
    for node in ast.iter_child_nodes(parent):
        if hasattr(node, "lineno") and _EXEMPT in lines[node.lineno - 1]:
            continue
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring or _is_annotation(parent, node):
            continue
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        if called in _MESSAGE_ARGUMENTS:
            yield from _faults_of_call(node, called)
            for keyword in node.keywords:
                yield from _faults_below(keyword, lines)
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str) and _PROSE.search(node.value):
                yield node, f"use tr(), or mark it `{_EXEMPT}`"
        elif not _NOT_FOR_PEOPLE.fullmatch(called):
            yield from _faults_below(node, lines)


def _is_annotation(parent, node):
    return node in (getattr(parent, "annotation", None), getattr(parent, "returns", None))


def _faults_of_call(call, called):
    given = {keyword.arg for keyword in call.keywords} | ({"count"} if called == "tr_n" else set())
    for message in (call.args[position] for position in _MESSAGE_ARGUMENTS[called]):
        if not isinstance(message, ast.Constant):
            yield call, "the message is no literal"
        elif message.value != message.value.strip(" ") or message.value[:1] in ",;":
            yield call, "the message is a fragment"
        elif None not in given:
            fields = {
                name for _, name, _, _ in Formatter().parse(message.value) if name is not None
            }
            if not fields <= given:
                yield call, f"no value for {fields - given}"


def write_pseudo_locale(folder):
    """The language `xx`, in which no message has a plain letter. Gives its environment."""
    catalog = Catalog("en", charset="utf-8")
    keywords = {"tr": (1,), "tr_n": (1, 2), "tr_as": ((1, "c"), 2)}
    keywords |= {"_": None, "gettext": None, "ngettext": (1, 2), "pgettext": ((1, "c"), 2)}
    with (ROOT / "babel.cfg").open(encoding="utf-8") as file:
        methods, options = parse_mapping_cfg(file)
    for source in SOURCES:
        for *_, message, _, context in extract_from_dir(source, methods, options, keywords):
            if isinstance(message, str):
                catalog.add(message, _accented(message), context=context)
            else:
                catalog.add(message, list(map(_accented, message)), context=context)
    target = folder / "xx" / "LC_MESSAGES" / "orchard.mo"
    target.parent.mkdir(parents=True)
    with target.open("wb") as file:
        write_mo(file, catalog)
    return {"ORCHARD_LOCALE_DIR": str(folder), "LANGUAGE": "xx"}


def _accented(message):
    parts = _SYNTAX.split(message)
    parts[::2] = [part.translate(_ACCENTED) for part in parts[::2]]
    return "".join(parts)


if __name__ == "__main__":
    for line in faults(map(Path, sys.argv[1:])):
        print(line)
