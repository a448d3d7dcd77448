"""The closing summary of `resolve`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream_er.documents.feed import DocumentFeed
    from stream_er.ingest.feed import Feed
    from stream_er.quality.report import Quality
    from stream_er.resolver import Resolver

MOST_FIELDS_SHOWN = 30
_LONGEST_VALUE = 60


def describe_run(
    resolver: "Resolver", feed: "Feed | DocumentFeed", counts: Counter[str], seconds: float
) -> Iterator[str]:
    state = resolver.summary()
    yield (
        f"{_count(state['records'], 'record', 'records')} in "
        f"{_count(state['entities'], 'entity', 'entities')}"
        f" (the largest has {state['largest']:,}), {seconds:.1f} s"
    )
    yield from _tally("records", counts, ("added", "replaced", "unchanged", "removed", "missing"))
    yield from _tally("entities", counts, ("created", "updated", "merged", "split", "deleted"))
    if counts["judged"]:
        yield f"  {'feedback':9} {_count(counts['judged'], 'judgement', 'judgements')} taken"
    yield from describe_inferences(state, MOST_FIELDS_SHOWN)
    yield from describe_quality(resolver.quality(), without="unused-setting")
    for file in feed.files:
        empty = not feed.accepted[file.source] and not feed.rejected[file.source]
        for note in file.notes + ["it has no records"] * empty:
            yield f"Note: {file}: {note}."
    if counts["escaped"]:
        yield describe_escapes(counts["escaped"])


def describe_quality(found: "Quality", without: str = "") -> Iterator[str]:
    """`without` is the code of warnings that the caller shows in its own way."""
    yield "Estimated pairwise quality"
    for name, value, (low, high) in (
        ("precision", found["precision"], found["precision_range"]),
        ("recall", found["recall"], found["recall_range"]),
    ):
        yield f"  {name:9} {value:.3f}, likely {low:.2f} to {high:.2f}"
    for warning in (warning for warning in found["warnings"] if warning["code"] != without):
        yield f"Warning: {warning['message']}"
        for example in warning["examples"]:
            values = " / ".join(value[:_LONGEST_VALUE] for value in example["values"])
            yield f"  {' and '.join(example['records'])}{': ' * bool(values)}{values}"
        yield f"  {warning['fix']}"


def describe_escapes(count: int) -> str:
    return (
        f"Note: escaped {_count(count, 'cell', 'cells')} with an apostrophe, so that no "
        "spreadsheet runs a formula. JSON Lines and Parquet keep every value unchanged."
    )


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def _tally(title: str, counts: Counter[str], names: Sequence[str]) -> Iterator[str]:
    if parts := [f"{counts[name]:,} {name}" for name in names if counts[name]]:
        yield f"  {title:9} {', '.join(parts)}"


def describe_inferences(state: dict[str, Any], most_fields: int | None = None) -> Iterator[str]:
    """What `Resolver.summary()` says that each field and each source was taken for."""
    yield from _fields(state["fields"], most_fields)
    for source, times in state["rarer_inside"].items():
        yield f"Matches inside {source} are {times:,} times rarer than between sources."


def _fields(fields: list[dict[str, Any]], most: int | None) -> Iterator[str]:
    """A line for each label: its kind, its role and, with several sources, which fields have it."""
    by_label = defaultdict(list)
    for field in fields:
        by_label[field["label"]].append(field)
    sources = {field["source"] for field in fields}
    shown = list(by_label.items())[:most]
    kinds, roles = (
        ["/".join(dict.fromkeys(field[part] or "" for field in group)) for _, group in shown]
        for part in ("kind", "role")
    )
    if shown:
        yield "Fields"
    label_width = min(30, max((len(label) for label, _ in shown), default=0))
    for (label, group), kind, role in zip(shown, kinds, roles, strict=True):
        holders = ", ".join(f"{field['source']}/{field['field']}" for field in group)
        if len(group) >= len(sources) and all(field["field"] == label for field in group):
            holders = "in every source" * (len(sources) > 1)
        taken_for = f"{kind:{max(map(len, kinds))}}  {role:{max(map(len, roles))}}"
        yield f"  {label:{label_width}}  {taken_for}  {holders}".rstrip()
    if len(by_label) > len(shown):
        yield f"  and {len(by_label) - len(shown):,} more; `stream-er settings` prints them all"
