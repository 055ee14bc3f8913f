from traceback import FrameSummary

from torch._dynamo.exc import UncapturedHigherOrderOpError, Unsupported

from tensift.worker.failures import MAX_TEXT, describe, innermost_frame, shortened
from tensift.worker.internals import PACKAGE


def test_a_check_that_generated_code_makes_has_no_frame():
    outer = [FrameSummary(PACKAGE + "_inductor/output_code.py", 1, "__call__"), FrameSummary("kernel.py", 1, "call")]
    check = FrameSummary(PACKAGE + "_inductor/runtime/runtime_utils.py", 1, "assert_tensor_metadata")
    assert innermost_frame([*outer, check]) == ""
    assert innermost_frame([*outer, FrameSummary(PACKAGE + "_refs/fft.py", 1, "fft")]) == "torch/_refs/fft.py:fft"


def test_a_long_message_keeps_its_first_line_and_first_error():
    errors = "a.cpp:1:2: error: the cause\n" + "a.cpp:3:4: error: another\n" * 2000
    for warnings in (0, 500, 900, 5000):
        lines = shortened("It failed\n" + "a.h:1:1: warning: noise\n" * warnings + errors).splitlines()
        assert lines[0] == "It failed"
        assert next(line for line in lines if "error" in line) == "a.cpp:1:2: error: the cause"
        assert len("\n".join(lines)) <= MAX_TEXT


def test_a_graph_break_inside_a_higher_order_operator_is_one_and_another_error_there_is_not():
    for inner, is_break in [(Unsupported("Module-level backwards hooks"), True), (KeyError("s0"), False)]:
        error = UncapturedHigherOrderOpError("It has to be captured completely")
        error.__cause__ = inner
        assert ("graph break" in describe(error, "compiled")["traits"]) == is_break
