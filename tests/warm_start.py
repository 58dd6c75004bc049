"""What a command spends its first seconds on, done once in a process that has run no test.

`support.command` forks that process, and each fork gets a copy of its fork server.
"""

import importlib

from bayeslabs.sandbox.launcher import launcher

launcher(["scipy"])
for module in "nbgrader.apps", "bayeslabs.build.command", "tests.answer_sets":
    importlib.import_module(module)
