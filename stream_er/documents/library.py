"""The documents of a resolver: all that turning them into records needs from the state."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from stream_er.documents.document import MAX_MENTIONS, read_document
from stream_er.documents.extraction import Finder, extract
from stream_er.documents.feed import block_of
from stream_er.documents.known_names import KnownNames
from stream_er.documents.ledger import Ledger
from stream_er.documents.mentions import Mentions, mention_id
from stream_er.errors import InputError
from stream_er.ingest.names import check_source
from stream_er.records import Rows

if TYPE_CHECKING:
    from stream_er.engine.publishing import Changes
    from stream_er.resolver import Resolver


class Library:
    def __init__(self, resolver: "Resolver") -> None:
        self.resolver = resolver
        self.counts: Counter[str] = Counter()  # documents: read, replaced, deleted
        self._ledger, self._known = Ledger(), KnownNames()

    def add(
        self,
        documents: Iterable[Mapping[str, Any]],
        source: str = "documents",
        finder: Finder | None = None,
    ) -> "Changes":
        """Add, replace or delete documents, as one batch. If one is bad, none is taken."""
        batch, settings = [], self.resolver.settings.for_source(source)
        for place, document in enumerate(documents):
            try:
                batch.append(extract(read_document(document, settings), finder))
            except InputError as error:
                raise InputError(f"document {place} of this batch: {error}") from None
        return self.resolver.apply(self.blocks({check_source(source): batch}))

    def blocks(self, batch: Mapping[str, Sequence[Mentions]]) -> list[Rows]:
        """The changes that these documents make, by source. Stage them next, as one batch."""
        return [rows for source in batch for rows in self._blocks(source, batch[source])]

    def holds(self, source: str, ids: Sequence[str]) -> list[bool]:
        """For each document, whether the state has a mention of it."""
        mentions = self._ledger.mentions_of(self.resolver.engine, source, {*ids})
        held = {key.rpartition("#")[0] for key in mentions}
        return [one in held for one in ids]

    def _blocks(self, source: str, documents: Sequence[Mentions]) -> list[Rows]:
        self._check(source)
        latest = {one.document.id: one for one in documents}
        latest |= self._with_known_names([one for one in latest.values() if one.guessed])
        held = self._ledger.mentions_of(self.resolver.engine, source, latest)
        kept = list(latest.values())
        earlier = {key.rpartition("#")[0] for key in held}
        deleted = sum(latest[key].document.text is None for key in earlier)
        self.counts.update(
            read=len(documents),
            replaced=len(earlier) - deleted + len(documents) - len(latest),
            deleted=deleted,
        )
        staying = {mention_id(key, s) for key in earlier for s in latest[key].document.spans or ()}
        stale = Rows.of(source, [(key, None) for key in sorted(held.keys() - staying)])
        return [rows for rows in (stale, block_of(source, kept)) if rows.data]

    def _with_known_names(self, guessed: list[Mentions]) -> dict[str, Mentions]:
        if not guessed:
            return {}
        texts = [(one.document.text or "", one.document.spans or []) for one in guessed]
        arriving = {text[start:end] for text, spans in texts for start, end in spans}
        self._known.follow(self.resolver.engine, arriving)
        found = {}
        for one, (text, spans) in zip(guessed, texts, strict=True):
            better = self._known.improve(text, spans)
            document = one.document._replace(spans=better if len(better) <= MAX_MENTIONS else spans)
            found[document.id] = one._replace(document=document)
        return found

    def _check(self, source: str) -> None:
        catalog = self.resolver.engine.catalog
        held = catalog.sources[catalog.numbers[source]] if source in catalog.numbers else None
        if held and held.fields and not held.holds_mentions:
            raise InputError(
                f"the source {source!r} holds records, so it cannot take documents. "
                "Give them another name with --source"
            )
