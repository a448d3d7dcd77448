"""The name matcher: fields with like names, along their whole path, have like labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from stream_er.schema.lsd.learner import Examples, FieldSample
from stream_er.schema.lsd.tfidf import Bag, NearestField
from stream_er.schema.lsd.words import name_words

PARENT_WEIGHT = 0.3  # `agent.phone` is more a phone than an agent
TRIGRAM_WEIGHT = 0.5  # for run-together, shortened and misspelt names


class NameMatcher(NearestField):
    name = "name"

    def __init__(self, synonyms: Iterable[Sequence[str]] = ()) -> None:
        groups = [*_built_in_synonyms(), *synonyms]
        self._meaning = {word.lower(): group[0].lower() for group in groups for word in group}

    def fit(self, examples: Examples) -> None:
        # A label's own name is one more example of it.
        named = [FieldSample("", label, ()) for label in examples.labels]
        targets = np.concatenate([examples.targets, np.arange(len(named))])
        super().fit(Examples([*examples.fields, *named], targets, examples.labels))

    def describe(self, field: FieldSample) -> Bag:
        parents, _, leaf = field.field.rpartition(".")
        words = name_words(leaf)
        bag: dict[str, float] = defaultdict(float)
        letters = f"^{''.join(words)}$"
        terms = [(letters[i : i + 3], TRIGRAM_WEIGHT) for i in range(len(letters) - 2)]
        terms += [(f"={self._mean(word)}", 1.0) for word in words]
        terms += [(f"={self._mean(word)}", PARENT_WEIGHT) for word in name_words(parents)]
        for term, weight in terms:
            bag[term] += weight
        return bag

    def _mean(self, word: str) -> str:
        singular = word.removesuffix("s") or word
        return self._meaning.get(word) or self._meaning.get(singular, singular)


def parse_synonyms(text: str) -> list[list[str]]:
    """One group of words a line, parted by spaces or commas. `#` begins a comment."""
    groups = (line.partition("#")[0].replace(",", " ").split() for line in text.splitlines())
    return [group for group in groups if group]


@cache
def _built_in_synonyms() -> list[list[str]]:
    return parse_synonyms((files("stream_er.schema.lsd") / "synonyms.txt").read_text("utf-8"))
