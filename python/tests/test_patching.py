import subprocess
import sys

import pytest

from tensift.channel import RefusalError
from tensift.patching.overlay import interpreter_with

ADDS_LINE = "--- {0}\n+++ {0}\n@@ -1,0 +2 @@\n+PATCHED = 1\n"
NEW_FILE = "diff --git a/x b/x\n--- /dev/null\n+++ b/torch/utils/brand_new.py\n@@ -0,0 +1 @@\n+PATCHED = 2\n"


def test_only_the_overlay_sees_changed_and_new_modules(tmp_path):
    diff = ADDS_LINE.format("a/test/test_torch.py") + ADDS_LINE.format("b/torch/version.py") + NEW_FILE
    python = interpreter_with(sys.executable, diff, str(tmp_path))
    program = "import inspect, torch.utils.brand_new as n, torch.version as v; print(v.PATCHED, n.PATCHED, 'PATCHED' in inspect.getsource(v))"  # noqa: E501
    assert subprocess.check_output([python, "-c", program], text=True) == "1 2 True\n"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 1


def test_one_change_gives_one_overlay_however_it_was_saved(tmp_path):
    diff = ADDS_LINE.format("a/torch/version.py")
    forms = [diff, "\ufeff" + diff.replace("\n", "\r\n"), "Subject: a fix\n\n" + diff]
    assert len({interpreter_with(sys.executable, form, str(tmp_path)) for form in forms}) == 1


@pytest.mark.parametrize(
    ("diff", "cause"),
    [
        ("just words", "no unified diff"),
        (ADDS_LINE.format("a/torch/../../evil.py"), "no unified diff"),
        (ADDS_LINE.format("a/aten/src/ATen/native/Pool.cpp"), "takes a build"),
        ("--- a/torch/version.py\n+++ b/torch/version.py\n@@ -1 +1 @@\n-not there\n+x = 1\n", "does not fit"),
        (ADDS_LINE.format("a/torch/version.py").replace("= 1", "= ("), "no longer Python"),
    ],
)
def test_a_diff_that_cannot_be_tried_is_refused(diff, cause, tmp_path):
    with pytest.raises(RefusalError, match=cause):
        interpreter_with(sys.executable, diff, str(tmp_path))
    assert not list(tmp_path.iterdir())
