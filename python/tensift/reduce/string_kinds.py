"""Guesses from its form and its place what a string literal is for, and so how much of it a script needs."""

import ast
import re
from enum import Enum, auto

from ..syntax.tree import last_name

KEY = re.compile(r"(?=.*[^\W\d])[\w.:+\[\]-]+|\W*")
TEMPLATE = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[\d.]*[sdfgr]")
OPTION = re.compile(r"--\w[\w-]*")
SCHEMA = re.compile(r"[\w:.]*\(.*\) *->.*")
EQUATION = re.compile(r"[a-zA-Z., ]+->[a-zA-Z. ]*")
NUMBER = re.compile(r"-?\d{0,5}(\.\d{1,5})?(e-?\d+)?")
OF_EVERY_MACHINE = re.compile(
    r"/dev/\w+|/(proc|sys)/.*|/usr/bin/[\w+.-]+|/tmp/?|env://|(tcp://)?(localhost|127\.0\.0\.1)(:\d*)?"
)
PATH = re.compile(r"(file://|~|\.{1,2}|[A-Za-z]:)?[/\\].*\w.*|[^\s:]*\w[/\\][^\s:]*")
MODEL_ID = re.compile(r"[\w-]+/[\w.-]+")
# Libraries written in C++ read these, so no Python source need name them or their values.
STEERING_VARIABLE = re.compile(r"(PY)?(TORCH|ATEN|[GK]?OMP|MKL|ONEDNN|DNNL|OPENBLAS|CU[A-Z]+|NCCL|GLOO|TRITON)\w*_\w+")
SECRET = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|KEY$", re.IGNORECASE)
SEARCHES = ("startswith", "endswith", "find", "count", "replace", "removeprefix", "removesuffix")
READ_WORD_BY_WORD = ("exec", "eval", "namedtuple", "Enum", "load_inline", "split")


class Kind(Enum):
    NEEDED = auto()
    # Its words may name things of the script or of a library: a key, a schema, a template.
    WORDS = auto()
    PATH = auto()
    PROSE = auto()


def text_of(node: ast.AST) -> str | None:
    """Bytes count as text where they read as such."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Constant(bytes(data)) if data.isascii() and data.decode().isprintable():
            return data.decode()
    return None


def as_words(text: str) -> str:
    """The option `--batch-size` names the attribute `batch_size`."""
    return "--" + text[2:].replace("-", "_") if OPTION.fullmatch(text) else text


class Strings:
    def __init__(self, tree: ast.Module, calls_of_unknown_libraries: set[ast.Call]) -> None:
        self._parent = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
        self._unknown_calls = calls_of_unknown_libraries
        self.text = {node: text for node in ast.walk(tree) if (text := text_of(node)) is not None}
        self.needles = {text for node, text in self.text.items() if self._is_searched_for(node)}
        self.kind = {node: self._kind_of(node, text) for node, text in self.text.items()}
        # Equal strings stay equal.
        strictest = {self.text[node]: kind for node, kind in sorted(self.kind.items(), key=lambda x: -x[1].value)}
        self.kind = {node: strictest[text] for node, text in self.text.items()}

    def of_kind(self, kind: Kind) -> list[str]:
        return [text for node, text in self.text.items() if self.kind[node] is kind]

    def _kind_of(self, node: ast.AST, text: str) -> Kind:
        callee = last_name(self._call_around(node) or node)
        if NUMBER.fullmatch(text) or OF_EVERY_MACHINE.fullmatch(text) or self._is_format(node):
            return Kind.NEEDED
        if callee == "from_pretrained" and MODEL_ID.fullmatch(text):
            return Kind.NEEDED
        if PATH.fullmatch(text):
            return Kind.WORDS if self._continues_another(node) else Kind.PATH
        if self._is_equation(text, callee) or self._steers_library(node, text) or self._quotes_an_error(node, text):
            return Kind.NEEDED
        is_compared = any(needle in text for needle in self.needles if re.search(r"\w", needle))
        is_parsed = callee in READ_WORD_BY_WORD or last_name(self._parent[node]) in READ_WORD_BY_WORD
        has_form = KEY.fullmatch(text) or SCHEMA.fullmatch(text) or TEMPLATE.search(text)
        return Kind.WORDS if is_compared or is_parsed or has_form else Kind.PROSE

    def _call_around(self, node: ast.AST) -> ast.Call | None:
        parent = self._parent[node]
        if isinstance(parent, ast.keyword | ast.List | ast.Tuple | ast.Dict):
            return self._call_around(parent)
        return parent if isinstance(parent, ast.Call) else None

    def _is_format(self, node: ast.AST) -> bool:
        parent = self._parent[node]
        return getattr(self._parent.get(parent), "format_spec", None) is parent

    def _continues_another(self, node: ast.AST) -> bool:
        match self._parent[node]:
            case ast.JoinedStr([first, *_]) | ast.BinOp(first, ast.Add()):
                return first is not node
        return False

    @staticmethod
    def _is_equation(text: str, callee: str) -> bool:
        operands, _, result = text.partition("->")
        return callee == "einsum" or bool(EQUATION.fullmatch(text) and set(result) <= set(operands))

    def _steers_library(self, node: ast.AST, text: str) -> bool:
        name = text
        match self._parent[node]:
            case ast.Assign([ast.Subscript(_, ast.Constant(str(key)))]) | ast.Call(_, [ast.Constant(str(key)), _]):
                name = key
            case ast.keyword(str(key)):
                name = key
        is_given_to_unknown = self._call_around(node) in self._unknown_calls and KEY.fullmatch(text)
        return bool(is_given_to_unknown or STEERING_VARIABLE.fullmatch(name)) and not SECRET.search(name)

    def _is_searched_for(self, node: ast.AST) -> bool:
        match self._parent[node]:
            case ast.Compare(left, [ast.In() | ast.NotIn()]):
                return left is node
            case ast.keyword("match"):
                return True
        callee = last_name(self._call_around(node) or node)
        return callee in SEARCHES or callee.endswith("Regex")

    def _quotes_an_error(self, node: ast.AST, text: str) -> bool:
        """A phrase that is searched for and that the script does not write itself is a library's."""
        is_own = any(text in other for each, other in self.text.items() if not self._is_searched_for(each))
        return self._is_searched_for(node) and " " in text and not is_own
