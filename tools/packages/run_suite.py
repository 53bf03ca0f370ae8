"""Runs one package's tests from its source folder, and logs them as conformance/run_module.py does.

Usage: INTERPRETER run_suite.py NAME LOG, with the package and pytest installed.
"""

import importlib
import os
import re
import runpy
import sys
import sysconfig
import tomllib
from pathlib import Path
from types import ModuleType
from typing import Any

TOOLS = Path(__file__).parent.parent
sys.path[0] = str(TOOLS / "conformance")
logger: Any = importlib.import_module("run_module")
sys.path[0] = os.getcwd()
SITE = sysconfig.get_path("purelib")


def case_name(nodeid: str) -> str:
    """The same for every interpreter, even if it holds the path of an installed file or the version of SQLite."""
    return re.sub(r"(?<=pysqlite)(_\d+)+", "", nodeid.replace(SITE, "site"))


class Plugin:
    """Tells the log what pytest does."""

    def __init__(self, started: set[str]) -> None:
        self.started = started
        self.has_passed = False

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if f"start\t{case_name(item.nodeid)!a}\t" not in self.started]

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            logger.log("obstacle", case_name(report.nodeid), report.longreprtext.rpartition("\n")[2])

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.has_passed = True
        logger.log("start", case_name(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not report.passed:
            self.has_passed = False
            crash = getattr(report.longrepr, "reprcrash", None)
            reason = crash.message if crash else report.longrepr[2] if report.skipped else report.longreprtext
            logger.log("miss", case_name(report.nodeid), reason.partition("\n")[0])

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if self.has_passed:
            logger.log("pass", case_name(nodeid))


def run_pytest(tests: list[str], started: set[str]) -> None:
    options = ["-q", "--tb=short", "--maxfail=0", "--continue-on-collection-errors", f"-ocache_dir={log_path}.cache"]
    # Otherwise pytest ends by clearing out what earlier runs left, which can take long enough to count as a hang.
    options.append(f"--basetemp={log_path}.tmp")
    importlib.import_module("pytest").main([*options, *tests], plugins=[Plugin(started)])


def run_django(tests: list[str], started: set[str]) -> None:
    runner = importlib.import_module("django.test.runner").DiscoverRunner
    runner.run_suite = lambda self, suite: logger.not_yet_started(suite, started).run(logger.Result())
    os.chdir("tests")
    sys.path[0] = os.getcwd()
    sys.argv[:] = [os.path.abspath("runtests.py"), "--parallel=1", *tests]
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    name, log_path = sys.argv[1:]
    del sys.argv[1:]
    logger.log_path = log_path
    package = tomllib.loads((TOOLS / "packages/packages.toml").read_text())[name]
    os.environ.update(package.get("environment", {}))
    for helper, extension in package.get("unused", {}).items():
        sys.modules[extension] = ModuleType(extension)
        importlib.import_module(helper)
        del sys.modules[extension]
    run = run_django if name == "django" else run_pytest
    run(package["tests"].split(), set(Path(log_path).read_text(encoding="utf-8").splitlines()))
    logger.log("end")
