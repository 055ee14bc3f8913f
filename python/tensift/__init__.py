"""`tensift.check` judges a compiled call. The rest is the Python half of the programs, which start `__main__.py`.

`client` runs in the user's own process. `worker` and `capture` run in the interpreter under test, and need only PyTorch
there. `extract`, `reduce` and `patching` run in tensift's own, and need no PyTorch. `syntax` serves both, with the
standard library alone.
"""

from .client.check import BugFound, Verdict, check

__all__ = ["BugFound", "Verdict", "check"]
