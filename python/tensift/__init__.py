"""The Python half of tensift, which the C++ half starts through `__main__.py`.

`worker` and `capture` run in the interpreter under test, and need only PyTorch there. `extract` and `reduce` run in
tensift's own, and need no PyTorch. `syntax` serves both, with the standard library alone.
"""
