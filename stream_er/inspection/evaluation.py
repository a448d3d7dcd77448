"""Pairwise and B-cubed scores of a clustering against the truth."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from stream_er.errors import InputError
from stream_er.ingest.small_tables import read_columns

Clustering = Mapping[tuple[str, str], Hashable]


class Score(NamedTuple):
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


class Evaluation(NamedTuple):
    pairwise: Score
    b_cubed: Score
    records: int
    missing: int  # of the truth's records are not in the result, and count as alone
    unlabelled: int  # of the result's records are not in the truth, and are left out


def evaluate(truth: Clustering, result: Clustering) -> Evaluation:
    missing = sum(key not in result for key in truth)
    if missing == len(truth):
        raise InputError("the truth and the result have no record, by source and id, in common")
    overlaps = Counter((entity, result.get(key, key)) for key, entity in truth.items())
    true_sizes = Counter(truth.values())
    found_sizes = Counter(result.get(key, key) for key in truth)
    right = _pairs(overlaps.values())
    found, true = _pairs(found_sizes.values()), _pairs(true_sizes.values())
    return Evaluation(
        Score(right / found if found else 1.0, right / true if true else 1.0),
        Score(
            sum(n * n / found_sizes[entity] for (_, entity), n in overlaps.items()) / len(truth),
            sum(n * n / true_sizes[entity] for (entity, _), n in overlaps.items()) / len(truth),
        ),
        len(truth),
        missing,
        len(result) - (len(truth) - missing),
    )


def read_clustering(path: Path) -> Clustering:
    clustering: dict[tuple[str, str], str] = {}
    for where, (source, record_id, entity) in read_columns(path, ("source", "id", "entity")):
        if not (entity := entity.strip()):
            raise InputError(f"{where}: the entity is empty")
        if clustering.setdefault((source, record_id), entity) != entity:
            raise InputError(f"{where}: {source}/{record_id} is in two entities")
    return clustering


def _pairs(sizes: Iterable[int]) -> int:
    return sum(n * (n - 1) // 2 for n in sizes)
