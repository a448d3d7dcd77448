"""Every setting and its default. None is ever required."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field, json, structs

KindName = Literal[
    "ignore",
    "person",
    "given",
    "middle",
    "family",
    "organisation",
    "address",
    "locality",
    "postcode",
    "phone",
    "email",
    "date",
    "birth-date",
    "gender",
    "identifier",
    "category",
    "number",
    "latitude",
    "longitude",
    "text",
    "long-text",
    "set",
]
Survivorship = Literal["most-frequent", "most-recent", "source-priority", "all-values"]
Positive = Annotated[float, Meta(gt=0)]
NotNegative = Annotated[float, Meta(ge=0)]
Count = Annotated[int, Meta(ge=1)]
IdFields = str | tuple[str, ...]


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class FieldSettings(Section, frozen=True, omit_defaults=True):
    """What the user knows of one field. Whatever is left out is inferred."""

    kind: str | None = None  # a `KindName`, or one that `add_kind` has added
    label: str | None = None  # fields with one label are compared with each other
    survivorship: Survivorship | None = None
    normaliser: str | None = None  # one that `add_normaliser` has added


class SourceSettings(Section, frozen=True):
    """Each beats the setting of its name, for one source."""

    id: IdFields | None = None
    time: str | None = None


class IndexSettings(Section, frozen=True):
    candidates: Annotated[int, Meta(ge=1, le=64)] = 20  # the most that one record is compared with
    keys: tuple[tuple[str, ...], ...] = ()  # further keys, each made of these labels' values


class FtrlSettings(Section, frozen=True):
    learn: bool = True
    alpha: Positive = 0.2
    beta: Positive = 1.0
    l1: NotNegative = 0.0
    l2: NotNegative = 1.0


class MatchSettings(Section, frozen=True):
    # The probability that a link needs. Higher trades recall for precision.
    threshold: Annotated[float, Meta(gt=0, lt=1)] = 0.5


class RuleSettings(Section, frozen=True):
    same: tuple[str, ...] = ()  # records with an equal value in one of these are one entity
    different: tuple[str, ...] = ()  # no entity has two values of one of these


class OptimizerSettings(Section, frozen=True):
    plan: Literal["auto", "full", "early-stop", "compress", "baseline"] = "auto"
    confidence: Annotated[float, Meta(gt=0.5, lt=1)] = 0.99  # at which early stopping stops
    proportion: Annotated[float, Meta(gt=0, le=1)] | None = None  # or: the share that it scores
    # What a drawn member and a fold cost, in comparisons. `stream-er calibrate` measures them.
    draw_cost: Positive = 1.2
    fold_cost: NotNegative = 0.5


Curve = tuple[tuple[NotNegative, Annotated[float, Meta(ge=0, le=1)]], ...]  # (seconds, decay)


class Curves(Section, frozen=True):
    disagreement: Curve = ()
    agreement: Curve = ()


class DecaySettings(Section, frozen=True):
    enabled: bool = True
    binding: Literal["adjusted", "early", "late"] = "adjusted"
    curves: dict[str, Curves] = field(default_factory=dict)  # by attribute; these are not learned
    histories: str | None = None  # a field that names the entity, in the records that have it


class GoldenSettings(Section, frozen=True):
    survivorship: Survivorship | None = None  # default: most recent if dated, else most frequent
    source_priority: tuple[str, ...] = ()


class Settings(Section, frozen=True):
    id: IdFields | None = None
    time: str | None = None
    sources: dict[str, SourceSettings] = field(default_factory=dict)
    duplicate_free: tuple[str, ...] = ()  # source names, or "all"
    reference: tuple[str, ...] = ()  # duplicate-free sources whose values win in a golden record
    only: tuple[str, ...] = ()  # the fields to compare, if not all
    separate_by: str | None = None  # records that differ in this field never share an entity
    day_first: bool | None = None  # the order of 01/02/2024 where nothing else shows it
    retention: Positive | None = None  # seconds; older records are forgotten
    batch_size: Count = 50_000
    threads: Annotated[int, Meta(ge=1, le=1024)] | None = None  # default: the usable cores
    seed: int = 0
    fields: dict[str, FieldSettings] = field(default_factory=dict)  # by FIELD or SOURCE/FIELD
    index: IndexSettings = IndexSettings()
    ftrl: FtrlSettings = FtrlSettings()
    match: MatchSettings = MatchSettings()
    rules: RuleSettings = RuleSettings()
    optimizer: OptimizerSettings = OptimizerSettings()
    decay: DecaySettings = field(default_factory=DecaySettings)
    golden: GoldenSettings = GoldenSettings()
    kafka: dict[str, str | int | bool] = field(default_factory=dict)  # passed to librdkafka
    schema_registry: dict[str, str | int | bool] = field(default_factory=dict)  # and to its client

    def for_source(self, source: str) -> "Settings":
        """With that source's own `id` and `time`."""
        own = self.sources.get(source)
        if own is None:
            return self
        return structs.replace(self, id=own.id or self.id, time=own.time or self.time)

    def without_secrets(self) -> "Settings":
        return structs.replace(self, kafka={}, schema_registry={})

    def is_duplicate_free(self, source: str) -> bool:
        return source in (*self.duplicate_free, *self.reference) or "all" in self.duplicate_free

    def of_matching(self) -> bytes:
        """The settings on which the entities depend, in a form to compare."""
        times = {name: own.time for name, own in self.sources.items() if own.time}
        time = (self.time, times) if times else self.time
        said = time, self.duplicate_free, self.separate_by, self.day_first, self.fields
        steering = {"reference": self.reference, "only": self.only} | structs.asdict(self.rules)
        given = [pair for pair in steering.items() if pair[1]]
        return json.encode([*said, self.index, self.match, self.decay, *given], order="sorted")
