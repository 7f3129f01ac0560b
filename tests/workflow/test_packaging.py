"""The package states ranges, and envs/pins.txt locks one version within each."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support import CHECKOUT

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
LOCKED = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["test"]


def pinned_versions():
    lines = (line.partition("#")[0].strip() for line in (CHECKOUT / "envs/pins.txt").read_text().splitlines())
    pins = [Requirement(line) for line in lines if line]
    return {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}


def test_every_dependency_is_a_range_with_a_lower_bound():
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            assert {bound.operator for bound in requirement.specifier} in ({">="}, {">=", "<"}), requirement


@pytest.mark.parametrize(
    "requirement", [Requirement(text) for text in LOCKED], ids=lambda requirement: requirement.name
)
def test_the_lock_holds_a_version_within_the_range(requirement):
    assert pinned_versions()[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_conda_environment_holds_the_locked_version_of_each_dependency():
    """Snakemake copies the environment's file elsewhere before conda reads it, so it cannot refer to the lock."""
    conda = yaml.safe_load((CHECKOUT / "envs/judgetrial.yaml").read_bytes())
    names = [*(Requirement(text).name for text in PROJECT["dependencies"]), "pillow"]
    pins = pinned_versions()
    assert conda["dependencies"][-1]["pip"] == [f"{name}=={pins[canonicalize_name(name)]}" for name in names]
