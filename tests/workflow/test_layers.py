"""Imports run one way, which is also what makes each rule's code digest whole."""

import ast
from importlib.util import resolve_name

import pytest

import judgetrial
from judgetrial.workflow.digests import LAYERS, PACKAGE

ORDER = [name.removesuffix(".py") for name in LAYERS]


def imported_names(source, package):
    """The full dotted name of everything that a module of this package imports."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def forbidden_imports(source, package, layer):
    for name in imported_names(source, package):
        top, _, rest = name.partition(".")
        used = rest.partition(".")[0]
        if top == "snakemake":
            yield name
        elif top == "judgetrial" and used != "__version__":
            # The package's own public names come from the API.
            used = "api" if not used or used in judgetrial.__all__ else used
            if ORDER.index(used) > ORDER.index(layer):
                yield name


def test_a_subpackage_imports_only_earlier_ones_and_never_snakemake():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        relative = path.relative_to(PACKAGE)
        layer = "api" if relative.parts[0] == "__init__.py" else relative.parts[0].removesuffix(".py")
        package = ".".join(["judgetrial", *relative.parent.parts])
        names = forbidden_imports(path.read_text(encoding="utf-8"), package, layer)
        wrong += [(relative.as_posix(), name) for name in names]
    assert wrong == []


@pytest.mark.parametrize(
    "source",
    [
        "from judgetrial import report",
        "from judgetrial import run",
        "from ..report.build import write_report",
        "from .. import report",
        "def later():\n    import json, judgetrial.report.build",
        "from snakemake.io import expand",
    ],
)
def test_the_check_sees_every_spelling_of_an_import(source):
    assert list(forbidden_imports(source, "judgetrial.study", "study"))
