"""`python -m tensift` is the command. `python __main__.py MODULE` calls that module's `main`, for the programs."""

import importlib
import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))

if __name__ == "__main__" and __package__:
    importlib.import_module("tensift.client.programs").main()
elif __name__ == "__main__":
    # The import path is left as a user's script expects it.
    sys.path[:] = [os.path.dirname(FOLDER), *(x for x in sys.path if os.path.realpath(x) != os.path.realpath(FOLDER))]
    importlib.import_module("tensift")
    del sys.path[0]
    importlib.import_module(f"tensift.{sys.argv.pop(1)}").main()
