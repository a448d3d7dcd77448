import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_er.kinds.layout import TOKEN
from stream_er.runtime.growing import appended


@settings(max_examples=10, deadline=None)
@given(st.lists(st.integers(0, 3_000_000), max_size=4))
def test_an_array_keeps_its_values_as_it_grows_past_several_pieces(lengths):
    array, used = np.zeros(0, TOKEN), 0
    for length in lengths:
        more = np.zeros(length, TOKEN)
        more["hash"] = np.arange(used, used + length)
        array, used = appended(array, used, more), used + length
    assert np.array_equal(array["hash"][:used], np.arange(used))
    assert not array["hash"][used:].any()
