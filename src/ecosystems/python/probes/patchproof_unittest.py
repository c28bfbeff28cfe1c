import importlib.util
import os
import sys
import traceback

import patchproof_probe as probe


def attach(main):
    runner = sys.modules["unittest.runner"].TextTestRunner
    parse_arguments, run = main.TestProgram.parseArgs, runner.run
    claimed = []

    def begin():
        events = probe.claim("unittest")
        if events:
            events.begin()
            claimed.append(events)

    def parse_and_begin(self, argv):
        # Loading the tests is part of reading the arguments, and the process may already exit there.
        begin()
        try:
            return parse_arguments(self, argv)
        except Exception:
            for events in claimed:
                events.load_failure(None, traceback.format_exc())
                events.end()
            raise

    def run_and_report(self, suite):
        begin()
        if not claimed:
            return run(self, suite)
        events = claimed.pop()
        make_result = self._makeResult
        self._makeResult = lambda: listen(make_result(), events, waiting)
        self.failfast = False
        only = probe.only()
        if only:
            narrow(suite, only, probe.names())
        # A suite lets go of each test that it has run.
        waiting = {test.id(): identify(test) for test in flatten(suite)} if events.sample_seconds else {}
        result = run(self, suite)
        is_cut = result.shouldStop and events.is_sample_over()
        for name, file in waiting.values() if is_cut else []:
            events.test(name, file, "listed")
        if only and result.testsRun == 0:
            # From Python 3.12, a run that neither ran nor skipped a test exits with 5.
            result.skipped.append((suite, "None of these tests was chosen."))
        events.end(complete=is_cut or not result.shouldStop)
        return result

    main.TestProgram.parseArgs, runner.run = parse_and_begin, run_and_report


def flatten(suite):
    return [one for test in suite for one in flatten(test)] if hasattr(suite, "__iter__") else [suite]


def identify(test):
    """A test's name and file."""
    module = type(test).__module__
    name = test.id()[len(module) + 1 :] if test.id().startswith(module + ".") else test.id()
    return name.replace(".", " > ", 1), file_of(module)


def narrow(suite, only, names):
    """Takes the tests of other files and names out of a suite. A test whose file is not known stays."""

    def is_wanted(test):
        if hasattr(test, "__iter__"):
            narrow(test, only, names)
            return True
        is_unloaded = type(test).__name__ == "_FailedTest"
        if names and not is_unloaded and identify(test)[0].partition("[")[0] not in names:
            return False
        file = file_of(test._testMethodName if is_unloaded else type(test).__module__)
        return file is None or os.path.realpath(file) in only

    if isinstance(getattr(suite, "_tests", None), list):
        suite._tests = [test for test in suite._tests if is_wanted(test)]


OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def listen(result, events, waiting):
    outcomes = {}

    def note(status, test, *details):
        error = details[-1] if details else None
        if status == "failed" and details and error is None:
            return  # a subtest that passed
        message = "".join(traceback.format_exception_only(*error[:2])) if isinstance(error, tuple) else ""
        test = getattr(test, "test_case", test)
        if type(test).__name__ == "_FailedTest":
            events.load_failure(file_of(test._testMethodName), message)
        elif type(test).__name__ == "_ErrorHolder":
            # A class or module whose set-up failed or was skipped: none of its tests start.
            if status == "failed":
                events.load_failure(file_of(test.description.partition("(")[2].rstrip(")")), message)
        elif outcomes.get(id(test), ("",))[0] != "failed":
            trace = error[2] if isinstance(error, tuple) else None
            outcomes[id(test)] = (status, message, probe.failing_line(trace, file_of(type(test).__module__)))

    def stop(test):
        if id(test) in outcomes:
            events.test(*identify(test), *outcomes.pop(id(test)))
        waiting.pop(test.id(), None)
        if waiting and events.is_sample_over():
            result.stop()

    def follow(method, listener):
        original = getattr(result, method)
        setattr(result, method, lambda *args: (listener(*args), original(*args))[1])

    for method, status in OUTCOMES.items():
        follow(method, lambda *args, status=status: note(status, *args))
    follow("stopTest", stop)
    return result


def file_of(name):
    """The file of a module, or of the module that holds a class, whether or not it could be imported."""
    for module in (name, name.rpartition(".")[0]):
        path = getattr(sys.modules.get(module), "__file__", None)
        try:
            path = path or importlib.util.find_spec(module).origin
        except Exception:
            continue
        return path and os.path.abspath(path)
    return None
