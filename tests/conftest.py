"""Fixtures that every part of the suite shares."""

import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def data():
    """The folder of real test data. Its terms keep it out of the repository."""
    folder = Path(os.environ.get("STRIDEGATE_DATA", CHECKOUT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("real test data is absent; point STRIDEGATE_DATA at it")
    return folder
