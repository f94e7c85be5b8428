"""Gives scheelite.sdk the name that host drivers import, unless the vendor's SDK has it.

Python may come to this file before an installed `cerebras` package. So it first stands aside for
any such package, and then supplies only the names that nothing else does.
"""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


class _LastResort(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if fullname in ("cerebras.sdk", "cerebras.sdk.runtime"):
            return ModuleSpec(fullname, None, is_package=True)
        return ModuleSpec(fullname, self) if fullname == "cerebras.sdk.runtime.sdkruntimepybind" else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module("scheelite.sdk")


def _has_a_copy_of_this_file(folder: str) -> bool:
    return all(os.path.isfile(os.path.join(folder, name)) for name in ("cerebras.py", "scheelite/sdk.py"))


def _installed_package() -> ModuleType:
    """What `import cerebras` would give without this file, or else an empty package."""
    ours = list(filter(_has_a_copy_of_this_file, sys.path))
    others = [folder for folder in sys.path if folder not in ours]
    beside = [part for folder in ours if os.path.isdir(part := os.path.join(folder, __name__))]
    specs = (finder.find_spec(__name__, others if finder is PathFinder else None) for finder in sys.meta_path)
    spec = next(filter(None, specs), ModuleSpec(__name__, None, is_package=True))
    if spec.loader is None:  # a namespace package, which may have a part in each folder
        spec.submodule_search_locations = [*(spec.submodule_search_locations or ()), *beside]
    return importlib.util.module_from_spec(spec)


def _stand_aside() -> None:
    package = sys.modules[__name__] = _installed_package()
    assert package.__spec__ and package.__spec__.loader
    package.__spec__.loader.exec_module(package)
    sys.meta_path.append(_LastResort())


_stand_aside()
