from traceback import FrameSummary

from torch._dynamo.exc import UncapturedHigherOrderOpError, Unsupported

from tensift.worker.failures import MAX_TEXT, describe, innermost_frame, shortened
from tensift.worker.internals import PACKAGE


def test_a_check_that_generated_code_makes_has_no_frame():
    outer = [FrameSummary(PACKAGE + "_inductor/output_code.py", 1, "__call__"), FrameSummary("kernel.py", 1, "call")]
    check = FrameSummary(PACKAGE + "_inductor/runtime/runtime_utils.py", 1, "assert_tensor_metadata")
    assert innermost_frame([*outer, check]) == ""
    assert innermost_frame([*outer, FrameSummary(PACKAGE + "_refs/fft.py", 1, "fft")]) == "torch/_refs/fft.py:fft"


def test_a_failing_meta_kernel_is_no_refusal():
    assert describe(Unsupported("Data-dependent branching"), "compiled")["declined"]
    assert not describe(Unsupported("RuntimeError when making fake tensor call\n  more"), "compiled")["declined"]


def test_a_long_message_keeps_its_first_line_and_first_error():
    errors = "a.cpp:1:2: error: the cause\n" + "a.cpp:3:4: error: another\n" * 2000
    for warnings in (0, 500, 900, 5000):
        lines = shortened("It failed\n" + "a.h:1:1: warning: noise\n" * warnings + errors).splitlines()
        assert lines[0] == "It failed"
        assert next(line for line in lines if "error" in line) == "a.cpp:1:2: error: the cause"
        assert len("\n".join(lines)) <= MAX_TEXT


def test_a_limit_that_the_compiler_calls_not_yet_implemented_is_a_refusal():
    assert describe(NotImplementedError("NYI: the embedding dimension must be at least 16"), "compiled")["declined"]
    assert not describe(NotImplementedError("unexpected group: (144, 1) != (8, 1)"), "compiled")["declined"]


def test_a_graph_break_inside_a_higher_order_operator_is_a_refusal_and_another_error_there_is_not():
    for inner, is_declined in [
        (Unsupported("Module-level backwards hooks require compiled autograd"), True),
        (Unsupported("RuntimeError when making fake tensor call"), False),
        (KeyError("s0"), False),
    ]:
        error = UncapturedHigherOrderOpError("It has to be captured completely")
        error.__cause__ = inner
        assert describe(error, "compiled")["declined"] == is_declined


def test_a_limit_that_the_compiler_states_in_a_plain_error_is_a_refusal():
    stated = RuntimeError("we guessed its\nmetadata. Your tensor subclass must implement __coerce_same_metadata")
    assert describe(stated, "compiled")["declined"]
    assert describe(AssertionError("torch.compile got a subclass\nIt is currently unsupported"), "compiled")["declined"]
    assert not describe(RuntimeError("a tensor subclass has no storage"), "compiled")["declined"]
