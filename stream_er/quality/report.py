"""The estimates and the warnings as one answer, for a shard or for several."""

from collections.abc import Sequence
from statistics import fmean
from typing import TypedDict

from stream_er.engine.parts import Engine
from stream_er.quality.estimate import estimate
from stream_er.quality.sampling import draw
from stream_er.quality.symptoms import Symptom, symptoms


class Quality(TypedDict):
    """Estimated pairwise scores, each with its likely range."""

    precision: float
    recall: float
    precision_range: list[float]
    recall_range: list[float]
    joined_pairs: int
    missed_pairs: float
    warnings: list[Symptom]


def quality(engine: Engine) -> Quality:
    sample = draw(engine)
    warnings, contradicted = symptoms(engine, sample)
    precision, recall, missed = estimate(engine, sample, contradicted)
    return Quality(
        precision=round(precision.likeliest, 4),
        recall=round(recall.likeliest, 4),
        precision_range=[round(precision.low, 4), round(precision.high, 4)],
        recall_range=[round(recall.low, 4), round(recall.high, 4)],
        joined_pairs=sample.joined_pairs,
        missed_pairs=round(missed, 1),
        warnings=warnings,
    )


def of_all(shards: Sequence[Quality]) -> Quality:
    """Precision is a mean over the joined pairs, and recall over the true ones."""
    if len(shards) == 1:
        return shards[0]
    joined = [shard["joined_pairs"] for shard in shards]
    true = [one["joined_pairs"] * one["precision"] + one["missed_pairs"] for one in shards]

    def mean(values: list[float], weights: Sequence[float]) -> float:
        return round(fmean(values, weights if any(weights) else None), 4)

    # One shard may lack a field or a source that another has.
    everywhere = set.intersection(*({w["message"] for w in one["warnings"]} for one in shards))
    warnings = {
        warning["message"]: warning
        for shard in shards
        for warning in shard["warnings"]
        if warning["code"] != "unused-setting" or warning["message"] in everywhere
    }
    return Quality(
        precision=mean([shard["precision"] for shard in shards], joined),
        recall=mean([shard["recall"] for shard in shards], true),
        precision_range=[mean([s["precision_range"][k] for s in shards], joined) for k in (0, 1)],
        recall_range=[mean([s["recall_range"][k] for s in shards], true) for k in (0, 1)],
        joined_pairs=sum(joined),
        missed_pairs=sum(shard["missed_pairs"] for shard in shards),
        warnings=[*warnings.values()],
    )
