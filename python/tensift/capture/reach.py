"""What a Python object leads to: its items, its attributes, and for a function the variables that it names."""

import argparse
import collections
import contextlib
import enum
import functools
import os
import re
import sys
import sysconfig
import threading
import types
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch

from ..worker import internals
from . import private

LIBRARIES = (internals.PACKAGE, internals.OWN_FILES, sysconfig.get_path("stdlib") + os.sep)
# The compiler calls these while it traces, as often as it likes.
TRACING_PROTOCOL = {"__torch_dispatch__", "__tensor_flatten__", "__tensor_unflatten__"}
# The other objects of the standard library hold the state of the process: files, locks, loggers.
RECORDS = (types.SimpleNamespace, argparse.Namespace, threading.local, BaseException)
# By these names a repro's check knows the call.
CALL_NAMES = ("function", "args", "kwargs", "result")


class Place(NamedTuple):
    """Where a value is found."""

    # For a person: `self.cache[0]`.
    name: str
    # An expression in CALL_NAMES and the script's globals.
    code: str

    def then(self, step: str) -> "Place":
        return Place(self.name + step, self.code + step)

    def inside(self, template: str) -> "Place":
        return Place(template.format(self.name), template.format(self.code))


Parts = Iterator[tuple[Place, Any]]


@functools.cache
def installed_in(folder: str) -> tuple[str, ...]:
    """What pip has put there, as it does with --target. The user's own files may lie beside it."""
    records = (record.read_text(encoding="utf-8") for record in Path(folder).glob("*.dist-info/RECORD"))
    names = {name for record in records for name in re.findall(r"(?m)^\w+(?:/|\.py)", record)}
    return tuple(os.path.join(folder, name) for name in names)


def is_library_file(path: str) -> bool:
    if path.startswith((*LIBRARIES, "<frozen")) or "site-packages" in path or "dist-packages" in path:
        return True
    return any(path.startswith(installed_in(folder)) for folder in sys.path if folder and path.startswith(folder))


@functools.cache
def is_users_module(name: str) -> bool:
    if name.partition(".")[0] in (*sys.stdlib_module_names, "torch"):
        return False
    return name == "__main__" or not is_library_file(getattr(sys.modules.get(name), "__file__", None) or "")


def is_bookkeeping(name: object) -> bool:
    return not isinstance(name, str) or name.startswith("__") or private.is_compilers_attribute(name)


