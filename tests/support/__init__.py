"""What the tests share: a loopback provider and a scratch project."""

from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SHARED = CHECKOUT.parent / "shared"


def shared(path):
    """A file of the outside data that lies beside the checkout."""
    if not (SHARED / path).exists():
        pytest.skip(f"../shared/{path} is not beside this checkout")
    return SHARED / path
