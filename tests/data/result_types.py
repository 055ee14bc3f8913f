"""Prints, as JSON, the dtypes and shapes that eager gives for each emitted program FOLDER/NAME/program.py."""

import json
import runpy
import sys
from pathlib import Path


def result_types(script):
    module = runpy.run_path(str(script))
    returned = module["program"](*module["make_inputs"]())
    return [[str(x.dtype), list(x.shape)] for x in (returned if isinstance(returned, tuple) else [returned])]


json.dump({script.parent.name: result_types(script) for script in Path(sys.argv[1]).glob("*/program.py")}, sys.stdout)