def items_of(mapping: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    """Past the methods of a subclass, which may count its reads. An OrderedDict keeps an order of its own."""
    if isinstance(mapping, collections.OrderedDict):
        return [(key, dict.__getitem__(mapping, key)) for key in collections.OrderedDict.__iter__(mapping)]
    return list(dict.items(mapping) if isinstance(mapping, dict) else mapping.items())


def of_mapping(place: Place, mapping: Mapping[Any, Any]) -> Parts:
    for index, (key, item) in enumerate(items_of(mapping)):
        is_plain = type(key) in (str, int, bool)
        yield place.then(f"[{key!r}]") if is_plain else place.inside(f"list({{}}.values())[{index}]"), item


def of_sequence(place: Place, sequence: Any) -> Parts:
    base: Any = next(kind for kind in (list, tuple, collections.deque) if isinstance(sequence, kind))
    for index, item in enumerate(base.__iter__(sequence)):
        yield place.then(f"[{index}]"), item


@functools.cache
def names_in(code: types.CodeType) -> frozenset[str]:
    """With its strings, by which `globals()` is indexed."""
    inner = [names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return frozenset(code.co_names).union((x for x in code.co_consts if isinstance(x, str)), *inner)


def of_function(place: Place, function: types.FunctionType) -> Parts:
    if is_library_file(function.__code__.co_filename):
        if hasattr(function, "__wrapped__"):
            yield Place(place.name, f"{place.code}.__wrapped__"), function.__wrapped__
        return
    for index, (name, cell) in enumerate(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)):
        with contextlib.suppress(ValueError):
            yield Place(name, f"{place.code}.__closure__[{index}].cell_contents"), cell.cell_contents
    is_in_script = function.__globals__.get("__name__") == "__main__"
    for name in sorted(names_in(function.__code__) & function.__globals__.keys()):
        if not is_bookkeeping(name):
            code = name if is_in_script and name not in CALL_NAMES else f"{place.code}.__globals__[{name!r}]"
            yield Place(name, code), function.__globals__[name]
    yield place.then(".__defaults__"), function.__defaults__
    yield place.then(".__kwdefaults__"), function.__kwdefaults__
    yield from of_attributes(place, vars(function))


def of_method(place: Place, method: types.MethodType) -> Parts:
    yield Place("self" if place.code == "function" else place.name, f"{place.code}.__self__"), method.__self__
    yield Place(place.name, f"{place.code}.__func__"), method.__func__


def of_attributes(place: Place, attributes: Mapping[Any, Any], with_private: bool = True) -> Parts:
    for name in sorted(name for name in attributes if not is_bookkeeping(name)):
        if with_private or not name.startswith("_"):
            step = place.then(f".{name}") if name.isidentifier() else place.inside(f"vars({{}})[{name!r}]")
            yield step, attributes[name]


def is_data_of(kind: type, name: str) -> bool:
    """Under names like `_this_`, an enumeration caches the flags that anyone has combined."""
    return not is_bookkeeping(name) and not (issubclass(kind, enum.Enum) and name[0] == name[-1] == "_")


def of_class(place: Place, kind: type) -> Parts:
    if not is_users_module(kind.__module__):
        return
    place = Place(kind.__name__, place.code)
    for name, member in sorted(vars(kind).items()):
        if isinstance(member, staticmethod | classmethod):
            yield Place(f"{place.name}.{name}", f"vars({place.code})[{name!r}].__func__"), member.__func__
        elif isinstance(member, property):
            yield place.then(f".{name}.fget"), member.fget
            yield place.then(f".{name}.fset"), member.fset
        elif name not in TRACING_PROTOCOL and (isinstance(member, types.FunctionType) or is_data_of(kind, name)):
            yield place.then(f".{name}"), member
    yield place.then(".__bases__"), kind.__bases__


def of_module(place: Place, module: torch.nn.Module) -> Parts:
    attributes = dict(vars(module))
    if private.is_compiled_module(module):
        attributes = {"_modules": attributes["_modules"]}
    for registry in ("_parameters", "_buffers", "_modules"):
        for name, member in dict(attributes.pop(registry, {})).items():
            step = f".{name}" if name.isidentifier() else f".{registry}[{name!r}]"
            yield Place(place.name + (f"[{name}]" if name.isdigit() else step), place.code + step), member
    # Each module has a dozen tables of hooks, nearly all of them empty.
    yield from of_attributes(place, {name: x for name, x in attributes.items() if "hooks" not in name or x})


def of_instance(place: Place, instance: Any) -> Parts:
    kind: type = type(instance)
    is_users = is_users_module(kind.__module__)
    if is_users:
        yield place.inside("type({})"), kind
    is_standard = kind.__module__.partition(".")[0] in sys.stdlib_module_names
    if isinstance(instance, torch.nn.Module) or (is_standard and not isinstance(instance, RECORDS)):
        return
    attributes: dict[str, Any] = {}
    for name in ("__dict__", *slots_of(kind)):
        with contextlib.suppress(AttributeError):
            # Without the object's own `__getattr__`, which may do anything.
            value = object.__getattribute__(instance, name)
            attributes.update(value if name == "__dict__" else {name: value})
    yield from of_attributes(place, attributes, is_users)


@functools.cache
def slots_of(kind: type) -> list[str]:
    members = (item for base in kind.__mro__ if "__slots__" in vars(base) for item in vars(base).items())
    return [name for name, member in members if isinstance(member, types.MemberDescriptorType)]


def fields(*names: str) -> Callable[[Place, Any], Parts]:
    return lambda place, value: ((place.then(f".{name}"), getattr(value, name)) for name in names)


def of_python_module(place: Place, module: types.ModuleType) -> Parts:
    return of_attributes(place, vars(module) if is_users_module(module.__name__) else {})


# An object is of one of these kinds and of nothing else.
CODE: dict[type, Callable[[Place, Any], Parts]] = {
    types.FunctionType: of_function,
    types.MethodType: of_method,
    types.ModuleType: of_python_module,
    type: of_class,
}
# These may have attributes as well.
CONTAINERS: dict[Any, Callable[[Place, Any], Parts]] = {
    (dict, types.MappingProxyType): of_mapping,
    (list, tuple, collections.deque): of_sequence,
    torch.nn.Module: of_module,
    functools.partial: fields("func", "args", "keywords"),
    BaseException: fields("args"),
    (collections.UserDict, collections.UserList): fields("data"),
    collections.ChainMap: fields("maps"),
}


def parts_of(place: Place, value: Any) -> Parts:
    for kind, parts in CODE.items():
        if issubclass(type(value), kind):
            yield from parts(place, value)
            return
    for kind, parts in CONTAINERS.items():
        if issubclass(type(value), kind):
            yield from parts(place, value)
    yield from of_instance(place, value)
