"""Imports run one way, which is also what makes each rule's code digest whole."""

import re

from judgetrial.workflow.project import LAYERS, PACKAGE

ORDER = [name.removesuffix(".py") for name in (*LAYERS, "workflow", "cli")]


def test_a_subpackage_imports_only_earlier_ones_and_never_snakemake():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        own, text = path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path.read_text(encoding="utf-8")
        used = re.findall(r"^\s*(?:from|import) judgetrial\.(\w+)", text, re.MULTILINE)
        wrong += [(path.name, name) for name in used if ORDER.index(name) > ORDER.index(own)]
        wrong += [
            (path.name, name) for name in re.findall(r"^\s*(?:from|import) (snakemake)", text, re.MULTILINE)
        ]
    assert wrong == []
