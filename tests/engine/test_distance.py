import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from stream_er.kinds.distance import FAR, edit_distance


@settings(max_examples=500)
@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_small_edit_distances_are_exact(a, b):
    text = np.frombuffer((a + b).encode(), np.uint8)
    assert edit_distance(text, 0, len(a), len(a), len(text)) == min(OSA.distance(a, b), FAR)
