"""Files to the resolver's batches, with the rules that keep one file from overwriting another."""

import hashlib
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from stream_er.config import Settings
from stream_er.errors import InputError
from stream_er.ingest.batching import batches
from stream_er.ingest.files import InputFile
from stream_er.ingest.ids import refuse_object_id
from stream_er.ingest.packing import Packed, Packer, no_such_field
from stream_er.ingest.snapshots import Roll
from stream_er.records import Rows
from stream_er.runtime import arrays
from stream_er.state.store import Store

TABLES = ("csv", "tsv", "parquet", "excel")  # whose first rows show every field
FINGERPRINTS = b"files/"
_FLAT_FORMATS = ("csv", "tsv", "excel")  # where `id.x` is a name like any other
OWN_IDS = "ids"  # stands for the fingerprint of a source whose records have ids of their own


class Feed:
    """`reject` hears of each bad row. `durable` says that the state outlives this run, and
    `expect_times` that one of these files must have the time field.
    """

    def __init__(
        self,
        files: Sequence[InputFile],
        settings: Settings,
        reject: Callable[[str], None],
        *,
        allow_updates: bool = False,
        durable: bool = False,
        expect_times: bool = False,
        roll: Roll | None = None,
    ) -> None:
        self.files, self._settings, self._reject = files, settings, reject
        self._allow_updates, self._durable = allow_updates, durable
        self.accepted: Counter[str] = Counter()  # by source
        self.rejected: Counter[str] = Counter()
        self._fingerprints: dict[str, str] = {}
        self._awaiting_times = expect_times
        self._roll = roll or Roll({})

    def batches(self) -> Iterator[list[Rows]]:
        parts = chain.from_iterable(map(self._parts, self.files))
        return batches(parts, self._settings.batch_size)

    def claim(self, store: Store, blocks: Sequence[Rows]) -> None:
        """Refuse blocks whose row numbers stand for other records. Call it before applying them.

        The fingerprint commits with the source's first rows, so a crash cannot part the two.
        """
        for source in dict.fromkeys(block.source for block in blocks):
            key, ours = FINGERPRINTS + source.encode(), self._fingerprints[source]
            held = store.get_json(key)
            if held is None:
                store.put_json(key, ours)
            elif held != ours:
                numbered = "the records it holds" if ours == OWN_IDS else "this file's records"
                raise InputError(
                    f"the state has the source {source!r} from a different file, and {numbered} "
                    "have only row numbers for ids, so one file's rows would replace the other's. "
                    "Give this file its own name with --source, or key both by a field with --id"
                )

    def _parts(self, file: InputFile) -> Iterator[Packed]:
        packer = Packer(file.source, self._settings, self._allow_updates)
        parts = self._pack(file, packer)
        first = next(parts, None)
        if first is None:
            return
        self._check_time(file, packer, first)
        parts = chain([first], parts)
        self._fingerprints[file.source] = OWN_IDS
        if not packer.id_fields:
            file.notes.append("it has no id field, so its ids are row numbers")
            if self._durable:
                parts = self._fingerprinted(file.source, parts)
        yield from parts

    def _pack(self, file: InputFile, packer: Packer) -> Iterator[Packed]:
        for chunk in file.chunks():
            try:
                packed, problems = packer.pack(chunk, file.unit, file.id_field)
                if len(chunk) and not packer.id_fields and file.format not in _FLAT_FORMATS:
                    refuse_object_id(None, chunk.columns)
            except InputError as error:
                raise InputError(f"{file}: {error}") from error
            for place, cause in problems:
                self._reject(f"{file.locate(place)}: {cause}")
            self.rejected[file.source] += len(problems)
            self.accepted[file.source] += len(packed.rows)
            self._roll.see(file.source, packed.ids)
            if len(packed.rows):
                yield packed

    def _check_time(self, file: InputFile, packer: Packer, first: Packed) -> None:
        """Some sources may be undated. If all are, the field's name is wrong."""
        own = self._settings.sources.get(file.source)
        if own and own.time and not packer.time_field and file.format in TABLES:
            option = f"sources.{file.source}.time"
            raise InputError(f"{file}: {no_such_field(option, own.time, first.fields)}")
        wanted = self._settings.for_source(file.source).time
        self._awaiting_times &= packer.time_field is None
        if wanted and not packer.time_field:
            if file is self.files[-1] and self._awaiting_times:
                raise InputError(f"{file}: {no_such_field('--time', wanted, first.fields)}")
            file.notes.append(f"it has no field {wanted!r}, so its records have no time")

    def _fingerprinted(self, source: str, parts: Iterator[Packed]) -> Iterator[Packed]:
        """Read to the end before the first row goes on, since a pipe cannot be read twice."""
        digest, count = hashlib.sha256(), 0
        with tempfile.TemporaryFile() as spool:
            for part in parts:
                digest.update(arrays.layout(part.rows)[0])
                pickle.dump(part, spool)
                count += 1
            self._fingerprints[source] = digest.hexdigest()
            spool.seek(0)
            for _ in range(count):
                yield pickle.load(spool)
