"""On PYTHONPATH, this has every interpreter add the lines that it reaches in the compiler's functions to $LINE_LOG."""

import inspect
import os
import sys
from types import CodeType
from typing import Any

TOOL = 4
PARTS = ("_inductor/", "_dynamo/", "_functorch/")

# A sandboxed worker does not get the variable.
log = os.open(os.environ.get("LINE_LOG", os.devnull), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
is_hidden_from_dynamo = False


def on_line(code: CodeType, line: int) -> Any:
    global is_hidden_from_dynamo
    file = code.co_filename.rpartition("/torch/")[2]
    # Bodies of modules and classes run for whoever imports them.
    if file.startswith(PARTS) and code.co_flags & inspect.CO_OPTIMIZED:
        os.write(log, f"{file}:{line}\n".encode())
    if not is_hidden_from_dynamo and hasattr(sys.modules.get("torch._dynamo.eval_frame"), "skip_code"):
        sys.modules["torch._dynamo.eval_frame"].skip_code(on_line.__code__)
        is_hidden_from_dynamo = True
    return sys.monitoring.DISABLE


sys.monitoring.use_tool_id(TOOL, "line log")
sys.monitoring.register_callback(TOOL, sys.monitoring.events.LINE, on_line)
sys.monitoring.set_events(TOOL, sys.monitoring.events.LINE)
