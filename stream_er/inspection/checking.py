"""A result against whatever labels there are: its score, its errors, and other thresholds."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stream_er.errors import InputError
from stream_er.ingest.files import InputFile, ReadOptions
from stream_er.ingest.judgements import read_judgements
from stream_er.ingest.names import find_field
from stream_er.ingest.small_tables import read_columns
from stream_er.inspection.evaluation import Clustering, Score, evaluate, read_clustering
from stream_er.records import Fields, Judgement, Key

STRICTER = (0.5, 0.7, 0.9, 0.99)
LOOSER = (0.05, 0.2)
_OURS = ("source", "id", "entity", "confidence")

Name = tuple[str, str]
Labels = Clustering | list[Judgement]


class PairCounts(NamedTuple):
    joined_rightly: int
    joined_wrongly: int
    missed: int
    apart_rightly: int

    @property
    def score(self) -> Score:
        right, joined, same = self[0], self[0] + self.joined_wrongly, self[0] + self.missed
        return Score(right / joined if joined else 1.0, right / same if same else 1.0)


def read_labels(path: Path) -> Labels:
    """Labelled pairs if the file has their columns, and else a truth."""
    columns = _columns(path)
    if not (find_field("a", columns) and find_field("b", columns)):
        return read_clustering(path)
    answers = {frozenset(pair.records): pair for pair in read_judgements(path)}  # the last counts
    if not (pairs := [pair for pair in answers.values() if pair.same is not None]):
        raise InputError(f"{path} has no pair with true or false in its column 'same'")
    return pairs


def count_pairs(pairs: Sequence[Judgement], result: Clustering) -> PairCounts:
    """A record that the result lacks counts as alone."""
    seen = Counter((_together(result, a, b), same) for a, b, same in pairs)
    return PairCounts(seen[True, True], seen[True, False], seen[False, True], seen[False, False])


def pairwise(labels: Labels, result: Clustering) -> Score:
    if isinstance(labels, list):
        return count_pairs(labels, result).score
    return evaluate(labels, result).pairwise


def errors(labels: Labels, result: Clustering) -> list[Judgement]:
    """Pairs that the result has wrong, each with its right answer.

    From a truth, one pair stands for each two groups of records that are wrongly joined or apart.
    """
    if isinstance(labels, list):
        return [pair for pair in labels if _together(result, pair.a, pair.b) != pair.same]
    parts: dict[tuple[Hashable, Hashable], list[Name]] = defaultdict(list)
    for key, entity in labels.items():
        parts[entity, result.get(key, key)].append(key)
    found = []
    for side, same in ((1, False), (0, True)):
        largest: dict[Hashable, Name] = {}
        for entities, keys in sorted(parts.items(), key=lambda part: -len(part[1])):
            if (first := largest.setdefault(entities[side], keys[0])) != keys[0]:
                found.append(Judgement(Key(*first), Key(*keys[0]), same))
    return found


def at_thresholds(
    result: Clustering,
    confidences: Mapping[Name, float],
    near_misses: Mapping[Name, tuple[Name, float]] | None,
) -> Iterator[tuple[float, Clustering]]:
    """Under a higher threshold the less sure records leave, and under a lower one lone ones join.

    `near_misses` has the best partner of each lone record, with the probability.
    """
    for least in LOOSER if near_misses is not None else ():
        joined, taken = dict(result), set()
        for key, (partner, probability) in (near_misses or {}).items():
            if probability >= least and key in result and partner in result and key not in taken:
                joined[key] = joined[partner]
                taken.add(partner)
        yield least, joined
    for least in STRICTER if confidences else ():
        sure = {key for key in result if confidences.get(key, 1.0) >= least}
        yield least, {key: entity if key in sure else key for key, entity in result.items()}


def read_confidences(path: Path) -> dict[Name, float]:
    """Empty for the result of a program that gives none."""
    if not find_field("confidence", _columns(path)):
        return {}
    confidences = {}
    for where, (source, record_id, text) in read_columns(path, ("source", "id", "confidence")):
        confidence = math.nan
        with suppress(ValueError):
            confidence = float(text.replace(",", ".") or 1)
        if not 0 <= confidence <= 1:
            raise InputError(f"{where}: the confidence {text!r} is not a number from 0 to 1")
        confidences[source, record_id] = confidence
    return confidences


def read_fields(path: Path, wanted: set[Key]) -> dict[Key, Fields]:
    """The fields that `resolve --with-fields` put beside these records."""
    names = [name for name in _columns(path) if not find_field(name, _OURS)]
    rows = read_columns(path, ["source", "id", *names], may_be_absent=names) if names else ()
    shown = [name.removeprefix("fields.") for name in names]
    return {
        Key(*row[:2]): {name: value for name, value in zip(shown, row[2:], strict=True) if value}
        for _, row in rows
        if row[:2] in wanted
    }


def _columns(path: Path) -> list[str]:
    first = next(InputFile(path, options=ReadOptions()).chunks(), None)
    return [*first.columns] if first else []


def _together(result: Clustering, a: Key, b: Key) -> bool:
    return result.get(a, a) == result.get(b, b)
