import pytest
from review_cases import PEOPLE

from stream_er import Resolver


@pytest.fixture
def resolver():
    with Resolver() as resolver:
        resolver.add(PEOPLE, "crm")
        yield resolver
