"""`pytest --tensift`. pytest loads this for every suite, so it imports no PyTorch until the option is given."""

import collections
import gc
import shutil
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .programs import SetupError

if TYPE_CHECKING:
    from ..capture.interception import Call
    from .live import LiveWatcher

PROPERTY = "tensift"
# Its reports carry them from the workers of xdist.
FIELDS = ("verdict", "message", "fails", "id")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tensift")
    group.addoption("--tensift", action="store_true", help="compare each call of a compiled function with eager")
    group.addoption("--tensift-fuzz", metavar="DURATION", help="then fuzz around what was compiled, such as for 2m")
    group.addoption("--tensift-workdir", default="tensift-out", metavar="DIR", help="where bugs are stored")
    group.addoption("--tensift-keep-weights", action="store_true", help="let a repro hold real weights and data")


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may already compile."""
    options = early_config.known_args_namespace
    if options.tensift or options.tensift_fuzz:
        early_config.pluginmanager.register(Judging(early_config), "tensift-judging")


def pytest_configure(config: pytest.Config) -> None:
    """A plug-in that a conftest.py names comes too late for the hook above."""
    if (config.option.tensift or config.option.tensift_fuzz) and not config.pluginmanager.hasplugin("tensift-judging"):
        config.pluginmanager.register(Judging(config), "tensift-judging")


class Judging:
    def __init__(self, config: pytest.Config) -> None:
        from ..capture import private
        from ..capture.interception import Interception
        from ..worker import isolation
        from . import live

        self.config = config
        self.live = live
        self.watcher: LiveWatcher | None = None
        self.is_in_test = False
        self.calls_outside_tests = 0
        self.survey: Path | None = None
        self.verdicts: list[tuple[str, dict[str, Any]]] = []
        self.backends: collections.Counter[str] = collections.Counter()
        self.statement = ""
        isolation.keep_autograd_forkable()
        private.default_settings()
        Interception(self.on_call, "", name_backend=live.name_for_workers).install()
        # Each watched call looks through all objects but these, which are PyTorch's own.
        gc.freeze()

    def on_call(self, call: "Call") -> Any:
        if not self.is_in_test:
            self.calls_outside_tests += 1
            return call.run_compiled()
        self.backends[call.site.backend] += 1
        self.watcher = self.watcher or self.live.LiveWatcher(self.survey)
        return self.watcher.on_call(call)

    def workdir(self) -> str:
        return str(self.config.invocation_params.dir / self.config.option.tensift_workdir)

    def pytest_sessionstart(self) -> None:
        if self.config.option.tensift_fuzz:
            folder = getattr(self.config, "workerinput", {}).get(PROPERTY) or tempfile.mkdtemp(prefix="tensift-")
            self.survey = Path(folder, self.live.SURVEY_FILE)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[PROPERTY] = str(self.survey.parent) if self.survey else ""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, Any]:
        self.is_in_test = True
        try:
            return (yield)
        finally:
            self.is_in_test = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        """After each of set-up, call and tear-down, so that a bug in a fixture is an error of its test."""
        report = yield
        watcher, self.watcher = self.watcher, None
        if watcher is None:
            return report
        details = watcher.conclude(self.workdir(), self.config.option.tensift_keep_weights)
        # A test that is known to fail stays so.
        if details["fails"] and not hasattr(report, "wasxfail"):
            if report.failed:
                report.sections.append(("tensift", details["text"]))
            else:
                report.outcome, report.longrepr = "failed", f"tensift: {details['text']}"
                # PyTorch logs hundreds of lines for each compile, which would bury that.
                report.sections = [section for section in report.sections if not section[0].startswith("Captured log")]
        told = {name: details.get(name, "") for name in FIELDS} | {"backends": dict(self.backends)}
        self.backends.clear()
        setattr(report, PROPERTY, told)
        item.user_properties.append((PROPERTY, details["verdict"]))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, PROPERTY):
            self.verdicts.append((report.nodeid, getattr(report, PROPERTY)))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        from . import engine

        if self.survey is None or hasattr(self.config, "workerinput"):
            return
        used = sum((collections.Counter(told["backends"]) for _, told in self.verdicts), collections.Counter[str]())
        backend = next((name for name, _ in used.most_common() if name), "")
        try:
            if not backend or not self.survey.exists() or session.exitstatus == pytest.ExitCode.INTERRUPTED:
                self.statement = "There was nothing to fuzz around."
                return
            summary = engine.fuzz(self.survey, self.config.option.tensift_fuzz, backend, self.workdir())
            failure = engine.failure_of(summary)
            self.statement = f"Fuzzed on {backend}. {failure or summary['from']['text']}"
            session.exitstatus = pytest.ExitCode.TESTS_FAILED if failure else session.exitstatus
        except SetupError as error:
            self.statement = f"Fuzzing failed: {error}"
            session.exitstatus = pytest.ExitCode.INTERNAL_ERROR
        finally:
            shutil.rmtree(self.survey.parent)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        write = terminalreporter.write_line
        terminalreporter.section("tensift")
        counts = collections.Counter(told["verdict"] for _, told in self.verdicts)
        said = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
        write(f"Tests that call a compiled function: {said or 'none'}.")
        for test, told in self.verdicts:
            is_minor = told["verdict"] in ("crash", "mismatch") and not told["fails"]
            kind = f"bug {told['id']}".strip() if told["fails"] else "minor" if is_minor else "not checked"
            if told["verdict"] != "ok":
                write(f"{kind}: {test}: {told['verdict']}: {told['message']}")
        if self.calls_outside_tests:
            write(f"not checked: {self.calls_outside_tests} of the compiled calls, which were made outside any test")
        if self.statement:
            write(self.statement)
