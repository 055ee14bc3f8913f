"""Says which packages a target needs beside this interpreter's PyTorch and lacks. It loads none of them."""

import importlib.metadata
import importlib.util
import re
import sys

from .channel import Channel

# By series of PyTorch, for builds that do not name their Triton.
TRITON_SERIES = {8: "3.4", 9: "3.5", 10: "3.6", 11: "3.6", 12: "3.7", 13: "3.7", 14: "3.8", 15: "3.9", 16: "3.9"}
ONNX_PACKAGES = ("onnx", "onnxscript", "onnx_ir", "onnxruntime", "ml_dtypes", "flatbuffers", "packaging", "numpy")


def matching_triton() -> str:
    try:
        torch = importlib.metadata.distribution("torch")
    except importlib.metadata.PackageNotFoundError:
        return "triton"
    for requirement in torch.requires or ():
        if named := re.match(r"triton[=~]=[\d.]+", requirement):
            return named[0]
    series = TRITON_SERIES.get(int(torch.version.split(".")[1]))
    return f"triton=={series}.*" if series else "triton"


def needs_of(target: str) -> dict[str, str]:
    """Requirements for pip, by the module that each brings. Theirs are listed too, or pip would add a second NumPy."""
    if target == "triton":
        return {"triton": matching_triton(), "numpy": "numpy"}
    return {name: name for name in ONNX_PACKAGES} | {"google.protobuf": "protobuf"}


def is_there(module: str) -> bool:
    return all(importlib.util.find_spec(name) is not None for name in (module.partition(".")[0], module))


def main() -> None:
    missing = [need for module, need in needs_of(sys.argv[1]).items() if not is_there(module)]
    Channel().send({"missing": missing, "interpreter": sys.implementation.cache_tag})
