"""Reads Triton's IR. Its front end has settled every type and promotion there, so nothing about them is guessed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

NAME = re.compile(r"%[\w.$-]+(?:#\d+)?")
LINE = re.compile(r'(?:(?P<results>%[^=]*) = )?"?(?P<name>[\w.]+)"?(?P<rest>.*)')
STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
ATTRIBUTES = re.compile(r"\{[^{}]*\}")
TYPE = re.compile(r"(?:tensor<((?:\d+x)*))?(!tt\.ptr<)?(?<![\w%](?<!x))(bf16|f8\w+|[if]\d+)\b")


@dataclass
class Type:
    shape: tuple[int, ...]
    element: str
    is_pointer: bool


@dataclass
class Block:
    label: str = ""
    parameters: list[str] = field(default_factory=list)
    operations: list["Operation"] = field(default_factory=list)


@dataclass
class Operation:
    name: str
    results: list[str]
    # Every value that the line names, so for a loop its own variables too.
    operands: list[str]
    # All after the name.
    text: str
    # As the line ends with them. The last is mostly that of the result.
    types: list[Type]
    regions: list[list[Block]] = field(default_factory=list)

    def attribute(self, name: str) -> str:
        found = re.search(rf'\b{name} = (?:array<\w+: ([^>]*)>|"([^"]*)"|([\w-]+))', self.text)
        return "" if found is None else found[found.lastindex or 0]

    def symbol(self) -> str:
        """The function that it defines or calls."""
        return self.text.partition("@")[2].partition("(")[0]

    def keyword(self) -> str:
        """The first word, such as a comparison's `slt`."""
        return self.text.split()[0].rstrip(",")


def types_in(text: str) -> list[Type]:
    return [
        Type(tuple(map(int, extents.split("x")[:-1])), element, bool(pointer))
        for extents, pointer, element in TYPE.findall(text)
    ]


def results_in(text: str) -> list[str]:
    """`%a:2` stands for `%a#0` and `%a#1`."""
    names: list[str] = []
    for name, count in re.findall(r"(%[^\s,:]+)(?::(\d+))?", text):
        names += [f"{name}#{index}" for index in range(int(count))] if count else [name]
    return names


def read_operation(line: str, lines: Iterator[str]) -> Operation:
    parts = LINE.fullmatch(line)
    if parts is None:
        raise ValueError(f"cannot read {line!r}")
    plain = ATTRIBUTES.sub("", STRING.sub("", parts["rest"]))
    operation = Operation(
        parts["name"], results_in(parts["results"] or ""), NAME.findall(plain), parts["rest"], types_in(plain)
    )
    while line.endswith("{"):
        blocks = [Block()]
        while not (line := next(lines)).startswith("}"):
            if not line.startswith("^"):
                blocks[-1].operations.append(read_operation(line, lines))
                continue
            if not blocks[-1].operations:
                blocks.pop()
            blocks.append(Block(re.split(r"[(:]", line)[0], NAME.findall(line)))
        operation.regions.append(blocks)
    return operation


def read_functions(text: str) -> list[Operation]:
    """The kernel comes first. Triton has inlined the others, but for the parts of a combo kernel."""
    lines = (line.strip() for line in text.splitlines())
    functions = [read_operation(line, lines) for line in lines if line.startswith("tt.func")]
    return sorted(functions, key=lambda function: function.keyword() != "public")
