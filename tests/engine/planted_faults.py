"""Only `make test-checked` runs these: without its checks they would read outside the arrays."""

import pytest
from engine_helpers import resolver_with

NAMES = [{"name": "Ada Quillfeather"}, {"name": "Ada Quilfeather"}]


@pytest.mark.parametrize("offset", [1 << 40, -(1 << 20)])
def test_a_comparator_that_reads_outside_the_text_is_caught(offset):
    with resolver_with(NAMES) as resolver:
        resolver.engine.held.corpus.records["text"][1] = offset
        with pytest.raises(IndexError):
            resolver.explain("default/0", "default/1")
