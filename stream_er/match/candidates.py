"""The few records that one record is worth comparing with, by the TF-IDF of their shared keys."""

import math
from typing import NamedTuple

import numpy as np

from stream_er.kinds.layout import (
    FILLER,
    KEY,
    NOISE,
    PROSE,
    REPEAT,
    SHORT,
    Corpus,
    traits_of,
)
from stream_er.match.index import MAX_KEYS, Index, record_keys
from stream_er.match.postings import posting_of
from stream_er.runtime.kernels import Array, Row, inlined, prefetch, wide
from stream_er.runtime.keytable import home, probe

GROUP = 8  # records whose candidates are found together, so that their cache misses overlap
_BALLOT_SLOTS = 2048
_READ_AHEAD = 8  # postings of each list
IN_CACHE_ENTITIES = 50_000
_PER_ENTITY = 2
LEAST_SHARE = 0.2
_OWN_SHARE = 0.5  # a record of its own entity raises the bar for the others only so far
_LONG_TEXT_SHARE = 0.3
# In a large state, a single key that more entities share is next to never a new record's match.
_CHOOSY_FROM_ENTITIES, _MOST_SHARERS = 50_000, 4.5


class Effort(NamedTuple):
    """The caps that keep one record's cost constant, however common its values are."""

    postings: int  # read for one record
    per_key: int
    candidates: int
    entities: float  # in the state
    least_share: float  # of the best candidate's votes, that another needs
    earlier_only: bool  # a new record need not look ahead: later ones will find it
    per_entity: int = _PER_ENTITY
    least_votes: float = 0.0  # that any candidate but the best needs


class Ballot(NamedTuple):
    """One thread's space. The first four have a row for each record of a group."""

    weights: Array  # of the lists to read
    cursors: Array
    chosen: Array  # the candidates, best first
    counts: Array  # of lists, and then of candidates
    keys: Array
    places: Array  # of the keys to follow
    ahead: Array
    slots: Array  # a hash set: record -> place in `found`, from 1
    found: Array
    votes: Array


