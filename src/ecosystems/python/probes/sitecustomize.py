"""Loaded into every Python process of a test command. It acts only if pytest or unittest comes to run tests."""

import importlib
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
PROBES = {"_pytest.config": "patchproof_pytest", "unittest.main": "patchproof_unittest", "tox.tox_env.api": "patchproof_tox"}


class Watcher:
    """Attaches a probe as soon as its runner has been imported."""

    def find_spec(self, name, path=None, target=None):
        probe = PROBES.pop(name, None)
        if probe is None:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_attach(module):
                execute(module)
                load(probe).attach(module)

            spec.loader.exec_module = execute_and_attach
        return spec


def load(name):
    sys.path.insert(0, HERE)
    try:
        return importlib.import_module(name)
    finally:
        sys.path.remove(HERE)


def run_shadowed_module():
    ours = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", ours)


sys.path[:] = [entry for entry in sys.path if entry != HERE]
if "PATCHPROOF_RUNNER" not in os.environ:
    sys.meta_path.insert(0, Watcher())
run_shadowed_module()
