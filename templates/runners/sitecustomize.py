"""Python runs this as it starts. It waits for unittest to be imported, and then gives way to any other sitecustomize."""

import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))


class UnittestFinder:
    def find_spec(self, name: str, path: "Any" = None, target: object = None) -> "Any":
        spec: "Any" = name == "unittest.runner" and importlib.machinery.PathFinder.find_spec(name, path)
        if not spec:
            return None
        execute = spec.loader.exec_module

        def execute_and_watch(module: object) -> None:
            execute(module)
            if HERE in sys.path:
                importlib.import_module("hank_results").watch_unittest(module)

        spec.loader.exec_module = execute_and_watch
        return spec


def run_the_next_sitecustomize() -> None:
    later = sys.path[sys.path.index(HERE) + 1 :]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


sys.meta_path.insert(0, UnittestFinder())
run_the_next_sitecustomize()
