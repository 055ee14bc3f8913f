import subprocess
import sys

import limited_backend
import pytest
import tensift
import torch
import vendor_backend


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch._dynamo.reset()


def test_a_sound_module_is_called_once_and_its_gradients_are_compared():
    module = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.BatchNorm1d(3))
    verdict = tensift.check(module, torch.randn(4, 3), backend="aot_eager")
    assert (verdict.verdict, module[1].num_batches_tracked, module[0].weight.grad) == ("ok", 1, None)
    assert "gradients" in verdict.message


def test_a_bug_comes_with_its_line_and_a_repro_that_fails(tmp_path):
    def layer(x, scale):
        y = (x * scale).sin().cumsum(0)
        return y.relu() - 1

    with pytest.raises(AssertionError, match=r"(?s)mismatch \(value\).*test_check.py:\d+.*Minimal repro") as raised:
        tensift.check(layer, torch.full((5,), 0.123456), scale=2, backend=vendor_backend.backend)
    details = raised.value.verdict.details
    assert details["source"][-1].endswith(f":{layer.__code__.co_firstlineno + 2}")
    assert details["ops_after"] == 2
    assert "0.123" not in str(raised.value).partition("Minimal repro")[2]
    assert b"AssertionError" in subprocess.run([sys.executable, details["repro"]], capture_output=True).stderr


def test_a_wrong_gradient_is_found_with_no_backward_pass_of_the_callers():
    def backend(module, inputs):
        return vendor_backend.backend(module, inputs)

    with pytest.raises(tensift.BugFound, match=r"(?s)mismatch \(gradient\).*no minimal repro"):
        tensift.check(lambda x: x.flip(0), torch.randn(4, requires_grad=True), backend=backend)


def test_the_functions_own_error_is_raised_as_it_is():
    with pytest.raises(RuntimeError, match="size"):
        tensift.check(torch.add, torch.ones(2), torch.ones(3), backend="eager")


def test_what_was_not_compiled_is_not_ok():
    with torch._dynamo.config.patch(disable=True), pytest.warns(UserWarning, match="nothing was compiled"):
        assert tensift.check(lambda x: x + 1, torch.ones(1), backend="eager").verdict == "unsupported"


def test_fuzzing_finds_the_size_that_the_call_does_not_have():
    def layer(x):
        return (x * x).tanh()

    with pytest.raises(tensift.BugFound, match="What broke"):
        tensift.check(layer, torch.randn(4, 3), backend=limited_backend.backend, fuzz=100)
