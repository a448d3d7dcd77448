import pytest
from document_helpers import Newsroom


@pytest.fixture
def room():
    with Newsroom() as opened:
        yield opened


@pytest.fixture(scope="module")
def shared_room():
    with Newsroom() as opened:
        yield opened
