import os

import patchproof_probe as probe


def attach(module):
    get_config = module.get_config

    def get_config_once(*args, **kwargs):
        module.get_config = get_config
        config = get_config(*args, **kwargs)
        events = probe.claim("pytest")
        if events:
            config.pluginmanager.register(plugin(events), "patchproof")
        return config

    module.get_config = get_config_once


def plugin(events):
    import pytest

    only, names = probe.only(), probe.names()

    class Plugin:
        root = ""
        results = {}
        lines = {}
        finished = set()
        listed = set()
        was_parallel = False

        def locate(self, nodeid):
            path, _, name = nodeid.partition("::")
            return (name or path), os.path.join(self.root, path)

        @pytest.hookimpl(hookwrapper=True)
        def pytest_load_initial_conftests(self, early_config):
            options = early_config.known_args_namespace
            if options.help or options.version or options.collectonly:
                yield
                return
            events.begin()
            if only:
                options.cov_fail_under = 0
            outcome = yield
            error = outcome.excinfo and outcome.excinfo[1]
            if isinstance(error, Exception):
                events.load_failure(str(getattr(error, "path", "")), str(error))
                events.end()

        @pytest.hookimpl(hookwrapper=True)
        def pytest_cmdline_main(self, config):
            # The workers of pytest-xdist do not load this plugin, and take longer to start than a few files to run.
            if (only or events.sample_seconds) and getattr(config.option, "numprocesses", None):
                config.option.numprocesses, config.option.dist = 0, "no"
                self.was_parallel = True
            yield

        def pytest_configure(self, config):
            self.root = str(getattr(config, "rootpath", None) or config.rootdir)
            if events.file is None:
                config.pluginmanager.unregister(self)
                return
            # One broken file or red test must not hide the results of the rest.
            config.option.continue_on_collection_errors = True
            config.option.maxfail = 0

        def pytest_collection_modifyitems(self, items):
            if only:
                items[:] = [item for item in items if os.path.realpath(self.locate(item.nodeid)[1]) in only]
            if names:
                items[:] = [one for one in items if self.locate(one.nodeid)[0].partition("[")[0].replace("::", " > ") in names]

        if only and int(pytest.__version__.split(".")[0]) >= 7:

            def pytest_ignore_collect(self, collection_path):
                # Importing the other modules can take longer than the chosen tests do.
                is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
                return (is_module and os.path.realpath(collection_path) not in only) or None

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_setup(self, item):
            # Without its workers a suite may end otherwise, so even a short one must not pass for a whole run.
            is_last = self.was_parallel and events.sample_seconds and item is item.session.items[-1]
            if events.is_sample_over() or (is_last and events.first_passed):
                item.config.known_args_namespace.cov_fail_under = 0
                if not item.get_closest_marker("skip"):
                    self.listed.add(item.nodeid)
                pytest.skip("Listed and not run.")

        def pytest_runtest_makereport(self, item, call):
            if call.excinfo and item.nodeid not in self.lines:
                self.lines[item.nodeid] = probe.failing_line(call.excinfo.tb, self.locate(item.nodeid)[1])

        def pytest_collectreport(self, report):
            if report.failed:
                events.load_failure(self.locate(report.nodeid)[1] if report.nodeid else None, str(report.longrepr))

        def pytest_runtest_logreport(self, report):
            status, message = self.results.get(report.nodeid, (None, ""))
            if report.failed and status != "failed":
                crash = getattr(report.longrepr, "reprcrash", None)
                status, message = "failed", crash.message if crash else str(report.longrepr)
            elif status is None and (report.skipped or hasattr(report, "wasxfail")) and not hasattr(report, "context"):
                status = "listed" if report.nodeid in self.listed else "skipped"
            elif status is None and report.passed and report.when == "call" and not hasattr(report, "context"):
                status = "passed"
            self.results[report.nodeid] = (status, message)
            # "???" is how pytest-xdist reports a worker that died.
            if report.when in ("teardown", "???") and status:
                del self.results[report.nodeid]
                self.finished.add(report.nodeid)
                name, file = self.locate(report.nodeid)
                head, bracket, parameters = name.partition("[")
                line = self.lines.pop(report.nodeid, None)
                events.test(head.replace("::", " > ") + bracket + parameters, file, status, message, line)

        def pytest_keyboard_interrupt(self):
            events.end(complete=False)

        def pytest_sessionfinish(self, session):
            if only and session.exitstatus == 5:
                session.exitstatus = 0
            items = {item.nodeid for item in getattr(session, "items", None) or []}
            events.end(complete=len(self.finished) >= (len(items) or session.testscollected))

    return Plugin()
