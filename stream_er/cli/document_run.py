"""What `stream-er resolve --documents` does beside resolving."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing

from stream_er.cli.document_options import DocumentOptions
from stream_er.documents.feed import DocumentFeed
from stream_er.documents.library import Library
from stream_er.ingest.batching import ReadAhead
from stream_er.ingest.files import InputFile
from stream_er.records import Rows
from stream_er.resolver import Resolver


class DocumentRun:
    def __init__(
        self,
        options: DocumentOptions,
        files: Sequence[InputFile],
        resolver: Resolver,
        reject: Callable[[str], None],
    ) -> None:
        self._library = Library(resolver)
        self.feed = DocumentFeed(files, resolver.settings, reject)

    def batches(self) -> Generator[list[Rows], None, None]:
        """Apply each batch before asking for the next, which may replace its documents."""
        with closing(ReadAhead(self.feed.batches())) as batches:
            for batch in batches:
                yield self._library.blocks(batch)
