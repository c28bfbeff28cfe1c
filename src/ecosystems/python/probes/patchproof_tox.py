"""tox starts its commands with few of its own variables, so those that lead to the probes are passed on."""

import os

HERE = os.path.dirname(os.path.abspath(__file__))


def attach(module):
    own = getattr(module.ToxEnv, "environment_variables", None)
    if not isinstance(own, property):
        return

    def with_probes(self):
        variables = own.fget(self)
        paths = [path for path in variables.get("PYTHONPATH", "").split(os.pathsep) if path]
        if HERE not in paths:
            variables["PYTHONPATH"] = os.pathsep.join([HERE, *paths])
        for name, value in os.environ.items():
            if name == "PYTEST_ADDOPTS" or name.startswith("PATCHPROOF_"):
                variables.setdefault(name, value)
        return variables

    module.ToxEnv.environment_variables = property(with_probes)
