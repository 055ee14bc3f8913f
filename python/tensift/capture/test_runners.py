"""Lets pytest find the tests of the running script, and tells which tests pytest or unittest did not run."""

import functools
import os
import sys
from pathlib import Path
from typing import Any

from .events import Events


def plug_in_for(pytest: Any, events: Events, file: Path) -> object:
    class RunningScript(pytest.Module):  # type: ignore[misc]
        """The file itself may be a report, or the script as it was before it was reduced."""

        def _getobj(self) -> Any:
            return sys.modules["__main__"]

    class PlugIn:
        calls_before = 0

        @pytest.hookimpl(wrapper=True)  # type: ignore[untyped-decorator]
        def pytest_collect_file(self, file_path: Path, parent: Any) -> Any:
            found = yield
            is_script = file_path == file and parent.session.isinitpath(file_path)
            return [RunningScript.from_parent(parent, path=file_path)] if is_script else found

        def pytest_collectreport(self, report: Any) -> None:
            if not report.passed:
                events.leave_unchecked(f"the tests of {report.nodeid}, which pytest could not collect")

        def pytest_runtest_logstart(self) -> None:
            self.calls_before = events.calls_begun

        def pytest_runtest_logreport(self, report: Any) -> None:
            name = report.nodeid.partition("::")[2]
            if report.skipped and not hasattr(report, "wasxfail"):
                events.leave_unchecked(f"{name}, which is skipped")
            elif not report.passed and report.when != "teardown" and events.calls_begun == self.calls_before:
                events.leave_unchecked(f"{name}, which fails before it calls a compiled function")

    return PlugIn()


def watch_pytest(events: Events, pytest: Any) -> None:
    plain = pytest.main

    @functools.wraps(plain)
    def main(args: Any = None, plugins: Any = None) -> Any:
        file = Path(os.path.abspath(sys.modules["__main__"].__file__ or ""))
        # Settings and caches above the script's folder are out of the sandbox, and a death must reach the log.
        own = ["-c", os.devnull, f"--rootdir={file.parent}", f"--confcutdir={file.parent}", "-s"]
        given = sys.argv[1:] if args is None else args
        return plain([*own, "-p", "no:cacheprovider", *given], [*(plugins or ()), plug_in_for(pytest, events, file)])

    pytest.main = main


def watch_unittest(events: Events, unittest: Any) -> None:
    plain = unittest.TestResult.stopTestRun

    def stop(result: Any) -> None:
        for what, tests in (("is skipped", result.skipped), ("raises an error", result.errors)):
            for test, _ in tests:
                events.leave_unchecked(f"{test.id().removeprefix('__main__.')}, which {what}")
        plain(result)

    unittest.TestResult.stopTestRun = stop
