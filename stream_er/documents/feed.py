"""Files of documents to batches of their mentions."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from stream_er.config import Settings
from stream_er.documents.extraction import Finder, extract
from stream_er.documents.files import DocumentFile
from stream_er.documents.mentions import Mentions, mention_rows
from stream_er.errors import InputError
from stream_er.ingest.batching import MAX_BATCH_BYTES
from stream_er.ingest.files import InputFile
from stream_er.records import MENTION_FIELDS, Rows

Batch = dict[str, list[Mentions]]  # by source, in order


class DocumentFeed:
    """`reject` hears of each bad document. No document is split between two batches."""

    def __init__(
        self,
        files: Sequence[InputFile],
        settings: Settings,
        reject: Callable[[str], None],
        finder: Finder | None = None,
    ) -> None:
        self.files = [DocumentFile(file.path, file.source, file.options) for file in files]
        self._settings, self._reject, self._finder = settings, reject, finder
        self.accepted: Counter[str] = Counter()  # mentions, by source; 1 for a document with none
        self.rejected: Counter[str] = Counter()

    def batches(self) -> Iterator[Batch]:
        batch: Batch = {}
        count = size = 0
        for file in self.files:
            for mentions in self._extracted(file):
                document = mentions.document
                more = len(document.spans or ()) or 1
                if batch and (count + more > self._settings.batch_size or size > MAX_BATCH_BYTES):
                    yield batch
                    batch, count, size = {}, 0, 0
                batch.setdefault(file.source, []).append(mentions)
                count += more
                self.accepted[file.source] += more
                size += len(mentions.rows) + len(document.text or "")
        if batch:
            yield batch

    def _extracted(self, file: DocumentFile) -> Iterator[Mentions]:
        for place, document in file.documents(self._settings.for_source(file.source)):
            try:
                if isinstance(document, InputError):
                    raise document
                yield extract(document, self._finder)
            except InputError as error:
                self.rejected[file.source] += 1
                self._reject(f"{file.where(place)}: {error}")


def block_of(source: str, documents: Sequence[Mentions]) -> Rows:
    rows = [mention_rows(one.document) if one.guessed else one.rows for one in documents]
    times = np.array([one.document.time for one in documents], np.float64)
    counts = [len(one.document.spans or ()) for one in documents]
    dated = None if np.isnan(times).all() else np.repeat(times, counts)
    return Rows(source, MENTION_FIELDS, b"".join(rows), dated)
