"""What a backend says about itself, in a dictionary `TENSIFT` of its module or of one that --import names."""

from types import ModuleType
from typing import Any

from ..channel import Message, RefusalError

KINDS: dict[str, Any] = {
    "inference_only": bool,
    "refusals": (list, tuple),
    "operators": (list, tuple),
    "dtypes": (list, tuple),
}

declared: dict[str, Any] = {}


def read(module: ModuleType) -> None:
    given = getattr(module, "TENSIFT", {})
    where = f"TENSIFT in {module.__name__}"
    if not isinstance(given, dict):
        raise RefusalError(f"{where} must be a dictionary")
    for key, value in given.items():
        if key not in KINDS:
            raise RefusalError(f"{where} has the key {key!r}, which is none of {', '.join(KINDS)}")
        if not isinstance(value, KINDS[key]):
            raise RefusalError(f"{key!r} of {where} must be {'True or False' if KINDS[key] is bool else 'a list'}")
    if not all(isinstance(x, type) and issubclass(x, Exception) for x in given.get("refusals", ())):
        raise RefusalError(f"'refusals' of {where} must list classes of exceptions")
    declared.update(given)


def is_refusal(error: BaseException) -> bool:
    return isinstance(error, tuple(declared.get("refusals", ())))


def limits() -> Message:
    """An operator may be given as PyTorch's own object, and so may a dtype."""

    def names(key: str, prefix: str) -> list[str]:
        return [str(x).removeprefix(prefix).partition(".")[0] for x in declared.get(key, ())]

    return {
        "inference_only": declared.get("inference_only", False),
        "operators": names("operators", "aten."),
        "dtypes": names("dtypes", "torch."),
    }
