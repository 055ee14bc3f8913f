"""Gives the form of a script that may be shown in public: the same program, without what is the user's own."""

import ast
import re
import sys
from collections.abc import Sequence
from typing import Any, TypedDict

from ..capture import fresh_memory
from ..channel import RefusalError
from ..syntax.tree import imported_packages, rewrite, root_of
from . import repro, repro_checks
from .renaming import CONVENTIONAL, OF_BUILTIN_TYPES, WORD, Renaming, is_neutral
from .string_kinds import TEMPLATE, Kind, Strings, as_words, text_of
from .text import formatted, parse, unparse
from .vocabulary import locate, stem_of, stems_in, vocabulary_of

WELL_KNOWN_PACKAGES = {"torch", "numpy", *sys.stdlib_module_names}
TEMPLATES = [text for name, text in vars(repro_checks).items() if name.isupper() and isinstance(text, str)]
# A repro's own check reads better with its names.
TENSIFTS_OWN = " ".join([*TEMPLATES, repro.READS_ARGUMENTS, fresh_memory.FILL, "check_against_eager eager"])
SETS_FOLDER = re.compile(r"(os\.chdir|sys\.path\.(insert|append))\(|__file__ = ")


class PublicForm(TypedDict):
    source: str
    # The given texts, with the same words, strings and paths replaced.
    texts: list[str]
    # Words in `source` that neither Python nor a library has, and that it seems to need.
    kept: list[str]
    # Packages that it imports beyond PyTorch, NumPy and Python's own. Their names and words stay.
    imports: list[str]


def without_folders(tree: ast.Module) -> ast.Module:
    """Drops the statements that lead into a folder of the user's."""
    setters = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Expr | ast.Assign) and SETS_FOLDER.match(ast.unparse(node))
        if any(re.match(r"[/~]", text_of(part) or "") for part in ast.walk(node))
    ]
    return rewrite(tree, {node: [] for node in setters})


def calls_into(packages: set[str], tree: ast.Module) -> set[ast.Call]:
    names = {
        alias.asname or alias.name.partition(".")[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if (getattr(node, "module", None) or alias.name).partition(".")[0] in packages
    }
    return {x for x in ast.walk(tree) if isinstance(x, ast.Call) and getattr(root_of(x.func), "id", "") in names}


def neutral_path(path: str, all_paths: list[str], renaming: Renaming) -> str:
    """A name in the current folder. A path below another one of the script's stays below it."""
    if path.startswith("file://"):
        return "file:///tmp/" + renaming.whole(path, "path_")
    parents = [other.rstrip("/") for other in all_paths if other != path and path.startswith(other.rstrip("/") + "/")]
    if parents:
        parent = min(parents, key=len)
        return renaming.whole(parent, "path_") + renaming.words(path.removeprefix(parent))
    ending = "".join([*TEMPLATE.findall(path), *re.findall(r"\.[a-z]+$", path)])
    return renaming.whole(path.rstrip("/"), "path_") + renaming.words(ending)


def neutral_string(node: ast.AST, strings: Strings, renaming: Renaming) -> str:
    text, kind = strings.text[node], strings.kind[node]
    if kind is Kind.PATH:
        return neutral_path(text, strings.of_kind(Kind.PATH), renaming)
    if kind is Kind.WORDS:
        neutral = renaming.words(as_words(text))
        return text if neutral == as_words(text) else neutral
    words = WORD.findall(text)
    if kind is Kind.NEEDED or all(renaming.is_fixed(word) and not word.isdigit() for word in words):
        return text
    return text.replace(text.strip(), renaming.whole(text.strip(), "text_"))


def rename(node: Any, strings: Strings, renaming: Renaming) -> None:
    match node:
        case ast.Constant(value) if node in strings.text:
            text = neutral_string(node, strings, renaming)
            node.value = text if isinstance(value, str) else text.encode()
        case ast.Attribute(_, name):
            node.attr = renaming.member(name)
        case ast.keyword(str(name)):
            node.arg = renaming.member(name)
        case ast.MatchClass(kwd_attrs=names):
            node.kwd_attrs = list(map(renaming.member, names))
        case ast.Global(names) | ast.Nonlocal(names):
            node.names = list(map(renaming.variable, names))
        case ast.alias(_, name):
            node.asname = name and renaming.variable(name)
        case _:
            for field in ("id", "arg", "name", "rest"):
                if isinstance(getattr(node, field, None), str):
                    setattr(node, field, renaming.variable(getattr(node, field)))


def replaced_in(text: str, replaced: dict[str, str]) -> str:
    longest_first = "|".join(map(re.escape, sorted(replaced, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{longest_first})(?!\w)", lambda found: replaced[found[0]], text) if replaced else text


def public_form(source: str, python: str = sys.executable, keep: str = "", texts: Sequence[str] = ()) -> PublicForm:
    """`python` is the interpreter that runs the script, and the words of `keep` stay.

    Nothing here runs the script. One that reads the user's files or options, computes with the letters of a string, or
    relies on the order of names, as an index into `__closure__` does, may behave otherwise afterwards. So the caller
    runs the result before it relies on it.
    """
    try:
        tree = without_folders(parse(source))
    except (SyntaxError, ValueError) as error:
        raise RefusalError(f"the script is not valid Python: {error}") from error
    packages = imported_packages(tree)
    locations = locate(packages | {"torch"}, python)
    public = set().union(*(vocabulary_of(location) for places in locations.values() for location in places))
    unknown_calls = calls_into(packages.difference(locations), tree)
    unknown_keywords = stems_in(" ".join(word.arg or "" for call in unknown_calls for word in call.keywords))
    strings = Strings(tree, unknown_calls)
    harmless = stems_in(f"{TENSIFTS_OWN} {keep}")
    renaming = Renaming(tree, strings, public | unknown_keywords, harmless)
    # In the order of the source, so that the neutral names are in that of the alphabet.
    for node in sorted(ast.walk(tree), key=lambda node: (getattr(node, "lineno", 0), getattr(node, "col_offset", 0))):
        rename(node, strings, renaming)
    result = formatted(unparse(tree))
    common = set(WORD.findall(source)) & set(WORD.findall(result))
    known = public | harmless | CONVENTIONAL | OF_BUILTIN_TYPES | WELL_KNOWN_PACKAGES
    kept = [word for word in common if word.isidentifier() and not is_neutral(word) and stem_of(word) not in known]
    return {
        "source": result,
        "texts": [replaced_in(text, renaming.replaced) for text in texts],
        "kept": sorted(kept),
        "imports": sorted(packages - WELL_KNOWN_PACKAGES),
    }
