"""Decides which words of a script are the user's own, and gives each a neutral one.

A word is replaced wherever it stands, in names and in strings alike. So `getattr`, keywords, keys of a state dict and
an operator's schema go on naming what they named, with no knowledge of types.
"""

import ast
import builtins
import itertools
import keyword
import re
import string
from collections.abc import Iterator

from ..syntax.names import Names
from ..syntax.tree import FUNCTIONS
from .string_kinds import Kind, Strings, as_words
from .vocabulary import AFFIXES, stem_of, stems_in

CONVENTIONAL = stems_in(" ".join([*dir(builtins), *keyword.kwlist, "self cls ctx args kwargs"]))
OF_BUILTIN_TYPES = stems_in(" ".join(name for kind in (str, bytes, list, dict, set, int, float) for name in dir(kind)))
# An escape of a pattern and a conversion of a template are no part of the word that follows.
WORD = re.compile(r"[%\\][a-zA-Z]|\w+")


def is_neutral(word: str) -> bool:
    is_special = word.startswith("__") and word.endswith("__")
    return is_special or bool(re.fullmatch(r"[ -~]{0,2}|\d{3}", stem_of(word)))


def letters() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_lowercase, repeat=length))


def bound_by(node: ast.AST) -> str | None:
    """The variable, parameter, function or class that the node defines. An import without `as` defines none."""
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return name
        case ast.alias(_, name) | ast.MatchMapping(rest=name):
            return name
    name = getattr(node, "name", None)
    return name if isinstance(name, str) else None


def prefix_for(node: ast.AST) -> str:
    # Test runners find tests by their names.
    if isinstance(node, ast.ClassDef):
        return "Test" if node.name.startswith("Test") else "Class"
    if isinstance(node, FUNCTIONS):
        return "test_" if node.name.startswith("test") else "func_"
    return "attr_" if isinstance(node, ast.Attribute) else "var_"


class Renaming:
    def __init__(self, tree: ast.Module, strings: Strings, of_libraries: set[str], harmless: set[str]) -> None:
        self.replaced: dict[str, str] = {}
        self._taken = stems_in(ast.unparse(tree))
        self._neutral: dict[str, str] = {}
        # The script's own stems, each with the start of its neutral name.
        self._prefixes: dict[str, str] = {}
        # Stems that stay everywhere.
        self._fixed = CONVENTIONAL | harmless
        # Stems that stay as attributes, as keywords and in strings.
        self._held = of_libraries | OF_BUILTIN_TYPES | stems_in(" ".join(strings.of_kind(Kind.NEEDED)))
        # Stems of variables that something else may refer to by name.
        self._linked = stems_in(" ".join([*map(as_words, strings.of_kind(Kind.WORDS)), *strings.of_kind(Kind.NEEDED)]))
        for stem in self._linked | stems_in(" ".join(strings.of_kind(Kind.PATH))):
            self._prefixes[stem] = "text_"
        self._read_names(tree)
        # A part of a word would no longer be found in its replacement.
        for needle in (text for text in strings.needles if text.isidentifier() and not is_neutral(text)):
            longer = {stem for stem in self._prefixes if stem != stem_of(needle) and stem_of(needle) in stem}
            self._held |= longer | {stem_of(needle)} if longer else set()

    def _read_names(self, tree: ast.Module) -> None:
        names = Names(tree)
        bound = {bound_by(node) for node in names.scope}
        for node, scope in names.scope.items():
            if name := bound_by(node):
                self._define(name, node)
                self._linked |= {stem_of(name)} if scope.is_class else set()
            match node:
                case ast.alias("*"):
                    self._fixed |= self._held
                case ast.alias(name, None):
                    self._fixed |= stems_in(name)
                # A customary alias, such as `dist`, stays.
                case ast.alias(_, str(name)):
                    self._linked.add(stem_of(name))
                case ast.Name(name) if name not in bound:
                    self._fixed.add(stem_of(name))
                # Operators of the script's own appear below `torch.ops`.
                case ast.Attribute(_, name) if names.is_imported(node) and "ops." not in ast.unparse(node):
                    self._held.add(stem_of(name))
                case ast.Attribute(_, name, ast.Store()):
                    self._define(name, node)
                case ast.keyword(str(name)):
                    self._define(name, node)
                    self._linked.add(stem_of(name))
                # A library that calls back may pass it as a keyword.
                case ast.arg(name):
                    self._linked.add(stem_of(name))

    def _define(self, name: str, node: ast.AST) -> None:
        if self._prefixes.get(stem_of(name), "text_") == "text_" or isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            self._prefixes[stem_of(name)] = prefix_for(node)

    def is_fixed(self, word: str) -> bool:
        return is_neutral(word) or stem_of(word) in self._fixed

    def member(self, word: str) -> str:
        """For an attribute, a keyword, or a word of a string."""
        stem = stem_of(word)
        stays = self.is_fixed(word) or stem in self._held or stem not in self._prefixes
        return word if stays else self.replaced.setdefault(word, self._neutral_word(word))

    def variable(self, word: str) -> str:
        """One that nothing refers to by name is replaced even if a library has the same word."""
        stem = stem_of(word)
        is_free = stem in self._held and stem not in self._linked and not self.is_fixed(word)
        return self._neutral_word(word) if is_free else self.member(word)

    def words(self, text: str) -> str:
        return WORD.sub(lambda found: self.member(found[0]) if found[0][0] not in "%\\" else found[0], text)

    def whole(self, text: str, prefix: str) -> str:
        """For prose and paths, which are replaced as one."""
        if text not in self.replaced:
            self.replaced[text] = self._new_stem(prefix)
        return self.replaced[text]

    def _neutral_word(self, word: str) -> str:
        before, stem, after = AFFIXES.fullmatch(word).groups()  # type: ignore[union-attr]
        if stem not in self._neutral:
            self._neutral[stem] = self._new_stem(self._prefixes[stem])
        return before + self._neutral[stem] + after

    def _new_stem(self, prefix: str) -> str:
        stems = (prefix + (letter if prefix.endswith("_") else letter.upper()) for letter in letters())
        stem = next(stem for stem in stems if stem not in self._taken)
        self._taken.add(stem)
        return stem
