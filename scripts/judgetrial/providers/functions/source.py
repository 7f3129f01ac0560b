"""A function that a study file names. Its code is found and hashed without being run, and imported on demand."""

import ast
import importlib
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from judgetrial.common.errors import UserError, suggest
from judgetrial.common.hashing import digest, file_sha256
from judgetrial.common.layout import Layout
from judgetrial.providers.functions.failures import Redactor

_IMPORTING = threading.RLock()
# The modules that this process has imported for judges, by file and version.
_MODULES: dict[tuple[Path, str | None], ModuleType] = {}
# The names of their own modules, which are imported afresh for another version or another study.
_OWN_NAMES: set[str] = set()


class FunctionSource:
    """The code behind `FILE.py:NAME` or `MODULE:NAME`, with the other files that its answers depend on."""

    def __init__(self, function: str, files: Sequence[str], layout: Layout) -> None:
        self.place, _, self.attribute = function.rpartition(":")
        self.is_file = self.place.endswith(".py")
        self.files = [layout.local(file) for file in files]
        self.layout = layout

    @cached_property
    def path(self) -> Path | None:
        """The file that defines the function, or None if there is none."""
        path = self.layout.local(self.place) if self.is_file else _module_file(self.place)
        return path.absolute() if path and path.is_file() else None

    @cached_property
    def modules(self) -> dict[str, str]:
        """The code of the function's module and of the modules beside it that it imports, by dotted name."""
        if self.path is None:
            return {}
        if self.is_file:
            return _own_modules(self.path.stem, self.path, self.path.parent)
        depth = self.place.count(".") + int(self.path.stem == "__init__")
        return _own_modules(self.place, self.path, self.path.parents[depth], self.place.partition(".")[0])

    @cached_property
    def version(self) -> str | None:
        """A hash of the code and the other files. Comments, docstrings and layout do not count."""
        if self.path is None or not all(file.is_file() for file in self.files):
            return None
        file_hashes = [file_sha256(file) for file in self.files]
        return digest([self.attribute, sorted(self.modules.values()), file_hashes])[:12]

    def shown(self, judge: str) -> str:
        """Name the code for a message. Raises a UserError if it, or one of the other files, is missing."""
        heading = f"{self.layout.shown(self.layout.study_file)}, judges.{judge}"
        shown = (
            self.layout.shown(self.layout.local(self.place)) if self.is_file else f"the module {self.place}"
        )
        if self.path is None:
            remedy = "Check the path" if self.is_file else "Install it, or name a file, as in judges.py:grade"
            raise UserError(f"{heading}.function: {shown} is missing. {remedy}.")
        for file in self.files:
            if not file.is_file():
                raise UserError(f"{heading}.files: {self.layout.shown(file)} is not a file. Check the path.")
        return shown

    def load(self, judge: str) -> Callable[..., Any]:
        """Import the function, which runs the user's code. Any failure is a UserError."""
        shown = self.shown(judge)
        try:
            module = self._module()
        except (Exception, SystemExit) as error:
            trace = Redactor(self.layout.root).traceback(error)
            raise UserError(f"The judge {judge} failed to import {shown}. Mend it:\n{trace}") from None
        try:
            function: Callable[..., Any] = attrgetter(self.attribute)(module)
        except AttributeError:
            hint = suggest(self.attribute, [name for name, value in vars(module).items() if callable(value)])
            raise UserError(f"judges.{judge}.function: {shown} has no {self.attribute}. {hint}") from None
        if not callable(function):
            raise UserError(f"judges.{judge}.function: {self.attribute} in {shown} is not a function.")
        return function

    def _module(self) -> ModuleType:
        """Import this version of the module, once in a process. A notebook may outlive several versions."""
        assert self.path
        with _IMPORTING:
            if (self.path, self.version) not in _MODULES:
                for name in _OWN_NAMES & self.modules.keys():
                    sys.modules.pop(name, None)
                _OWN_NAMES.update(self.modules.keys() - sys.modules.keys())
                importlib.invalidate_caches()
                module = _run_file(self.path) if self.is_file else importlib.import_module(self.place)
                _MODULES[self.path, self.version] = module
            return _MODULES[self.path, self.version]


def _run_file(path: Path) -> ModuleType:
    """Run a file as a module that, like a script, can import the modules beside it."""
    sys.path.insert(0, str(path.parent))
    # Its own name lets pickle find its classes, but must not displace another module.
    name = f"judge_{digest(str(path))[:12]}" if path.stem in sys.modules else path.stem
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    # From the source: cached bytecode can miss an edit that was made within a second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _module_file(dotted: str) -> Path | None:
    """Find an importable module's file. `importlib.util.find_spec` would run the packages above it."""
    parts, folders, spec = dotted.split("."), None, None
    for count in range(1, len(parts) + 1):
        # Below the top, the last name alone: a namespace package's full name would look up its parent.
        specs = (finder.find_spec(parts[count - 1], folders) for finder in sys.meta_path)
        if (spec := next(filter(None, specs), None)) is None:
            return None
        folders = list(spec.submodule_search_locations or ())
    return Path(spec.origin) if spec and spec.origin else None


def _own_modules(name: str, path: Path, folder: Path, package: str | None = None) -> dict[str, str]:
    """The code of a module and of all under `folder` that it imports. With `package`, only that package counts."""
    modules: dict[str, str] = {}
    waiting = [(name, path)]
    while waiting:
        name, path = waiting.pop()
        if name in modules:
            continue
        try:
            tree = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError):
            # A compiled module, or a mistake that importing will report.
            modules[name] = file_sha256(path)
            continue
        modules[name] = _without_docstrings(tree)
        for parts in _imports(tree, path.parent.relative_to(folder).parts):
            if package in (None, parts[0]):
                stem = folder.joinpath(*parts)
                files = (stem.with_suffix(".py"), stem / "__init__.py")
                waiting += [(".".join(parts), file) for file in files if file.is_file()]
    return modules


def _imports(tree: ast.Module, package: tuple[str, ...]) -> list[list[str]]:
    """The parts of every dotted name that a module of this package may import, with the packages above each."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = list(package[: len(package) + 1 - node.level]) if node.level else []
            start += node.module.split(".") if node.module else []
            names += [[*start, alias.name] for alias in node.names]
    return [parts[:count] for parts in names for count in range(1, len(parts) + 1)]


def _without_docstrings(tree: ast.Module) -> str:
    """A module's code in a standard layout, without comments or docstrings."""
    for node in ast.walk(tree):
        has_body = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        if has_body and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return ast.unparse(tree)
