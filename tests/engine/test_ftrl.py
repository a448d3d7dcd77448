import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_er.config import FtrlSettings
from stream_er.model.ftrl import Examples, Ftrl


def published(rows, labels, alpha, beta, l1, l2):
    """Algorithm 1 of McMahan et al. (2013), line by line."""
    z, n = [0.0] * rows.shape[1], [0.0] * rows.shape[1]

    def weight(i):
        if abs(z[i]) <= l1:
            return 0.0
        return -(z[i] - np.sign(z[i]) * l1) / ((beta + math.sqrt(n[i])) / alpha + l2)

    for x, y in zip(rows, labels, strict=True):
        w = {i: weight(i) for i in np.flatnonzero(x)}
        p = 1 / (1 + math.exp(-sum(w[i] * x[i] for i in w)))
        for i in w:
            g = (p - y) * x[i]
            z[i] += g - (math.sqrt(n[i] + g * g) - math.sqrt(n[i])) / alpha * w[i]
            n[i] += g * g
    return [weight(i) for i in range(len(z))]


def lesson(seed):
    chance = np.random.default_rng(seed)
    rows = chance.normal(size=(150, 6)) * (chance.random((150, 6)) < 0.5)
    labels = rows @ chance.normal(size=6) > 0
    return rows, labels, Examples.of(rows, np.zeros(150), labels, np.ones(150))


@settings(max_examples=25)
@given(
    st.integers(0, 1000), st.floats(0.01, 1), st.floats(0.1, 2), st.floats(0, 3), st.floats(0, 3)
)
def test_it_is_the_published_algorithm(seed, alpha, beta, l1, l2):
    rows, labels, examples = lesson(seed)
    ftrl = Ftrl(6, FtrlSettings(alpha=alpha, beta=beta, l1=l1, l2=l2))
    ftrl.learn(examples)
    assert np.allclose(ftrl.weights, published(rows, labels, alpha, beta, l1, l2))
