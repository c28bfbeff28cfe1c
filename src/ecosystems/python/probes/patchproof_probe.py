"""What the probes of pytest and unittest share."""

import atexit
import faulthandler
import os
import re
import sys
import time
from json import dumps

HERE = os.path.dirname(os.path.abspath(__file__))
EXIT_SECONDS = 20


def _now():
    """A clock that the tests' time-freezing libraries leave alone."""
    return os.times().elapsed


def claim(runner):
    """The event log, for the outermost runner only: whatever its tests start is theirs."""
    if "PATCHPROOF_RUNNER" in os.environ:
        return None
    os.environ["PATCHPROOF_RUNNER"] = runner
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    _restore("PYTHONPATH", os.pathsep.join(path for path in paths if path != HERE))
    _restore("PATCHPROOF_PYTHON_PROBES", "")
    _restore("PYTEST_ADDOPTS", re.sub(r"'?--junitxml=.*?/results/pytest\.xml'? ?", "", os.environ.get("PYTEST_ADDOPTS", "")))
    return Events()


def _restore(variable, value):
    if value:
        os.environ[variable] = value
    else:
        os.environ.pop(variable, None)


def _lines(name):
    try:
        with open(os.path.join(HERE, name), encoding="utf-8") as file:
            return file.read().splitlines()
    except FileNotFoundError:
        return []


def only():
    """The files to keep to, if any."""
    return {os.path.realpath(path) for path in _lines("only")}


def names():
    """The tests in those files to keep to, if any, without their parameters. These may differ from run to run."""
    return {name.partition("[")[0] for name in _lines("names")}


def failing_line(trace, file):
    """The line of a traceback's outermost frame in a test's file."""
    while trace and file:
        if os.path.realpath(trace.tb_frame.f_code.co_filename) == os.path.realpath(file):
            return trace.tb_lineno
        trace = trace.tb_next
    return None


def limit_exit():
    """Bounds Python's wait at exit for threads and processes, which a test that fails often leaves running."""
    import threading

    register = getattr(threading, "_register_atexit", atexit.register)
    register(faulthandler.dump_traceback_later, EXIT_SECONDS, file=sys.__stderr__, exit=True)


class Events:
    def __init__(self):
        self.file = None
        self.is_red = False
        self.sample_seconds = float("".join(_lines("sample")) or 0)
        self.first_passed = None

    def is_sample_over(self):
        """Whether the tests that have yet to start are only to be listed."""
        return bool(self.sample_seconds and self.first_passed) and _now() - self.first_passed > self.sample_seconds

    def begin(self):
        if self.file is None:
            name = "%d-%d.events" % (time.time() * 1000, os.getpid())
            self.file = open(os.path.join(HERE, "results", name), "ab", buffering=0)
            self._write(event="begin")

    def test(self, name, file, status, message="", line=None):
        self.is_red = self.is_red or status == "failed"
        if status == "passed":
            self.first_passed = self.first_passed or _now()
        self._write(event="test", name=name, file=file, status=status, message=message[:4000], line=line)

    def load_failure(self, file, message):
        self._write(event="load", file=file, message=message[-2000:])

    def end(self, complete=True):
        if complete:
            self._write(event="end")
        self.file.close()
        # A green run that hangs would hang in CI too, and is left to time out.
        if self.is_red:
            limit_exit()

    def _write(self, **event):
        if not self.file.closed:
            self.file.write((dumps(event) + "\n").encode())