def new_ballot() -> Ballot:
    cursors, chosen = np.zeros((2, GROUP, MAX_KEYS), np.int32)
    of_group = np.zeros((GROUP, MAX_KEYS)), cursors, chosen, np.zeros(GROUP, np.int64)
    keys, places, ahead = np.zeros((3, MAX_KEYS), np.int64)
    slots, found = np.zeros(_BALLOT_SLOTS, np.int32), np.zeros(_BALLOT_SLOTS // 2, np.int64)
    return Ballot(*of_group, keys, places, ahead, slots, found, np.zeros(len(found)))


def effort_for(entities: int, records: int, candidates: int, earlier_only: bool) -> Effort:
    """A small state can afford to read more of the index for each record."""
    postings = int(min(max(8e6 / (records + 1), 48), 600))
    least_share = min(LEAST_SHARE + records / 200_000, 0.45)
    effort = Effort(
        postings, max(postings // 8, 6), candidates, entities + 2.0, least_share, earlier_only
    )
    if earlier_only and min(entities, records // 2) > _CHOOSY_FROM_ENTITIES:
        return effort._replace(least_votes=math.log(1 + effort.entities / _MOST_SHARERS))
    return effort


@inlined
def _worth(corpus: Corpus, record: Row, key: int, entities: int, effort: Effort) -> float:
    """The share of its rarity that a key votes with, if so many entities have it.

    What names one entity is followed though it looks common, or the strays of a large entity
    would hide it, and so make more strays.
    """
    rare = entities <= 2 * effort.per_key
    if key >= record.keyed:  # the digest, and then pairs and fragments of tokens
        return rare * (3.0 if key == record.keyed else 1.0)
    token = corpus.tokens[record.tokens + key]
    traits = traits_of(corpus, token.attribute)
    if traits & NOISE:
        return 0.0
    if traits & (PROSE | SHORT) == PROSE:
        return rare * (token.flags & REPEAT == 0) * _LONG_TEXT_SHARE
    personal = traits & KEY and not token.flags & FILLER
    return 1.0 * bool(rare or personal or (record.mention and key == 0))


@inlined
def _open_lists(
    corpus: Corpus, index: Index, number: int, effort: Effort, ballot: Ballot, row: int
) -> int:
    """Sort the record's usable keys, rarest first, each with the posting to start from."""
    record, words, lists = corpus.records[number], index.postings.words, 0
    count, followed = record_keys(corpus, index, record, ballot.keys), 0
    for i in range(count):  # most keys of a new record lead nowhere, and need no look-up
        ballot.places[followed] = i
        followed += words[posting_of(record, i)] != 0 if effort.earlier_only else 1
    for k in range(followed):
        prefetch(index.table, home(index.table, ballot.keys[ballot.places[k]]))
    for k in range(followed):
        i = ballot.places[k]
        entry = index.table[probe(index.table, ballot.keys[i])]
        start = words[posting_of(record, i)] if effort.earlier_only else entry.head
        worth = _worth(corpus, record, i, wide(entry.count), effort)
        if start == 0 or worth == 0:
            continue
        weight = worth * math.log(1 + effort.entities / max(entry.count, 1))
        prefetch(words, wide(start))
        place = lists
        while place > 0 and ballot.weights[row, place - 1] < weight:
            ballot.weights[row, place] = ballot.weights[row, place - 1]
            ballot.cursors[row, place] = ballot.cursors[row, place - 1]
            place -= 1
        ballot.weights[row, place], ballot.cursors[row, place] = weight, start
        lists += 1
    return lists


@inlined
def _read_ahead(index: Index, nodes: Array, rows: int, effort: Effort, ballot: Ballot) -> None:
    """Bring the start of every list of the group into the cache."""
    ahead, lists = ballot.ahead, 0
    for row in range(rows):
        for k in range(min(ballot.counts[row], MAX_KEYS // GROUP)):
            ahead[lists], lists = ballot.cursors[row, k], lists + 1
    for _ in range(min(effort.per_key, _READ_AHEAD)):
        going = 0
        for k in range(lists):
            posting = index.postings[ahead[k]]
            prefetch(index.postings.words, wide(posting.previous))
            prefetch(nodes, wide(posting.record))
            ahead[going] = posting.previous
            going += posting.previous != 0
        lists = going


@inlined
def _vote(index: Index, number: int, effort: Effort, ballot: Ballot, row: int) -> int:
    """Read the lists side by side, so that each has its say before the effort is spent."""
    found = read = 0
    lists = ballot.counts[row]
    for turn in range(min(effort.per_key, effort.postings)):
        before = read
        for k in range(lists):
            if ballot.cursors[row, k] == 0 or read >= effort.postings:
                continue
            posting = index.postings[ballot.cursors[row, k]]
            ballot.cursors[row, k] = posting.previous
            prefetch(index.postings.words, wide(posting.previous))
            if posting.record == number:
                continue
            read += 1
            slot = posting.record & (_BALLOT_SLOTS - 1)
            while ballot.slots[slot] and ballot.found[ballot.slots[slot] - 1] != posting.record:
                slot = (slot + 1) & (_BALLOT_SLOTS - 1)
            if ballot.slots[slot] == 0:
                ballot.found[found], ballot.votes[found] = posting.record, 0.0
                found += 1
                ballot.slots[slot] = found
            ballot.votes[ballot.slots[slot] - 1] += ballot.weights[row, k]
        if read == before and turn > 0:
            break
    for k in range(found):
        slot = ballot.found[k] & (_BALLOT_SLOTS - 1)
        while ballot.slots[slot]:
            ballot.slots[slot] = 0
            slot = (slot + 1) & (_BALLOT_SLOTS - 1)
    return found


@inlined
def _choose(
    corpus: Corpus, nodes: Array, number: int, total: int, effort: Effort, ballot: Ballot
) -> int:
    """Leave the candidates at the start of `ballot.found`, best first, and return their number."""
    found, votes = ballot.found, ballot.votes
    kept, least, source = 0, 0.0, corpus.records[number].source
    alone_in_source = corpus.records[number].exclusive
    while kept < min(total, effort.candidates):
        best, most, end = kept, -1.0, kept
        for k in range(kept, total):  # those with too few votes drop out on the way
            vote = votes[k]
            found[end], votes[end] = found[k], vote
            if vote > most:
                best, most = end, vote
            end += vote >= least
        total = end
        if most < least:
            break
        candidate, cluster, mates = found[best], nodes[found[best]].cluster, 0
        for k in range(kept):
            mates += nodes[found[k]].cluster == cluster
        barred = alone_in_source and corpus.records[candidate].source == source
        if cluster >= 0 and mates < effort.per_entity and not barred:
            own = cluster == nodes[number].cluster
            least = max(least, effort.least_share * most * (_OWN_SHARE if own else 1.0))
            least = max(least, effort.least_votes * (not corpus.records[number].mention))
            prefetch(corpus.records, candidate)
            found[best], votes[best], found[kept] = found[kept], votes[kept], candidate
            kept += 1
        else:
            total -= 1
            found[best], votes[best] = found[total], votes[total]
    return kept


@inlined
def find_candidates(
    corpus: Corpus, index: Index, nodes: Array, numbers: Array, effort: Effort, ballot: Ballot
) -> None:
    """Fill in `ballot.chosen` and `ballot.counts` for a group of records."""
    for row in range(len(numbers)):
        ballot.counts[row] = _open_lists(corpus, index, wide(numbers[row]), effort, ballot, row)
    if effort.entities > IN_CACHE_ENTITIES:
        _read_ahead(index, nodes, len(numbers), effort, ballot)
    for row in range(len(numbers)):
        total = _vote(index, wide(numbers[row]), effort, ballot, row)
        ballot.counts[row] = _choose(corpus, nodes, wide(numbers[row]), total, effort, ballot)
        for k in range(ballot.counts[row]):
            ballot.chosen[row, k] = ballot.found[k]
