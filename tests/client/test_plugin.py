import os
import subprocess
import sys
from xml.etree import ElementTree

SUITE = """
import pytest, torch, unittest
from torch._dynamo.testing import CompileCounter
from torch.testing._internal.common_utils import TestCase
from vendor_backend import backend

def local(module, inputs):
    return backend(module, inputs)

@pytest.fixture
def wrong_in_fixture():
    return torch.compile(lambda x: x.cumsum(0).relu(), backend=local)(torch.ones(3))

@pytest.mark.parametrize("step", ["sin", "cumsum"])
def test_value(step):
    arguments = [0] * (step == "cumsum")
    torch.compile(lambda x: getattr(x, step)(*arguments).relu(), backend=local)(torch.ones(3))

@pytest.mark.parametrize("trains", [False, True])
def test_gradient(trains):
    y = torch.compile(lambda x: x.flip(0), backend=local)(torch.ones(3, requires_grad=True))
    if trains:
        (y * torch.arange(3)).sum().backward()

def test_fixture(wrong_in_fixture):
    pass

def test_expected_error():
    with pytest.raises(Exception):
        torch.compile(lambda x: x + 1, backend=lambda *_: 1 / 0)(torch.ones(3))

def test_no_compiling():
    pass

class Own(TestCase):
    def test_counters_are_left_alone(self):
        def f(x):
            x = x + 1
            torch._dynamo.graph_break()
            return x * 2
        torch._dynamo.utils.counters.clear()
        counter = CompileCounter()
        torch.compile(f, backend=counter)(torch.ones(2))
        self.assertEqual((counter.frame_count, len(torch._dynamo.utils.counters["graph_break"])), (2, 1))

class Plain(unittest.TestCase):
    def test_wrong(self):
        torch.compile(lambda x: (x * x + x).relu(), backend=local)(torch.ones(3))
"""


def test_each_test_has_its_own_verdict(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)
    # PyTorch's TestCase needs no more of that package.
    (tmp_path / "expecttest.py").write_text("from unittest import TestCase")
    command = [sys.executable, "-B", "-m", "pytest", "-p", "tensift.client.plugin", "--tensift", "--junitxml=j.xml"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    cases = list(ElementTree.parse(tmp_path / "j.xml").iter("testcase"))
    failed = {case.get("name") for case in cases if {"failure", "error"} & {part.tag for part in case}}
    assert len(cases) == 9
    assert failed == {"test_value[cumsum]", "test_gradient[True]", "test_fixture", "test_wrong"}, done.stdout
    assert "not checked: test_suite.py::test_expected_error" in done.stdout
