"""What the evidence between mentions is worth. The features are in `compare_mentions`."""

from stream_er.sampler.score import IDENTITY, WORDS

# The channel, and the weights of SHARED, NEAR, DIFFERENT and CLASH in nats.
MENTION_PRIORS = {
    "mention name": (IDENTITY, (1.0, -1.0, -0.5, -8.0)),
    "mention alias": (IDENTITY, (0.0, 0.0, 0.0, 0.0)),  # it is scored as the name
    "mention document": (WORDS, (8.0, 0.0, -2.0, 0.0)),
    "other mentions": (WORDS, (0.0, 12.0, 0.0, 0.0)),
    "mention context": (WORDS, (1.5, 100.0, -1.5, 0.0)),
}
