#!/usr/bin/env python3
"""Score each of LSD's base learners alone, and their stack, on sources whose labels are known.

    scripts/schema_learners.py MAPPING.csv FILE... [--splits 5]

Half of the sources teach and the others are labelled, and then the halves swap. The first split
takes every other source by name; the further ones are random.
"""

import argparse
import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np

from stream_er.ingest.files import ReadOptions, input_files
from stream_er.ingest.sampling import sample_fields
from stream_er.schema.lsd.learner import Examples, FieldSample, Learner, samples_of
from stream_er.schema.lsd.matcher import SchemaMatcher, default_learners
from stream_er.schema.mapping_file import Mapping, read_mapping

Method = Callable[[Sequence[FieldSample], Mapping], list[str]]


def alone(learner: Learner, fields: Sequence[FieldSample], known: Mapping) -> list[str]:
    taught = [field for field in fields if field[:2] in known]
    labels, targets = np.unique([known[f.source, f.field] for f in taught], return_inverse=True)
    learner.fit(Examples(taught, targets, labels.tolist()))
    return labels[learner.predict(fields).argmax(axis=1)].tolist()


def stacked(fields: Sequence[FieldSample], known: Mapping) -> list[str]:
    matcher = SchemaMatcher()
    matcher.fit(fields, known)
    return [proposal.label for proposal in matcher.propose(fields)]


def accuracy(method: Method, fields: list[FieldSample], truth: Mapping, order: list[str]) -> float:
    right = 0
    for teachers in (order[::2], order[1::2]):
        known = {key: label for key, label in truth.items() if key[0] in teachers}
        for field, label in zip(fields, method(fields, known), strict=True):
            right += field.source not in teachers and label == truth.get(field[:2])
    return right / len(truth)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("mapping", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--splits", type=int, default=5)
    options = parser.parse_args()
    truth = read_mapping(options.mapping)
    files = input_files(options.files, ReadOptions())
    fields = [field for file in files for field in samples_of(file.source, sample_fields(file)[0])]
    sources = sorted({source for source, _ in truth})
    shuffled = [random.Random(seed).sample(sources, len(sources)) for seed in range(options.splits)]
    methods: dict[str, Method] = {one.name: partial(alone, one) for one in default_learners()}
    print(f"{'':14}{'every other':>12}{'random':>8}")
    for name, method in (methods | {"stack": stacked}).items():
        first, *others = (accuracy(method, fields, truth, order) for order in [sources, *shuffled])
        print(f"{name:14}{first:12.3f}{mean(others or [np.nan]):8.3f}", flush=True)


if __name__ == "__main__":
    main()
