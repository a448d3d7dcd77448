"""A proposed label for every field, learned from examples or found by alignment."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from stream_er.errors import InputError
from stream_er.schema.align import Column, align
from stream_er.schema.kinds import infer_kind
from stream_er.schema.lsd.learner import FieldSample
from stream_er.schema.lsd.matcher import Proposal, SchemaMatcher, default_learners
from stream_er.schema.lsd.recognizers import DictionaryRecognizer


def by_example(
    fields: Sequence[FieldSample],
    known: Mapping[tuple[str, str], str],
    synonyms: Iterable[Sequence[str]] = (),
    dictionaries: Mapping[str, Iterable[str]] | None = None,
    unique: Collection[str] = (),
) -> list[Proposal]:
    """Known fields keep their labels. One that is not among `fields` teaches by its name alone."""
    if not any(known.values()):
        raise InputError("the known mapping gives no field a label, so there is nothing to learn")
    learners = default_learners(synonyms)
    if dictionaries:
        learners.append(DictionaryRecognizer(dictionaries))
    present = {(field.source, field.field) for field in fields}
    absent = [FieldSample(*key, ()) for key in known if key not in present]
    matcher = SchemaMatcher(learners, unique, labels=list(dictionaries or ()))
    matcher.fit([*fields, *absent], known)
    return matcher.propose(fields)


def by_alignment(fields: Sequence[FieldSample]) -> list[Proposal]:
    columns = [
        Column(source, name, infer_kind(name, values), list(values))
        for source, name, values, *_ in fields
    ]
    labels = align(columns)
    return [Proposal(c.source, c.field, labels[c.source, c.field], None, [], {}) for c in columns]
