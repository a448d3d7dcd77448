"""What `stream-er resolve --documents` does beside resolving."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from stream_er.cli.document_options import DocumentOptions
from stream_er.errors import SettingsError
from stream_er.ingest.files import InputFile

if TYPE_CHECKING:
    from stream_er.records import Rows
    from stream_er.resolver import Resolver


class DocumentRun:
    def __init__(
        self,
        options: DocumentOptions,
        files: Sequence[InputFile],
        resolver: "Resolver",
        reject: Callable[[str], None],
    ) -> None:
        from stream_er.documents.feed import DocumentFeed
        from stream_er.documents.library import Library
        from stream_er.documents.spacy_finder import spacy_finder
        from stream_er.documents.watching import Watcher
        from stream_er.documents.watchlist import WATCH_SOURCE, read_watch_list
        from stream_er.output.destination import destination

        if any(file.source == WATCH_SOURCE for file in files):
            raise SettingsError(f"the source {WATCH_SOURCE!r} is reserved. Give another --source")
        inputs, formats = [options.watch, *(file.path for file in files)], {".jsonl": "jsonl"}
        self._target = destination(options.citations, formats, inputs, "--citations")
        self._watcher = options.watch and Watcher(resolver, read_watch_list(options.watch))
        finder = spacy_finder(options.spacy_model) if options.spacy_model else None
        self._resolver, self._library = resolver, Library(resolver)
        self._written: Counter[str] = Counter()
        self.feed = DocumentFeed(files, resolver.settings, reject, finder)

    def batches(self) -> Generator[list["Rows"], None, None]:
        """Apply each batch before asking for the next, which may replace its documents."""
        from stream_er.ingest.batching import ReadAhead

        if self._watcher:
            self._resolver.apply(self._watcher.blocks(), self._watcher.judgements())
        with closing(ReadAhead(self.feed.batches())) as batches:
            for batch in batches:
                yield self._library.blocks(batch)

    def finish(self) -> None:
        """Write the citations, once the entities have settled."""
        import orjson

        if self._watcher:
            self._resolver.focus(self._watcher.keys)
            with self._target.open() as out:
                for citation in self._watcher.citations():
                    out.write(orjson.dumps(citation, option=orjson.OPT_APPEND_NEWLINE))
                    self._written.update(citations=1, values=len(citation["slots"]))

    def describe(self) -> Iterator[str]:
        counts = [f"{count:,} {name}" for name, count in self._library.counts.items() if count]
        yield f"Documents: {', '.join(counts) or 'none'}"
        if self._watcher:
            written = self._written
            yield f"Citations: {written['citations']:,}; slot values: {written['values']:,}"
