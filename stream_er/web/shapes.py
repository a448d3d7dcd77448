"""The shapes of the API's answers, for its OpenAPI description."""

from typing import Literal, NotRequired, TypedDict

from stream_er.records import Fields, Value


class Error(TypedDict):
    error: str
    code: str
    decisions: NotRequired[list[str]]
    can_overrule: NotRequired[bool]


class Record(TypedDict):
    source: str
    id: str
    entity: str
    confidence: float
    time: float | None
    fields: Fields
    possible_matches: list[str]


class ShownRecord(Record):
    """A record with a name for it, and the label of each of its fields but the time."""

    title: str
    labels: dict[str, str]


class Entity(TypedDict):
    """`fields` is the golden record, and `sources` names the record that gave each value."""

    id: str
    title: str
    version: int
    size: int
    members: list[str]
    fields: Fields
    sources: Fields


class Member(ShownRecord):
    """`place` is its number among all of its entity's records, oldest first."""

    place: int


class Members(TypedDict):
    """`matching` counts the records that pass the filter. With a filter, `keys` names them."""

    size: int
    matching: int
    keys: list[str]
    offset: int
    records: list[Member]


Span = TypedDict("Span", {"value": Value, "from": float | None, "to": float | None, "records": int})


class Timeline(TypedDict):
    timeline: dict[str, list[Span]]


class Link(TypedDict):
    """A pair's score in nats, and the attributes that count most for and against it."""

    a: str
    b: str
    score: float
    judgement: bool | None
    agree: list[str]
    differ: list[str]


class Neighbour(TypedDict):
    entity: str
    title: str
    size: int
    link: Link
    record: ShownRecord


class Formation(TypedDict):
    """In each of `steps`, record `a` joins by its best link to an earlier member `b`."""

    entity: str
    size: int
    records: list[Member]
    steps: list[Link]
    links: list[Link]
    neighbours: list[Neighbour]


class Relation(TypedDict):
    """`shared` has the values that `record`, one of its own, has in common with the entity."""

    entity: str
    title: str
    size: int
    record: str
    shared: Fields


class Relations(TypedDict):
    related: list[Relation]


class Term(TypedDict):
    name: str
    kind: Literal["prior", "field", "time", "rival", "rule", "constraint"]
    weight: float
    fields: NotRequired[list[str]]
    title: NotRequired[str]
    rarity: NotRequired[float]
    decay: NotRequired[float]
    values: NotRequired[list[list[str]]]


class Explanation(TypedDict):
    """The weights in `evidence` add up to `score`, the log-odds of one entity in nats."""

    a: ShownRecord
    b: ShownRecord
    same: bool
    reason: str
    summary: str
    score: float | None
    probability: float
    judgement: bool | None
    evidence: list[Term]
    path: list[Link]
    conflict: Link | None


class RowMatch(TypedDict):
    """An entity, with the one of its records that fits best."""

    entity: str
    probability: float
    score: float
    record: str


class RowMatches(TypedDict):
    matches: list[RowMatch]


class MatchResults(TypedDict):
    results: list[RowMatches]


class Match(RowMatch):
    size: int
    title: str
    fields: Fields


class Matches(TypedDict):
    matches: list[Match]


class Question(TypedDict):
    a: str
    b: str
    probability: float


class Review(TypedDict):
    pairs: list[Question]


class Mapped(TypedDict):
    """An ignored field has no `role`."""

    source: str
    field: str
    kind: str
    label: str
    role: str | None


class Summary(TypedDict):
    """`sizes` counts the entities of at most each size, and `work` has running totals."""

    shards: int
    records: int
    entities: int
    largest: int
    sizes: dict[str, int]
    work: dict[str, float]
    fields: list[Mapped]


class Brief(TypedDict):
    """`confidence` is that of the least certain member."""

    id: str
    title: str
    size: int
    confidence: float


class Notable(TypedDict):
    largest: list[Brief]
    least_certain: list[Brief]


class Label(TypedDict):
    """The fields of one label. Of the sampled matches, `pairs` have it on both sides."""

    label: str
    fields: list[str]
    kind: str
    role: str
    pairs: int
    equal: int


class Level(TypedDict):
    """`m` is the level's probability for a value that a match has carried over.

    `u` times the frequency of what two values share is its probability by chance.
    """

    level: Literal["loose", "alike", "close", "partial", "equal"]
    m: float
    u: float


class Attribute(TypedDict):
    """`miss` is the share of matches in which the values are unrelated; a mention has none.

    `agreement` and `disagreement` are mean weights, in the sampled matches.
    """

    name: str
    fields: list[str]
    title: str
    miss: float | None
    levels: list[Level]
    pairs: int
    agreeing: int
    agreement: float | None
    disagreement: float | None


class Filler(TypedDict):
    attribute: str
    value: str
    entities: int


class Placeholder(TypedDict):
    """A value that is read as missing. Unless `exact`, `records` is estimated from a sample."""

    field: str
    value: str
    records: int
    exact: bool


class Curves(TypedDict):
    seconds: list[float]
    disagreement: list[float]
    agreement: list[float]


class Model(TypedDict):
    """`matches` counts the matched pairs that were sampled.

    `rarer_inside` says how many times rarer matches are inside a source than between sources.
    """

    matches: int
    labels: list[Label]
    attributes: list[Attribute]
    fillers: list[Filler]
    placeholders: list[Placeholder]
    decay: dict[str, Curves]
    fields: list[Mapped]
    rarer_inside: dict[str, int]


class Placed(TypedDict):
    source: str
    id: str
    entity: str | None


class Changed(TypedDict):
    applied: bool
    records: list[Placed]


class Judged(TypedDict):
    """`entities` are those of the two records."""

    applied: bool
    entities: list[str]


class Side(TypedDict):
    """So many records, with the first few of them, and the entity that the first is in now."""

    size: int
    records: list[str]
    title: str
    entity: str


class Decision(TypedDict):
    """`same` and `different` are judgements of pairs. A split's first side was taken out."""

    id: str
    action: Literal["join", "split", "apart", "same", "different"]
    time: float | None
    sides: list[Side]
    overruled: bool


class Decisions(TypedDict):
    size: int
    decisions: list[Decision]


class Decided(TypedDict):
    """`entities` are those that it has left, once it is applied."""

    applied: bool
    id: str
    entities: list[Brief]


class Health(TypedDict):
    alive: bool


class Readiness(TypedDict):
    ready: bool
