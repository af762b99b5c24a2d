"""Writes down the result of each pytest or unittest test, beside this file. It is also a pytest plugin."""

import json
import os
import sys

# The annotations are quoted and nothing is imported for them, since this runs in whatever Python a project uses.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any
    from unittest import TestCase

    import pytest

HERE = os.path.dirname(os.path.abspath(__file__))
# Set while a suite runs, so that a runner which one of its tests starts is not taken for a part of it.
INSIDE = "HANK_INSIDE_SUITE"
# hank asks pytest for this summary in case the plugin is not found.
SUMMARY_OPTION = "-rpsxXfE"
# If there are any, only these files' tests are run.
SELECTED = set(os.environ.get("HANK_TEST_FILES", "").splitlines())


def is_selected(file: str) -> bool:
    return not SELECTED or os.path.realpath(file) in SELECTED


class Suite:
    """One run of a runner. It keeps its file open, since tests may mock `open` or the file system."""

    def __init__(self, runner: str) -> None:
        self.runner = runner
        self.results = open(os.path.join(HERE, "results"), "ab", 0)  # noqa: SIM115
        self.dumps = json.dumps
        os.environ[INSIDE] = "1"

    def record(self, outcome: str, file: str, name: str) -> None:
        name = name.encode("utf-8", "replace").decode("utf-8")
        self.results.write((self.dumps([self.runner, outcome, file, name]) + "\n").encode("ascii"))

    def end(self) -> None:
        self.results.close()
        os.environ.pop(INSIDE, None)


def pytest_load_initial_conftests(early_config: "pytest.Config", args: "list[str]") -> None:
    if SUMMARY_OPTION in args:
        args.remove(SUMMARY_OPTION)
    if INSIDE not in os.environ:
        suite = Suite("pytest")
        early_config.add_cleanup(suite.end)
        early_config.pluginmanager.register(PytestRecorder(suite), "hank-recorder")


class PytestRecorder:
    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self.outcomes: "dict[str, str]" = {}

    def pytest_sessionstart(self, session: "Any") -> None:
        self.root = str(getattr(session.config, "rootpath", None) or session.config.rootdir)

    def pytest_collection_modifyitems(self, items: "list[pytest.Item]") -> None:
        items[:] = [item for item in items if is_selected(self.file_of(item.nodeid))]

    def pytest_sessionfinish(self, session: "pytest.Session") -> None:
        if SELECTED and session.exitstatus == 5:
            session.exitstatus = 0  # The selected tests belong to another runner, which must still get its turn.

    def pytest_collectreport(self, report: "pytest.CollectReport") -> None:
        if not report.passed:
            self.record(report.outcome, report.nodeid)

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        if report.outcome == "rerun":
            self.outcomes.pop(report.nodeid, None)
        elif report.failed:
            self.outcomes[report.nodeid] = "failed"
        elif not hasattr(report, "context") and (report.skipped or report.when == "call"):  # No subtest.
            self.outcomes.setdefault(report.nodeid, report.outcome)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if nodeid in self.outcomes:
            self.record(self.outcomes.pop(nodeid), nodeid)

    def pytest_unconfigure(self) -> None:
        # A test that took its xdist worker down never finishes.
        for nodeid, outcome in self.outcomes.items():
            self.record(outcome, nodeid)

    def file_of(self, nodeid: str) -> str:
        return os.path.join(self.root, nodeid.partition("::")[0])

    def record(self, outcome: str, nodeid: str) -> None:
        self.suite.record(outcome, self.file_of(nodeid), nodeid.partition("::")[2])


UNITTEST_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def watch_unittest(runner_module: "Any") -> None:
    """Records what the outermost text runner's result is told, whichever subclass it is."""
    make_result = runner_module.TextTestRunner._makeResult

    def make_recorded_result(runner: object) -> object:
        result = make_result(runner)
        if INSIDE not in os.environ:
            UnittestRecorder(Suite("unittest")).watch(result)
        return result

    runner_module.TextTestRunner._makeResult = make_recorded_result
    if SELECTED:
        before(runner_module.TextTestRunner, "run", lambda _, tests: INSIDE in os.environ or keep_selected(tests))


def keep_selected(tests: object) -> bool:
    """Leaves only the selected tests in a suite, and says whether this is a suite or a selected test."""
    if hasattr(tests, "_tests"):
        tests._tests = [inner for inner in tests._tests if keep_selected(inner)]
        return True
    return is_selected(file_of(tests)) or type(tests).__module__.startswith("unittest.")


def file_of(test: object) -> str:
    module = type(test).__module__
    return os.path.abspath(getattr(sys.modules.get(module), "__file__", None) or module)


class UnittestRecorder:
    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self.running: "TestCase | None" = None
        self.outcome: "str | None" = None

    def watch(self, result: object) -> None:
        for method, outcome in UNITTEST_OUTCOMES.items():
            before(result, method, lambda test, *_, outcome=outcome: self.note(test, outcome))
        before(result, "addSubTest", lambda test, _, error: self.note(test, "failed") if error else None)
        before(result, "startTest", self.start)
        before(result, "stopTest", self.stop)
        before(result, "stopTestRun", self.suite.end)

    def start(self, test: "TestCase") -> None:
        self.running = test
        self.outcome = None

    def note(self, test: "TestCase", outcome: str) -> None:
        if self.running is None:  # The set-up of a class or a module.
            self.record(test, outcome)
        elif self.outcome != "failed":
            self.outcome = outcome

    def stop(self, test: "TestCase") -> None:
        if self.running is not None:
            self.record(test, self.outcome or "skipped")
        self.running = None

    def record(self, test: "TestCase", outcome: str) -> None:
        module = type(test).__module__
        if module.startswith(("unittest.", "doctest")) or not test.id().startswith(module + "."):
            self.suite.record(outcome, "", test.id())
        else:
            self.suite.record(outcome, file_of(test), test.id()[len(module) + 1 :].replace(".", "::", 1))


def before(target: object, method: str, action: "Callable[..., object]") -> None:
    original: "Any" = getattr(target, method, None)

    def both(*args: object, **named: object) -> object:
        action(*args, *named.values())
        return original(*args, **named)

    if original:
        setattr(target, method, both)
