"""The name matcher: fields with like names, along their whole path, have like labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from stream_er.schema.lsd.learner import Examples, FieldSample
from stream_er.schema.lsd.tfidf import Bag, NearestField
from stream_er.schema.lsd.words import name_words

LONGEST_WORD = 30
PARENT_WEIGHT = 0.3  # `agent.phone` is more a phone than an agent
SHORTEST_PART = 3
TRIGRAM_WEIGHT = 0.5  # for run-together, shortened and misspelt names


class NameMatcher(NearestField):
    name = "name"

    def __init__(self, synonyms: Iterable[Sequence[str]] = ()) -> None:
        groups = [*_built_in_synonyms(), *synonyms]
        self._meaning = {word.lower(): group[0].lower() for group in groups for word in group}

    def fit(self, examples: Examples) -> None:
        # A label's own name is one more example of it. The spaces keep all of its path in full.
        named = [FieldSample("", label.replace(".", " "), ()) for label in examples.labels]
        targets = np.concatenate([examples.targets, np.arange(len(named))])
        super().fit(Examples([*examples.fields, *named], targets, examples.labels))

    def describe(self, field: FieldSample) -> Bag:
        parents, _, leaf = field.field.rpartition(".")
        words = [part for word in name_words(leaf) for part in self._split(word)]
        bag: dict[str, float] = defaultdict(float)
        letters = f"^{''.join(words)}$"
        terms = [(letters[i : i + 3], TRIGRAM_WEIGHT) for i in range(len(letters) - 2)]
        terms += [(f"={self._mean(word)}", 1.0) for word in words]
        terms += [(f"={self._mean(word)}", PARENT_WEIGHT) for word in name_words(parents)]
        for term, weight in terms:
            bag[term] += weight
        return bag

    def _split(self, word: str) -> list[str]:
        """`phonenumber` is two words, if one of them is known."""
        if len(word) <= LONGEST_WORD and not {word, word.removesuffix("s")} & self._meaning.keys():
            for size in range(len(word) - SHORTEST_PART, SHORTEST_PART, -1):
                if word[:size] in self._meaning:
                    return [word[:size], *self._split(word[size:])]
                if word[-size:] in self._meaning:
                    return [*self._split(word[:-size]), word[-size:]]
        return [word]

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
